package fence

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// The kernel is the reference for where a path leads.
func TestLinksResolveAsTheKernelDoes(t *testing.T) {
	parent := t.TempDir()
	rapid.Check(t, func(r *rapid.T) {
		outer, _ := os.MkdirTemp(parent, "")
		root := filepath.Join(outer, "x", "y", "z", "tree")
		if err := os.MkdirAll(filepath.Join(root, "d", "e"), 0o755); err != nil {
			r.Fatal(err)
		}
		all := links{}
		for _, name := range []string{"a", "b", "d/a", "d/e/b"} {
			parts := rapid.SliceOfN(rapid.SampledFrom([]string{"..", ".", "a", "b", "d", "e"}), 1, 3).Draw(r, name)
			all[name] = strings.Join(parts, "/")
			if err := os.Symlink(all[name], filepath.Join(root, name)); err != nil {
				r.Fatal(err)
			}
		}
		for name := range all {
			real, err := filepath.EvalSymlinks(filepath.Join(root, name))
			if err != nil {
				continue // it dangles or loops
			}
			want, _ := filepath.Rel(root, real)
			if got, inside := all.resolve(name); inside != filepath.IsLocal(want) || inside && got != want {
				r.Fatalf("%s leads to %q (inside: %t), want %q", name, got, inside, want)
			}
		}
	})
}
