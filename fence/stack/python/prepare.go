package python

import (
	"context"
	"embed"
	"io/fs"
	"os"
	"path"
	"strconv"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// Where things appear inside a sandbox.
const (
	home        = "/fencepost/python"
	programsDir = home + "/programs"
	builderDir  = home + "/builder"
)

//go:embed programs/*.py programs/witness/*.py
var programs embed.FS

func (p *project) Prepare(ctx context.Context, lay stack.Lay) (err error) {
	if p.interpreter, err = p.chooseInterpreter(ctx); err != nil {
		return err
	}
	if p.programs, err = installPrograms(p.host); err != nil {
		return err
	}
	p.own = nil
	wanted, err := p.gather(ctx, lay)
	if err != nil {
		return err
	}
	environment, err := p.installEnvironment(ctx, wanted)
	if err != nil {
		return err
	}
	tools := p.interpreter.tools()
	tools.Mounts = append(tools.Mounts, sandbox.Mount{Source: environment, Target: p.environment()})
	for i, own := range p.own {
		tools.Mounts = append(tools.Mounts, sandbox.Mount{Source: own.installed, Target: p.ownFolder(i)})
	}
	tools.Path, tools.TestCommand = p.path(), p.testCommand()
	p.host.Provide(tools)
	return p.compileFrozen(ctx, lay, environment)
}

// environment is where the project's virtual environment is mounted.
func (p *project) environment() string {
	if p.dir == "." {
		return home + "/env"
	}
	return home + "/env-" + stack.Digest(p.dir)[:8]
}

// ownFolder is where the environment looks for one of the repository's packages.
func (p *project) ownFolder(i int) string { return p.environment() + "-own/" + strconv.Itoa(i) }

func (p *project) path() []string {
	folders := []string{p.environment() + "/bin"}
	for i := range p.own {
		folders = append(folders, p.ownFolder(i)+"/bin")
	}
	return folders
}

func (p *project) programsMount() sandbox.Mount {
	return sandbox.Mount{Source: p.programs, Target: programsDir}
}

func installPrograms(host *stack.Host) (string, error) {
	files, err := fs.Sub(programs, "programs")
	if err != nil {
		return "", err
	}
	var parts []string
	err = fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".py" {
			return err
		}
		text, err := fs.ReadFile(files, name)
		parts = append(parts, name, string(text))
		return err
	})
	if err != nil {
		return "", err
	}
	return host.Install("python-programs", stack.Digest(parts...), func(dir string) error { return os.CopyFS(dir, files) })
}
