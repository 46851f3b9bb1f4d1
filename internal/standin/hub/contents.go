package hub

import (
	"encoding/base64"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
)

// maxInlineFile is the size above which GitHub sends a file without its content.
const maxInlineFile = 1 << 20

type treeEntry struct {
	path, kind, sha string
	size            int
}

// entries lists one path of a commit, or what is in it if the path ends in a slash.
func (r *Repo) entries(commit, name string) []treeEntry {
	out, _ := r.git("ls-tree", "-z", "--long", commit, "--", name) // failing means there are none
	var entries []treeEntry
	for line := range strings.FieldsFuncSeq(out, func(c rune) bool { return c == 0 }) {
		meta, name, _ := strings.Cut(line, "\t")
		f := strings.Fields(meta)
		entry := treeEntry{path: name, kind: "file", sha: f[2]}
		entry.size, _ = strconv.Atoi(f[3]) // a folder has "-"
		switch f[0] {
		case "040000":
			entry.kind = "dir"
		case "120000":
			entry.kind = "symlink"
		case "160000":
			entry.kind = "submodule"
		}
		entries = append(entries, entry)
	}
	return entries
}

func (r *Repo) entryJSON(commit string, e treeEntry) object {
	self := r.apiURL() + "/contents/" + escapePath(e.path) + "?ref=" + commit
	html, git := r.htmlURL()+"/blob/"+commit+"/"+escapePath(e.path), r.apiURL()+"/git/blobs/"+e.sha
	return object{
		"type": e.kind, "name": path.Base(e.path), "path": e.path, "sha": e.sha, "size": e.size,
		"url": self, "html_url": html, "git_url": git, "download_url": nil,
		"_links": object{"self": self, "html": html, "git": git},
	}
}

func getContents(c *call) (any, error) {
	r := c.repo
	if err := c.caller.mayRead(r, scopeContents); err != nil {
		return nil, err
	}
	commit := r.resolve(c.query("ref", "HEAD"))
	if commit == "" {
		return nil, refuse(http.StatusNotFound, "No commit found for the ref %s", c.query("ref", "HEAD"))
	}
	entry := treeEntry{path: ".", kind: "dir"}
	if name := strings.Trim(c.PathValue("path"), "/"); name != "" {
		found := r.entries(commit, name)
		if len(found) != 1 || found[0].kind == "submodule" {
			return nil, errNotFound
		}
		entry = found[0]
	}
	reply := r.entryJSON(commit, entry)
	switch {
	case entry.kind == "dir":
		return each(r.entries(commit, entry.path+"/"), func(e treeEntry) object { return r.entryJSON(commit, e) }), nil
	case entry.size > maxInlineFile:
		return reply.with(object{"encoding": "none", "content": ""}), nil
	}
	content, err := r.run("", "cat-file", "blob", entry.sha)
	if err != nil {
		return nil, err
	}
	if entry.kind == "symlink" {
		return reply.with(object{"target": content}), nil
	}
	return reply.with(object{"encoding": "base64", "content": wrappedBase64(content)}), nil
}

func wrappedBase64(content string) string {
	var wrapped strings.Builder
	for line := range slices.Chunk([]byte(content), 45) {
		wrapped.WriteString(base64.StdEncoding.EncodeToString(line) + "\n")
	}
	return wrapped.String()
}
