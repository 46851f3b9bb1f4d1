package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const systemPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// plan checks a spec and returns it with its defaults filled in and its paths
// resolved. Env is then the whole environment.
func plan(spec Spec) (Spec, error) {
	if len(spec.Args) == 0 {
		return spec, errors.New("no program is named")
	}
	spec.Dir = cmp.Or(spec.Dir, Home)
	defaults := []string{
		"PATH=" + strings.Join(slices.Concat(spec.Path, []string{systemPath}), ":"),
		"HOME=" + Home, "USER=" + userName, "LOGNAME=" + userName, "LANG=C.UTF-8",
	}
	spec.Env, spec.Services = slices.Concat(defaults, spec.Env), slices.Clone(spec.Services)
	for i := range spec.Services {
		service := &spec.Services[i]
		service.Dir, service.Env = cmp.Or(service.Dir, Home), slices.Concat(defaults, service.Env)
	}
	for _, entry := range spec.Env {
		if strings.Index(entry, "=") < 1 {
			return spec, fmt.Errorf("environment entry %q is not KEY=VALUE", entry)
		}
	}

	l, d := spec.Limits, DefaultLimits
	if l.Time < 0 || l.Memory < 0 || l.Processes < 0 || l.Disk < 0 || l.Output < 0 {
		return spec, fmt.Errorf("a limit is negative in %+v", l)
	}
	spec.Limits = Limits{
		Time:      cmp.Or(l.Time, d.Time),
		Memory:    cmp.Or(l.Memory, d.Memory),
		Processes: cmp.Or(l.Processes, d.Processes),
		Disk:      cmp.Or(l.Disk, d.Disk),
		Output:    cmp.Or(l.Output, d.Output),
	}

	var mounts []Mount
	for _, mount := range spec.Mounts {
		resolved, err := resolve(mount, mounts)
		if err != nil {
			return spec, fmt.Errorf("mount %q: %w", mount.Target, err)
		}
		mounts = append(mounts, resolved)
	}
	spec.Mounts = mounts
	return spec, nil
}

func resolve(m Mount, earlier []Mount) (Mount, error) {
	m.Target = filepath.Clean(m.Target)
	if !filepath.IsAbs(m.Target) || within(m.Target, "/proc") || within("/proc", m.Target) {
		return m, errors.New("the target must be an absolute path that leaves /proc alone")
	}
	if m.Source == "" {
		return m, errors.New("no source is named")
	}
	source, err := filepath.Abs(m.Source)
	if err != nil {
		return m, err
	}
	if m.Source, err = filepath.EvalSymlinks(source); err != nil {
		return m, err
	}
	// bubblewrap follows links as it makes a mount point, while it still sees the
	// host. One that an earlier step planted would have it create files there.
	if outer, ok := covering(earlier, m.Target); ok {
		for path := m.Target; path != outer.Target; path = filepath.Dir(path) {
			info, err := os.Lstat(filepath.Join(outer.Source, strings.TrimPrefix(path, outer.Target)))
			if err == nil && info.Mode()&fs.ModeSymlink != 0 {
				return m, fmt.Errorf("%q is a symbolic link", path)
			}
		}
	}
	return m, nil
}

// covering returns the mount through which a step sees path.
func covering(mounts []Mount, path string) (Mount, bool) {
	for _, m := range slices.Backward(mounts) {
		if within(path, m.Target) {
			return m, true
		}
	}
	return Mount{}, false
}

// within reports whether the clean path is folder or lies below it.
func within(path, folder string) bool {
	return strings.HasPrefix(path+"/", strings.TrimSuffix(folder, "/")+"/")
}
