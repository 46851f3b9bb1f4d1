package java

import (
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fencepost/fencepost/fence/stack"
)

// pace remembers which units take longer to run than to build. Only those are
// worth splitting: the fence builds once more to check a part without the blank.
type pace struct{ slow sync.Map }

func (p *pace) note(unit string, built, ran time.Duration) {
	// A blanked run stops, on average, halfway.
	p.slow.Store(unit, ran > 2*built)
}

func (p *pace) isSlow(unit string) bool {
	slow, _ := p.slow.Load(unit)
	return slow == true
}

// How far a test file is from a class.
const (
	namedForIt = iota
	mentionsIt
	unrelated
)

// distanceFrom is safe on nil.
func (f *testFile) distanceFrom(class string) int {
	switch {
	case f != nil && strings.Contains(path.Base(f.Name), class):
		return namedForIt
	case f != nil && f.Mentions[class]:
		return mentionsIt
	}
	return unrelated
}

// Nearest puts the script's own module first, then those whose tests name its class.
func (p *project) Nearest(script string) []stack.Unit {
	class := strings.TrimSuffix(path.Base(script), ".java")
	isNear := func(test stack.Declared) bool { return p.suite.files[test.File].distanceFrom(class) < unrelated }
	var own, near, far []stack.Unit
	for _, unit := range p.units {
		parts := []stack.Unit{unit}
		first := slices.DeleteFunc(slices.Clone(unit.Tests), func(test stack.Declared) bool { return !isNear(test) })
		if len(first) > 0 && len(first) < len(unit.Tests) && p.pace.isSlow(unit.Name) {
			parts = []stack.Unit{{Name: unit.Name, Tests: first}, {Name: unit.Name, Tests: slices.DeleteFunc(slices.Clone(unit.Tests), isNear)}}
		}
		switch {
		case p.modules[unit.Name] == p.moduleOf(script):
			own = parts
		case len(first) > 0:
			near = append(near, parts...)
		default:
			far = append(far, parts...)
		}
	}
	return slices.Concat(own, near, far)
}
