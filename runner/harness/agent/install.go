package agent

import (
	"cmp"
	"debug/elf"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/sandbox"
	"github.com/fencepost/fencepost/runner/harness/program"
)

const installDir = program.Dir + "/program"

// Install says how a program comes from npm: as a launcher, which picks a native build
// from a package named for the platform. The sandbox gets that build, and needs no Node.js.
type Install struct {
	Command string // on PATH
	Package string
	Tested  string // the version that the tests run
	Native  string // a pattern for the executable in the platform's package
	// Marker names a file in the folder above the executable's, if all of that folder is the program's own.
	Marker string
}

type installed struct {
	mount      sandbox.Mount
	executable string // inside the sandbox
}

// find takes the path that the holder gives, or else looks on PATH.
func (d Dialect) find(configured string) (installed, error) {
	remedy := fmt.Sprintf("Install it with `npm install --global %s@%s`, or give its path as the holder's `program`.", d.Install.Package, d.Install.Tested)
	found, err := exec.LookPath(cmp.Or(configured, d.Install.Command))
	if err == nil {
		found, err = filepath.EvalSymlinks(found)
	}
	if err != nil {
		where := "there is no `" + d.Install.Command + "` on Fencepost's PATH"
		if configured != "" {
			where = "the holder's `program` is not an executable file"
		}
		return installed{}, fmt.Errorf("%w (%w)", fault.New("%s is missing: %s.", d.Title, where).Then("%s", remedy), err)
	}
	if found = d.Install.native(found); found == "" {
		return installed{}, fault.New("%s's launcher was found, but not the native program that it starts.", d.Title).Then("%s", remedy)
	}
	if err := d.checkVersion(found); err != nil {
		return installed{}, err
	}
	root := filepath.Dir(filepath.Dir(found))
	if _, err := os.Stat(filepath.Join(root, d.Install.Marker)); err != nil || d.Install.Marker == "" {
		target := installDir + "/" + d.Install.Command
		return installed{sandbox.Mount{Source: found, Target: target}, target}, nil
	}
	return installed{sandbox.Mount{Source: root, Target: installDir}, installDir + strings.TrimPrefix(found, root)}, nil
}

// native looks for the platform's package where Node.js would, from the launcher upwards.
func (i Install) native(launcher string) string {
	if binary, err := elf.Open(launcher); err == nil {
		_ = binary.Close()
		return launcher
	}
	platform := i.Package + "-linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	for dir := filepath.Dir(launcher); dir != "/"; dir = filepath.Dir(dir) {
		home := filepath.Join(dir, "node_modules", platform)
		if found, _ := fs.Glob(os.DirFS(home), i.Native); len(found) > 0 {
			return filepath.Join(home, found[0])
		}
	}
	return ""
}
