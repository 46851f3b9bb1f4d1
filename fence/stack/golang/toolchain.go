package golang

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/fault"
)

// oldestGo is the first release whose test binaries frame their reports.
const oldestGo = "go1.20"

// settings is what the operator's own `go env` says.
type settings struct {
	GOROOT, GOVERSION, GOPROXY, GONOPROXY, GOMODCACHE string
}

func readSettings(ctx context.Context) (settings, error) {
	var operator settings
	cmd := exec.CommandContext(ctx, "go", "env", "-json", "GOROOT", "GOVERSION", "GOPROXY", "GONOPROXY", "GOMODCACHE")
	cmd.Dir = "/"
	output, err := cmd.Output()
	if ctx.Err() != nil {
		return operator, context.Cause(ctx)
	}
	if err != nil {
		return operator, fault.New("This repository is in Go, and the host has no working `go` on its PATH.").
			Then("Install Go 1.20 or newer on the host.")
	}
	return operator, json.Unmarshal(output, &operator)
}

// chooseToolchain takes the Go on the PATH unless the modules need a newer one
// that is also installed.
func (p *project) chooseToolchain(operator settings) (root, release string, err error) {
	needed, by := oldestGo, "Fencepost"
	for _, m := range p.judged() {
		if version.Compare("go"+m.goVersion, needed) > 0 {
			needed, by = "go"+m.goVersion, "`"+path.Join(m.dir, "go.mod")+"`"
		}
	}
	roots := []string{operator.GOROOT}
	home, _ := os.UserHomeDir()
	for _, pattern := range []string{home + "/sdk/go1*", "/usr/lib/go-1*", operator.GOMODCACHE + "/golang.org/toolchain@*"} {
		found, _ := filepath.Glob(pattern)
		roots = append(roots, found...)
	}
	for i, root := range roots {
		release := operator.GOVERSION
		if i > 0 {
			text, _ := os.ReadFile(filepath.Join(root, "VERSION"))
			release, _, _ = strings.Cut(string(text), "\n")
		}
		if number, _, _ := strings.Cut(release, " "); version.Compare(number, needed) >= 0 {
			return root, release, nil
		}
	}
	return "", "", fault.New("%s needs %s, and the host has %s.", by, needed, operator.GOVERSION).
		Then("Install %s or newer on the host.", needed)
}

// releaseTags returns the build tags go1.1 and up that a release satisfies.
func releaseTags(release string) (tags []string) {
	number, _, _ := strings.Cut(release, " ")
	for minor := 1; version.Compare(fmt.Sprint("go1.", minor), version.Lang(number)) <= 0; minor++ {
		tags = append(tags, fmt.Sprint("go1.", minor))
	}
	return tags
}

// withoutLinks returns where sandboxes see a part of a toolchain, by a path that has no link below root.
func withoutLinks(root, part string) (string, error) {
	realRoot, unresolved := filepath.EvalSymlinks(root)
	found, err := filepath.EvalSymlinks(filepath.Join(root, part))
	if stack.Within(found, realRoot) {
		found = root + strings.TrimPrefix(found, realRoot)
	}
	return found, errors.Join(unresolved, err)
}
