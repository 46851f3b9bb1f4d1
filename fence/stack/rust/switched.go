package rust

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// switched is a build in which a file says whose bodies return at once.
type switched struct {
	*build
	numbers map[*stack.Emptied]int // from 1
}

func (p *project) BuildSwitched(ctx context.Context, tree stack.Tree, units []stack.Unit, blanks []*stack.Emptied) (stack.Switched, error) {
	s := switched{p.newBuild(tree), map[*stack.Emptied]int{}}
	for _, blank := range blanks {
		if !p.canSwitch(blank) {
			continue
		}
		s.numbers[blank] = len(s.numbers) + 1
		for _, edit := range blank.Edits {
			edit.Text = strings.Replace(edit.Text, always, fmt.Sprintf("if %s::is_on(%d)", s.witness, s.numbers[blank]), 1)
			s.switches[blank.Path] = append(s.switches[blank.Path], edit)
		}
	}
	// A service under test would be built from the scripts as they are on disk.
	if len(s.numbers) == 0 || slices.ContainsFunc(p.host.Services, func(s stack.Service) bool { return s.UnderTest }) {
		return nil, nil
	}
	if err := s.make(ctx, tree, units); err != nil {
		return nil, err
	}
	return s, nil
}

// canSwitch is false for a blank that the compiler is known to run. Any other that it runs fails the build, which has no switch to read.
func (p *project) canSwitch(blank *stack.Emptied) bool {
	c := p.crateOf(blank.Path)
	return c != nil && (c.Lib == nil || !c.Lib.ProcMacro) &&
		!slices.ContainsFunc(blank.Edits, func(edit stack.Edit) bool { return strings.Contains(edit.Text, constBlankMark) })
}

func (s switched) RunWith(ctx context.Context, blank *stack.Emptied, unit stack.Unit, only []string, report func(stack.Event)) (stack.Process, error) {
	if blank != nil && s.numbers[blank] == 0 {
		return stack.Process{}, nil
	}
	file := filepath.Join(s.dir, "switch-"+stack.Digest(unit.Name))
	if err := os.WriteFile(file, []byte(strconv.Itoa(s.numbers[blank])), 0o600); err != nil {
		return stack.Process{}, err
	}
	mounts := []sandbox.Mount{{Source: file, Target: switchFile}}
	if !s.unit(unit.Name).isDoc {
		// A test that runs the compiler would get the scripts as they are on disk, so it finds none that runs.
		mounts = append(mounts, sandbox.Mount{Source: file, Target: filepath.Join(s.toolchain.root, "bin", "rustc")})
	}
	return s.run(ctx, unit, only, mounts, report)
}

// Writes covers the lock file that cargo writes where the repository keeps none.
func (s switched) Writes(name string) bool {
	return filepath.Base(name) == "Cargo.lock" && s.Leftover(name)
}
