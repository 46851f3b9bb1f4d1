package rust

import (
	"os"
	"path/filepath"
)

// maxScript bounds what is read of one file in a checkout.
const maxScript = 64 << 20

// readRegular returns a file below dir, or nil if it is anything but a regular file.
func readRegular(dir, name string) []byte {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil
	}
	defer func() { _ = root.Close() }()
	if info, err := root.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxScript {
		return nil
	}
	text, _ := root.ReadFile(name)
	return text
}

func writeFiles(dir string, files map[string][]byte) error {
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
