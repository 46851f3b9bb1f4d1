package golang

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/sandbox"
)

//go:embed switches/switches.go
var switchesSource []byte

const (
	switchesAlias = "fencepostSwitches"
	switchesFile  = "/fencepost/go/switches"
	maxSwitches   = 1 << 16

	// decoy takes the go command's place, and leaves a mark in calledFile.
	decoy      = "#!/bin/sh\necho >>" + calledFile + "\nexit 1\n"
	calledFile = "/fencepost/go/called"
)

// switched is a build in which a file says which bodies return at once.
type switched struct {
	*build
	settings map[*stack.Emptied][]int // the switches to turn on
	covers   []sandbox.Mount          // over the go command and the compiler
}

func (p *project) BuildSwitched(ctx context.Context, tree stack.Tree, units []stack.Unit, blanks []*stack.Emptied) (stack.Switched, error) {
	// Such a service would be built from the scripts as they are on disk.
	if slices.ContainsFunc(p.host.Services, func(s stack.Service) bool { return s.UnderTest }) {
		return nil, nil
	}
	s := switched{settings: map[*stack.Emptied][]int{}}
	type place struct {
		path string
		edit stack.Edit
	}
	numbers, edits, texts := map[place]int{}, map[string][]stack.Edit{}, map[string][]byte{}
	for _, blank := range blanks {
		texts[blank.Path] = blank.Text
		for _, edit := range blank.Edits {
			at := place{blank.Path, edit}
			number, known := numbers[at]
			if !known {
				number = len(numbers)
				if numbers[at] = number; edit.Text == returnAtOnce {
					edit.Text = fmt.Sprintf("if %s.On[%d] != 0 { return };", switchesAlias, number)
				}
				edits[blank.Path] = append(edits[blank.Path], edit)
			}
			if at.edit.Text == returnAtOnce {
				s.settings[blank] = append(s.settings[blank], number)
			}
		}
	}
	if len(numbers) > maxSwitches {
		return nil, nil
	}
	edited := map[string][]byte{}
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		m := p.moduleOf(path.Dir(name))
		file, err := parseScript(name, texts[name])
		if m == nil || err != nil {
			continue
		}
		imported := fmt.Sprintf("; import %s %q", switchesAlias, path.Join(m.path, p.witness, "switches"))
		edited[name] = stack.Apply(texts[name], append(edits[name], stack.Insert(file.offset(file.syntax.Name.End()), imported)))
		edited[path.Join(m.dir, p.witness, "switches", "switches.go")] = switchesSource
	}
	var err error
	if s.build, err = p.build(ctx, tree, units, edited); err != nil {
		return nil, err
	}
	// A test that ran the compiler would get the scripts as they are on disk.
	nothing, command := filepath.Join(s.dir, "nothing"), filepath.Join(s.dir, "decoy")
	s.covers = []sandbox.Mount{{Source: nothing, Target: p.toolFolder}, {Source: command, Target: p.goProgram}}
	return s, errors.Join(os.Mkdir(nothing, 0o700), os.WriteFile(command, []byte(decoy), 0o700))
}

func (s switched) RunWith(ctx context.Context, blank *stack.Emptied, unit stack.Unit, only []string, report func(stack.Event)) (stack.Process, error) {
	var on []byte
	for _, number := range s.settings[blank] {
		on = append(on, make([]byte, max(0, number+1-len(on)))...)
		on[number] = 1
	}
	file := filepath.Join(s.dir, "switches-"+stack.Digest(unit.Name))
	marks := file + "-called"
	if err := errors.Join(os.WriteFile(file, on, 0o600), os.WriteFile(marks, nil, 0o600)); err != nil {
		return stack.Process{}, err
	}
	// A test that is run alone and meets the decoy may fail for that, and not for the blank. Such a run shows nothing.
	misled := func() bool {
		info, err := os.Stat(marks)
		return len(only) == 1 && (err != nil || info.Size() > 0)
	}
	mounts := slices.Concat(s.covers, []sandbox.Mount{{Source: file, Target: switchesFile}, {Source: marks, Target: calledFile, Writable: true}})
	process, err := s.run(ctx, unit, only, sandbox.Spec{Env: []string{"GOCACHE=off"}, Mounts: mounts}, func(event stack.Event) {
		if event.Status != stack.Failed || !misled() {
			report(event)
		}
	})
	if misled() {
		process = stack.Process{Unbuilt: true}
	}
	return process, err
}

func (switched) Writes(string) bool { return false }
