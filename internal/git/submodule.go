package git

import (
	"context"
	"strings"
)

// SubmoduleAt is a submodule as a tree pins it.
type SubmoduleAt struct {
	Path   string
	Commit string
	URL    string // as .gitmodules gives it; empty when that does not name the path
}

// Submodules returns those of a tree, whose listing is given.
func (r *Repo) Submodules(ctx context.Context, listing Listing) []SubmoduleAt {
	var found []SubmoduleAt
	for path, entry := range listing {
		if entry.Mode == Submodule {
			found = append(found, SubmoduleAt{Path: path, Commit: entry.ID})
		}
	}
	if len(found) == 0 || !listing[".gitmodules"].IsFile() {
		return found
	}
	// A file that git cannot read names no URL.
	output, _ := r.git(ctx, "config", "--no-includes", "--null", "--list", "--blob", listing[".gitmodules"].ID)
	settings, nameOf := map[string]string{}, map[string]string{}
	for _, line := range fields(output) {
		key, value, _ := strings.Cut(line, "\n")
		settings[key] = value
		if name, isPath := strings.CutSuffix(key, ".path"); isPath {
			nameOf[value] = name
		}
	}
	for i := range found {
		found[i].URL = settings[nameOf[found[i].Path]+".url"]
	}
	return found
}

// LFSPointers returns the files of a tree, whose listing is given, that stand in for content kept in Git LFS.
func (r *Repo) LFSPointers(ctx context.Context, tree string, listing Listing) ([]string, error) {
	if len(listing.attributes()) == 0 {
		return nil, nil
	}
	uses, err := r.grep(ctx, tree, "filter=lfs", ":(glob)**/.gitattributes")
	if len(uses) == 0 {
		return nil, err
	}
	return r.grep(ctx, tree, "^oid sha256:[0-9a-f]{64}$", ".")
}

func (r *Repo) grep(ctx context.Context, tree, pattern, pathspec string) ([]string, error) {
	output, err := r.git(ctx, "grep", "-I", "-l", "-z", "-E", "-e", pattern, tree, "--", pathspec)
	if saidNo(err) {
		return nil, nil
	}
	paths := fields(output)
	for i := range paths {
		paths[i] = strings.TrimPrefix(paths[i], tree+":")
	}
	return paths, err
}
