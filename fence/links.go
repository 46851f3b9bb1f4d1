package fence

import (
	"context"
	"path"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/git"
)

// maxHops is the kernel's limit on links in one path.
const maxHops = 40

// links maps each symbolic link of a tree to its target.
type links map[string]string

func (f *Fence) linksOf(ctx context.Context, listing git.Listing) (links, error) {
	var ids []string
	for _, entry := range listing {
		if entry.Mode == git.Link {
			ids = append(ids, entry.ID)
		}
	}
	blobs, err := f.terms.Repo.ReadBlobs(ctx, ids)
	found := links{}
	for name, entry := range listing {
		if entry.Mode == git.Link {
			found[name] = string(blobs[entry.ID])
		}
	}
	return found, err
}

// resolve follows name as the kernel would, and reports whether it stays in
// the tree. The .git folder of a clone is no part of the tree.
func (l links) resolve(name string) (string, bool) {
	at, ahead := ".", strings.Split(name, "/")
	for hops := 0; len(ahead) > 0; {
		part := ahead[0]
		ahead = ahead[1:]
		if part == ".." && at == "." || strings.EqualFold(part, ".git") {
			return "", false
		}
		next := path.Join(at, part)
		target, isLink := l[next]
		if !isLink {
			at = next
			continue
		}
		if hops++; hops > maxHops || path.IsAbs(target) {
			return "", false
		}
		ahead = append(strings.Split(target, "/"), ahead...)
	}
	return at, true
}

// fencedTargets returns what the suite's fenced links lead to, which is as much test data as they are.
func (f *Fence) fencedTargets(ctx context.Context, s *suite) (map[string]stack.Class, error) {
	all, err := f.linksOf(ctx, s.source.Listing())
	targets := map[string]stack.Class{}
	for name := range all {
		class, _ := f.classify(s, name)
		if target, inside := all.resolve(name); inside && class.Role >= stack.TestData && !stack.Within(name, target) {
			targets[target] = class
		}
	}
	return targets, err
}
