package config

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/yamlfile"
)

var (
	strayAt          = regexp.MustCompile(`[/?#@].*@`)
	connectionString = regexp.MustCompile(`^postgres(ql)?:|(^|\s)(host|dbname|user|password)\s*=`)
)

// placeState settles where the state, the caches and the database are.
func (w operatorFile) placeState(o *Operator, dir string, root *yamlfile.Node) error {
	// The database's name is logged, so a value whose password could be taken for part of that is refused.
	if scheme, address, isURL := strings.Cut(w.Database, "://"); isURL {
		if scheme != "postgres" && scheme != "postgresql" {
			return root.Get("database").Fault("is an address, and not one of PostgreSQL's.").
				Then("Give the path of a SQLite file, or `postgres://USER:PASSWORD@HOST/DATABASE`.")
		}
		if strayAt.MatchString(address) {
			return root.Get("database").Fault("has an `@` after a `/`, `?`, `#` or another `@`, so it is unclear where its password ends.").
				Then("Percent-encode those in the user, the password and the parameters: `/` is `%%2F`, `?` is `%%3F`, `#` is `%%23` and `@` is `%%40`.")
		}
		o.Database, w.Database = w.Database, ""
	} else if connectionString.MatchString(w.Database) {
		return root.Get("database").Fault("looks like a way to reach PostgreSQL, and is not a URL.").
			Then("Write it as `postgres://USER:PASSWORD@HOST/DATABASE`.")
	}
	if err := cmp.Or(
		resolve(&w.Home, dir, root.Get("home")),
		resolve(&w.CacheDir, dir, root.Get("cache_dir")),
		resolve(&w.Database, dir, root.Get("database")),
	); err != nil {
		return err
	}
	if w.Home == "" {
		w.Home = xdgPath("XDG_DATA_HOME", ".local/share", "")
		w.CacheDir = cmp.Or(w.CacheDir, xdgPath("XDG_CACHE_HOME", ".cache", ""))
	}
	if w.Home == "" {
		return fault.New("Fencepost has nowhere to keep its state, because `HOME` is not set.").Then("Set `FENCEPOST_HOME` to a folder.")
	}
	o.Home = w.Home
	o.CacheDir = cmp.Or(w.CacheDir, filepath.Join(w.Home, "cache"))
	o.Database = cmp.Or(o.Database, w.Database, filepath.Join(w.Home, "fencepost.db"))
	return nil
}

// private lists all that holds a key, a secret or another job's files. Some of it may not exist.
func (w operatorFile) private(o *Operator, file string) []string {
	paths := []string{file, o.Home, o.CacheDir, o.App.PrivateKeyFile}
	if filepath.IsAbs(o.Database) {
		paths = append(paths, o.Database, o.Database+"-wal")
	}
	for _, secret := range []string{w.App.WebhookSecretFile, w.App.PreviousSecretFile, w.App.ClientSecretFile} {
		path, _ := absolute(filepath.Dir(file), secret) // one that cannot be resolved was not read either
		paths = append(paths, path)
	}
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}

// holdsHome reports whether a folder is the user's home or above it, by whatever link.
func holdsHome(folder string) bool {
	mounted, err := os.Stat(folder)
	home, _ := absolute(".", "~")
	if target, err := filepath.EvalSymlinks(home); err == nil {
		home = target
	}
	for above := filepath.Join("/", home); err == nil; above = filepath.Dir(above) {
		if info, err := os.Stat(above); err == nil && os.SameFile(info, mounted) {
			return true
		} else if above == "/" {
			break
		}
	}
	return false
}

// rootFS checks that a folder is laid out as a system. Whether it can run a step is for the sandbox to find.
func rootFS(path, dir string, at *yamlfile.Node) (string, error) {
	if err := resolve(&path, dir, at); err != nil || path == "" {
		return "", err
	}
	for _, part := range []string{"usr", "bin"} {
		if _, err := os.Lstat(filepath.Join(path, part)); err != nil {
			return "", at.Fault("is not a root filesystem: its `%s` cannot be read (%s).", part, reason(err)).
				Then("Name an unpacked system, such as the folder that `debootstrap stable FOLDER` makes.")
		}
	}
	return path, nil
}

// xdgPath returns a path in Fencepost's part of an XDG folder, or "" when the user has no home.
func xdgPath(variable, belowHome, name string) string {
	base := os.Getenv(variable)
	if !filepath.IsAbs(base) { // the XDG specification says to ignore a relative one
		home, err := os.UserHomeDir()
		if err != nil {
			return ""
		}
		base = filepath.Join(home, belowHome)
	}
	return filepath.Join(base, "fencepost", name)
}

// resolve makes a path from the file absolute, in place.
func resolve(path *string, dir string, at *yamlfile.Node) error {
	if strings.HasPrefix(*path, "$") {
		return at.Fault("starts with a variable, and variables are not expanded here.").Then("Write the path out, or start it with `~/`.")
	}
	resolved, err := absolute(dir, *path)
	if err != nil {
		return at.Fault("cannot be resolved: %s.", err).Then("Write the path in full.")
	}
	*path = resolved
	return nil
}

// absolute expands a leading ~ and takes a relative path from dir. An empty path stays empty.
func absolute(dir, path string) (string, error) {
	switch {
	case path == "":
		return "", nil
	case path == "~" || strings.HasPrefix(path, "~/"):
		home, err := os.UserHomeDir()
		if err != nil {
			return "", err
		}
		return filepath.Abs(filepath.Join(home, path[1:]))
	case strings.HasPrefix(path, "~"):
		return "", errors.New("`~` stands only for your own home folder")
	case filepath.IsAbs(path):
		return filepath.Clean(path), nil
	default:
		return filepath.Abs(filepath.Join(dir, path))
	}
}
