package stack

import (
	"os"
	"path/filepath"
)

// MaxFile bounds what is read of one file that a step or a delivery has written.
const MaxFile = 64 << 20

// ReadRegular returns a file below dir, or nil if it is too large or anything but a regular file.
func ReadRegular(dir, name string) []byte {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil
	}
	defer func() { _ = root.Close() }()
	if info, err := root.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() > MaxFile {
		return nil
	}
	text, _ := root.ReadFile(name)
	return text
}

// WriteFiles writes files, and the folders above them, in a folder that only the host has written in.
func WriteFiles(dir string, files map[string][]byte) error {
	for name, text := range files {
		file := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(file, text, 0o600); err != nil {
			return err
		}
	}
	return nil
}
