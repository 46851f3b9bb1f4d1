package git

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// PinRef is the ref which says that a commit is here with all that it needs.
// The commit alone does not: a transfer that was killed leaves part of its objects.
func PinRef(commit string) string { return pinRefs + commit }

const pinRefs = "refs/pinned/"

// Unpinned returns those of commits that have no PinRef. Nothing packs the refs here, so each is a file.
func (r *Repo) Unpinned(commits ...string) []string {
	return slices.DeleteFunc(slices.Clone(commits), func(commit string) bool {
		_, err := os.Stat(r.pinFile(commit))
		return err == nil
	})
}

func (r *Repo) pinFile(commit string) string {
	return filepath.Join(r.dir, pinRefs, filepath.Base(commit))
}

// Pack returns what a repository that has the commits in known needs to have commit too.
func (r *Repo) Pack(ctx context.Context, commit string, known ...string) ([]byte, error) {
	revisions := strings.Join(append([]string{commit}, known...), "\n^") + "\n"
	var pack bytes.Buffer
	_, err := r.run(ctx, call{args: []string{"pack-objects", "--quiet", "--revs", "--stdout"}, stdin: strings.NewReader(revisions), stdout: &pack})
	return pack.Bytes(), err
}

// Unpack adds a commit from its Pack, and pins it.
func (r *Repo) Unpack(ctx context.Context, commit string, pack []byte) error {
	if _, err := r.run(ctx, call{args: []string{"unpack-objects", "-q"}, stdin: bytes.NewReader(pack)}); err != nil {
		return err
	}
	return r.Pin(ctx, commit)
}

// Pin gives a commit that is here in full its PinRef.
func (r *Repo) Pin(ctx context.Context, commit string) error {
	r.unlockPin(commit)
	return r.SetRef(ctx, PinRef(commit), commit)
}

// FetchPinned brings in commits and pins them.
func (r *Repo) FetchPinned(ctx context.Context, remote Remote, commits ...string) error {
	refspecs := make([]string, len(commits))
	for i, commit := range commits {
		r.unlockPin(commit)
		refspecs[i] = commit + ":" + PinRef(commit)
	}
	return r.Fetch(ctx, remote, refspecs...)
}

// unlockPin removes the lock that a killed git leaves. A live one could only be writing the same.
func (r *Repo) unlockPin(commit string) {
	_ = os.Remove(r.pinFile(commit) + ".lock")
}
