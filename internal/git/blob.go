package git

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"strings"
)

// ReadFile returns the regular file at path in a tree or commit, or ErrNotFound.
func (r *Repo) ReadFile(ctx context.Context, tree, path string) ([]byte, error) {
	line, err := r.git(ctx, "ls-tree", "-z", "--full-tree", "--end-of-options", tree, ":(literal)"+path)
	if err != nil {
		return nil, err
	}
	meta := strings.Fields(line)
	if len(meta) < 3 || !(Entry{Mode: Mode(meta[0])}).IsFile() {
		return nil, fmt.Errorf("%s: %w", path, ErrNotFound)
	}
	blobs, err := r.ReadBlobs(ctx, meta[2:3])
	return blobs[meta[2]], err
}

// ReadBlobs returns the contents of blobs by id, from one run of git.
func (r *Repo) ReadBlobs(ctx context.Context, ids []string) (map[string][]byte, error) {
	var output bytes.Buffer
	if err := r.catFile(ctx, "--batch=%(objectsize)", ids, &output); err != nil {
		return nil, err
	}
	blobs := make(map[string][]byte, len(ids))
	for _, id := range ids {
		size, err := nextSize(&output)
		if err != nil {
			return nil, err
		}
		blobs[id] = output.Next(int(size) + 1)[:size:size]
	}
	return blobs, nil
}

// WriteBlob stores data and returns its id.
func (r *Repo) WriteBlob(ctx context.Context, data []byte) (string, error) {
	return trimmed(r.run(ctx, call{args: []string{"hash-object", "-w", "--stdin"}, stdin: bytes.NewReader(data)}))
}

// Size returns the total size of blobs in bytes, without reading them.
func (r *Repo) Size(ctx context.Context, ids []string) (int64, error) {
	var output bytes.Buffer
	if err := r.catFile(ctx, "--batch-check=%(objectsize)", ids, &output); err != nil {
		return 0, err
	}
	var total int64
	for range ids {
		size, err := nextSize(&output)
		if err != nil {
			return 0, err
		}
		total += size
	}
	return total, nil
}

func (r *Repo) catFile(ctx context.Context, format string, ids []string, output *bytes.Buffer) error {
	if len(ids) == 0 {
		return nil
	}
	_, err := r.run(ctx, call{
		args:   []string{"cat-file", "--buffer", format},
		stdin:  strings.NewReader(strings.Join(ids, "\n") + "\n"),
		stdout: output,
	})
	return err
}

func nextSize(output *bytes.Buffer) (int64, error) {
	header, _ := output.ReadString('\n')
	size, err := strconv.ParseInt(strings.TrimSpace(header), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("git cat-file: %s", strings.TrimSpace(header))
	}
	return size, nil
}
