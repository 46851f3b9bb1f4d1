package hub

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

func (r *Repo) writeBlob(content string) (string, error) {
	sha, err := r.run(content, "hash-object", "-w", "--stdin")
	return strings.TrimSpace(sha), err
}

func createBlob(c *call) (any, error) {
	var ask struct {
		Content  string `json:"content"`
		Encoding string `json:"encoding"`
	}
	if err := cmp.Or(c.caller.mayWrite(c.repo, scopeContents, Write), c.decode(&ask)); err != nil {
		return nil, err
	}
	if ask.Encoding == "base64" {
		content, err := base64.StdEncoding.DecodeString(ask.Content)
		if err != nil {
			return nil, badField("Blob", "content", "invalid")
		}
		ask.Content = string(content)
	}
	sha, err := c.repo.writeBlob(ask.Content)
	return object{"sha": sha, "url": c.repo.apiURL() + "/git/blobs/" + sha}, err
}

func getBlob(c *call) (any, error) {
	r, sha := c.repo, c.PathValue("sha")
	if err := c.caller.mayRead(r, scopeContents); err != nil {
		return nil, err
	}
	if !r.hasObject(sha, "blob") {
		return nil, errNotFound
	}
	content, err := r.run("", "cat-file", "blob", sha)
	return object{
		"sha": sha, "node_id": nodeID("B", sha), "url": r.apiURL() + "/git/blobs/" + sha,
		"size": len(content), "encoding": "base64", "content": wrappedBase64(content),
	}, err
}

func (r *Repo) treeJSON(sha string, recursive bool) (object, error) {
	args := []string{"ls-tree", "-z", "--long", sha}
	if recursive {
		args = append(args, "-r", "-t")
	}
	out, err := r.git(args...)
	entries := []object{}
	for line := range strings.FieldsFuncSeq(out, func(c rune) bool { return c == 0 }) {
		meta, path, _ := strings.Cut(line, "\t")
		f := strings.Fields(meta)
		entry := object{"path": path, "mode": f[0], "type": f[1], "sha": f[2]}
		if size, err := strconv.Atoi(f[3]); err == nil {
			entry["size"] = size
		}
		entries = append(entries, entry)
	}
	return object{"sha": sha, "url": r.apiURL() + "/git/trees/" + sha, "tree": entries, "truncated": false}, err
}

func getTree(c *call) (any, error) {
	r, sha := c.repo, c.PathValue("sha")
	if err := c.caller.mayRead(r, scopeContents); err != nil {
		return nil, err
	}
	if !r.hasObject(sha, "tree") {
		if sha = r.resolve(sha); sha == "" {
			return nil, errNotFound
		}
	}
	return r.treeJSON(sha, c.URL.Query().Has("recursive"))
}

type newTreeEntry struct {
	Path    string  `json:"path"`
	Mode    string  `json:"mode"`
	Type    string  `json:"type"`
	SHA     string  `json:"sha"` // null, with no content, deletes
	Content *string `json:"content"`
}

// stage puts one entry in the index.
func (r *Repo) stage(e newTreeEntry) (err error) {
	if e.Content != nil {
		if e.SHA, err = r.writeBlob(*e.Content); err != nil {
			return err
		}
	}
	switch {
	case e.SHA == "":
		e.Mode, e.SHA = "0", noCommit
	case e.Type != "commit" && !r.hasObject(e.SHA, cmp.Or(e.Type, "blob")):
		return unprocessable("tree.sha %s is not a valid %s", e.SHA, e.Type)
	case e.Type == "tree":
		_, err := r.git("read-tree", "--prefix="+e.Path+"/", e.SHA)
		return err
	}
	_, err = r.run(fmt.Sprintf("%s %s\t%s\x00", e.Mode, e.SHA, e.Path), "update-index", "-z", "--index-info")
	return err
}

func createTree(c *call) (any, error) {
	r := c.repo
	var ask struct {
		Base    string         `json:"base_tree"`
		Entries []newTreeEntry `json:"tree"`
	}
	if err := cmp.Or(c.caller.mayWrite(r, scopeContents, Write), c.decode(&ask)); err != nil {
		return nil, err
	}
	defer func() { _ = os.Remove(filepath.Join(r.GitDir(), "index")) }() // there may be none
	if ask.Base != "" {
		if _, err := r.git("read-tree", "--end-of-options", ask.Base); err != nil {
			return nil, unprocessable("base_tree is not a valid tree oid")
		}
	}
	for _, entry := range ask.Entries {
		if err := r.stage(entry); err != nil {
			return nil, err
		}
	}
	sha, err := r.git("write-tree")
	if err != nil {
		return nil, err
	}
	return r.treeJSON(sha, false)
}
