package demo

import (
	"context"
	_ "embed"
	"go/version"
	"os/exec"
	"slices"
	"strings"

	"golang.org/x/tools/txtar"

	"github.com/fencepost/fencepost/internal/shellproject"
	"github.com/fencepost/fencepost/internal/standin/hub"
)

var (
	//go:embed go.txtar
	goArchive []byte
	//go:embed shell.txtar
	shellArchive []byte
)

// project is the demo's repository in one language, with the scripted model's work on it.
type project struct {
	files               []txtar.File
	script, test, draft string
	stub                string // what only the stub holds
	teens, sign         change // to the first try, in this order
	signLine            int    // where the reviewer sees that the sign is not handled
}

type change struct{ old, text string }

const oldestGo = "go1.21" // the last change needs max

// pickProject takes Go, whose functions the fence can blank one by one, if this machine has it.
func pickProject(ctx context.Context) project {
	goVersion := exec.CommandContext(ctx, "go", "env", "GOVERSION")
	goVersion.Dir = "/" // away from any go.mod, which could ask for another toolchain
	output, _ := goVersion.Output()
	if name, _, _ := strings.Cut(strings.TrimSpace(string(output)), " "); version.Compare(name, oldestGo) >= 0 {
		return project{
			files:  txtar.Parse(goArchive).Files,
			script: "ordinal.go", test: "ordinal_test.go", draft: "negative_test.go", stub: `return ""`, signLine: 9,
			teens: change{"last <= 3 {", "last <= 3 && n%100/10 != 1 {"},
			sign: change{"if last := n % 10; last >= 1 && last <= 3 && n%100/10 != 1 {",
				"size := max(n, -n)\n\tif last := size % 10; last >= 1 && last <= 3 && size%100/10 != 1 {"},
		}
	}
	return project{
		files:  slices.Concat(shellproject.Files(), txtar.Parse(shellArchive).Files),
		script: "lib/ordinal.sh", test: "tests/ordinal.sh", draft: "tests/negative.sh", stub: `echo ""`, signLine: 4,
		teens: change{"-*) ending", "-* | *1?) ending"},
		sign:  change{"-* | *1?) ending", "*1?) ending"},
	}
}

const scriptedFolder = "scripted/"

func (p project) repository() hub.Files {
	files := hub.Files{}
	for _, file := range p.files {
		if !strings.HasPrefix(file.Name, scriptedFolder) {
			files[file.Name] = string(file.Data)
		}
	}
	return files
}

// scripted returns what the model first writes to a path.
func (p project) scripted(path string) string {
	return string(p.files[slices.IndexFunc(p.files, func(file txtar.File) bool { return file.Name == scriptedFolder+path })].Data)
}
