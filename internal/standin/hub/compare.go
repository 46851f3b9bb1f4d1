package hub

import (
	"net/http"
	"strconv"
	"strings"
)

const (
	emptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

	// GitHub cuts these lists short and does not say so.
	maxListedFiles   = 300
	maxListedCommits = 250
)

type fileChange struct {
	path, blob, status   string
	additions, deletions int
}

// diff lists the files that differ. A rename shows as a removal and an addition.
func (r *Repo) diff(from, to string) ([]fileChange, error) {
	out, err := r.git("diff-tree", "-r", "-z", "--raw", "--numstat", from, to)
	if err != nil {
		return nil, err
	}
	// For n files git prints n pairs of a raw line and a path, then n counts.
	fields := strings.Split(out, "\x00")
	changes := make([]fileChange, len(fields)/3)
	for i := range changes {
		raw, counts := strings.Fields(fields[2*i]), strings.Split(fields[2*len(changes)+i], "\t")
		change := fileChange{path: fields[2*i+1], blob: raw[3], status: "modified"}
		switch raw[4] {
		case "A":
			change.status = "added"
		case "D":
			change.status, change.blob = "removed", raw[2]
		}
		change.additions, _ = strconv.Atoi(counts[0]) // a binary file has "-"
		change.deletions, _ = strconv.Atoi(counts[1])
		changes[i] = change
	}
	return changes, nil
}

func (r *Repo) changesJSON(changes []fileChange, sha string) []object {
	return each(changes[:min(len(changes), maxListedFiles)], func(f fileChange) object {
		path := escapePath(f.path)
		return object{
			"filename": f.path, "sha": f.blob, "status": f.status,
			"additions": f.additions, "deletions": f.deletions, "changes": f.additions + f.deletions,
			"blob_url": r.htmlURL() + "/blob/" + sha + "/" + path, "raw_url": r.htmlURL() + "/raw/" + sha + "/" + path,
			"contents_url": r.apiURL() + "/contents/" + path + "?ref=" + sha,
		}
	})
}

func compareCommits(c *call) (any, error) {
	r := c.repo
	if err := c.caller.mayRead(r, scopeContents); err != nil {
		return nil, err
	}
	baseName, headName, _ := strings.Cut(c.PathValue("range"), "...")
	base, head := r.resolve(baseName), r.resolve(headName)
	if base == "" || head == "" {
		return nil, errNotFound
	}
	mergeBase := r.mergeBase(base, head)
	if mergeBase == "" {
		return nil, refuse(http.StatusNotFound, "No common ancestor between %s and %s.", baseName, headName)
	}
	ahead, err := r.commitsBetween(base, head)
	if err != nil {
		return nil, err
	}
	behind, err := r.commitsBetween(head, base)
	if err != nil {
		return nil, err
	}
	changes, err := r.diff(mergeBase, head)
	if err != nil {
		return nil, err
	}
	listed := ahead[max(0, len(ahead)-maxListedCommits):]
	if c.query("page", "") != "" || c.query("per_page", "") != "" {
		listed = page(c, ahead)
	}
	commits, err := r.commitsJSON(append([]string{base, mergeBase}, listed...))
	if err != nil {
		return nil, err
	}

	status := "diverged"
	switch {
	case base == head:
		status = "identical"
	case mergeBase == base:
		status = "ahead"
	case mergeBase == head:
		status = "behind"
	}
	path := "/compare/" + escapePath(c.PathValue("range"))
	html := r.htmlURL() + path
	return object{
		"url": r.apiURL() + path, "html_url": html, "diff_url": html + ".diff", "patch_url": html + ".patch",
		"permalink_url": r.htmlURL() + "/compare/" + base + "..." + head,
		"status":        status, "ahead_by": len(ahead), "behind_by": len(behind), "total_commits": len(ahead),
		"base_commit": commits[0], "merge_base_commit": commits[1], "commits": commits[2:], "files": r.changesJSON(changes, head),
	}, nil
}
