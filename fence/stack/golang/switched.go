package golang

import (
	"context"
	_ "embed"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/fencepost/fencepost/fence/stack"
)

//go:embed switches/switches.go
var switchesSource []byte

const (
	switchesAlias = "fencepostSwitches"
	maxSwitches   = 1 << 16
)

// switched is a build in which a variable says which bodies return at once.
type switched struct {
	*build
	settings map[*stack.Emptied]string
}

func (p *project) BuildSwitched(ctx context.Context, tree stack.Tree, units []stack.Unit, blanks []*stack.Emptied) (stack.Switched, error) {
	s := switched{settings: map[*stack.Emptied]string{}}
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
					edit.Text = fmt.Sprintf("if %s.On[%d] { return };", switchesAlias, number)
				}
				edits[blank.Path] = append(edits[blank.Path], edit)
			}
			if at.edit.Text == returnAtOnce {
				s.settings[blank] += fmt.Sprint(number, ",")
			}
		}
	}
	// A test that runs the compiler would get the scripts as they are on disk.
	if len(numbers) > maxSwitches || slices.ContainsFunc(units, func(u stack.Unit) bool { return p.packages[u.Name].RunsGo }) {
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
	return s, nil
}

func (s switched) RunWith(ctx context.Context, blank *stack.Emptied, unit stack.Unit, only []string, report func(stack.Event)) (stack.Process, error) {
	return s.run(ctx, unit, only, []string{"FENCEPOST_BLANKS=" + s.settings[blank]}, report)
}
