package sandbox

import (
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/fencepost/fencepost/internal/fault"
)

// mostNeighbours bounds the mounts that it takes to add one entry to a folder of a root filesystem.
const mostNeighbours = 256

// stageLibraries is where the stage finds the host's libraries, which a root filesystem may not match.
const stageLibraries = "/.fencepost-libraries"

// source returns where on the host a path of the system is. A root filesystem's links stay inside it.
func (s system) source(path string) (string, error) {
	if s.root == "" {
		return path, nil
	}
	root, err := os.OpenFile(s.root, unix.O_PATH, 0)
	if err != nil {
		return "", err
	}
	defer closeAll(root)
	how := &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_IN_ROOT}
	fd, err := unix.Openat2(int(root.Fd()), path, how)
	for errors.Is(err, unix.EAGAIN) { // any rename on the host makes the kernel doubt a `..`
		fd, err = unix.Openat2(int(root.Fd()), path, how)
	}
	if err != nil {
		return "", os.NewSyscallError("openat2", err)
	}
	defer func() { _ = unix.Close(fd) }()
	return os.Readlink(fmt.Sprintf("/proc/self/fd/%d", fd))
}

// matches returns the system's paths that match patterns.
func (s system) matches(patterns []string) []string {
	var paths []string
	for _, pattern := range patterns {
		for _, found := range matches([]string{globEscaper.Replace(s.root) + pattern}) {
			paths = append(paths, strings.TrimPrefix(found, s.root))
		}
	}
	return paths
}

var globEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)

// makeRoom returns the options that let toolchains from the host's /usr be
// mounted in a root filesystem that lacks their folders, and the folders to
// seal afterwards. Each folder above one is rebuilt, entry by entry.
func (s system) makeRoom(mounts []Mount) (options, rebuilt []string, err error) {
	for _, m := range mounts {
		if s.root == "" || !inProgramFolder(m.Target) {
			continue
		}
		if slices.Contains(programFolders, strings.TrimPrefix(m.Target, "/usr")) || slices.Contains([]string{"/usr", "/usr/local", "/usr/share"}, m.Target) {
			return nil, nil, misfit(m.Target)
		}
		present := m.Target
		source, err := s.source(present)
		for ; err != nil && present != "/"; source, err = s.source(present) {
			present = filepath.Dir(present)
		}
		folder := strings.TrimPrefix(source, s.root)
		if present == m.Target || present == "/" || slices.Contains(rebuilt, folder) || slices.Contains(s.sealed, folder) {
			continue
		}
		entries, err := os.ReadDir(source)
		if err != nil || len(entries) > mostNeighbours {
			return nil, nil, misfit(m.Target)
		}
		rebuilt = append(rebuilt, folder)
	}
	slices.Sort(rebuilt) // outer ones first
	for _, folder := range rebuilt {
		options = append(options, "--tmpfs", folder)
		for _, path := range s.matches([]string{globEscaper.Replace(folder) + "/*"}) {
			options = append(options, s.show(path)...)
		}
	}
	return options, rebuilt, nil
}

func inProgramFolder(path string) bool {
	return slices.ContainsFunc(programFolders, func(folder string) bool { return within(path, folder) })
}

func misfit(toolchain string) error {
	return fault.New("The host's `%s` is part of its own system, and cannot be shown inside the operator's `rootfs`.", toolchain).
		Then("Install that toolchain in a folder of its own, such as one under `/opt`, or remove `rootfs`.")
}

// explain adds a fault to the error of a program that may be missing only because of the root filesystem.
func (s system) explain(err error, args []string) error {
	if s.root == "" || !errors.Is(err, ErrNoProgram) {
		return err
	}
	return fmt.Errorf("%w (%w)", fault.New("`%s` cannot be started in the operator's `rootfs`.", filepath.Base(args[0])).
		Then("Install it there, with the libraries that it needs: sandboxes do not see the host's own `/usr`."), err)
}

// lendLibraries has the stage loaded with this process's own loader and libraries.
func (s *system) lendLibraries() error {
	self, err := elf.Open("/proc/self/exe")
	if err != nil {
		return err
	}
	defer func() { _ = self.Close() }()
	i := slices.IndexFunc(self.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
	if i < 0 {
		return nil // linked statically
	}
	loader, loaderErr := io.ReadAll(self.Progs[i].Open())
	mapped, err := os.ReadFile("/proc/self/maps")
	if err := errors.Join(loaderErr, err); err != nil {
		return err
	}
	libraries := map[string]string{"loader": strings.TrimRight(string(loader), "\x00")}
	for line := range strings.Lines(string(mapped)) {
		if _, path, isFile := strings.Cut(strings.TrimSpace(line), " /"); isFile && strings.Contains(path, ".so") {
			libraries[libraryName("/"+path)] = "/" + path
		}
	}
	delete(libraries, "")
	for name, path := range libraries {
		s.stageOptions = append(s.stageOptions, "--ro-bind", path, filepath.Join(stageLibraries, name))
	}
	s.stageLoader = []string{stageLibraries + "/loader", "--library-path", stageLibraries}
	return nil
}

// libraryName returns the name by which a loader asks for a file, or "".
func libraryName(path string) string {
	library, err := elf.Open(path)
	if err != nil {
		return ""
	}
	defer func() { _ = library.Close() }()
	names, _ := library.DynString(elf.DT_SONAME)
	return strings.Join(names, "")
}
