package fence

import (
	"context"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/git"
)

// contents reads entries; one that is not a regular file gives nil.
func (f *Fence) contents(ctx context.Context, entries ...git.Entry) ([][]byte, error) {
	var ids []string
	for _, entry := range entries {
		if entry.IsFile() {
			ids = append(ids, entry.ID)
		}
	}
	blobs, err := f.terms.Repo.ReadBlobs(ctx, ids)
	texts := make([][]byte, len(entries))
	for i, entry := range entries {
		if entry.IsFile() {
			texts[i] = blobs[entry.ID]
		}
	}
	return texts, err
}

// withTestsOf returns script with the tests that other holds.
func (f *Fence) withTestsOf(ctx context.Context, inline stack.InlineTests, path string, script, other git.Entry) (git.Entry, error) {
	texts, err := f.contents(ctx, script, other)
	if err != nil || inline.TestPart(path, texts[0]) == inline.TestPart(path, texts[1]) {
		return script, err
	}
	if !script.IsFile() {
		script.Mode = git.File
	}
	script.ID, err = f.terms.Repo.WriteBlob(ctx, inline.WithTestsOf(path, texts[0], texts[1]))
	return script, err
}
