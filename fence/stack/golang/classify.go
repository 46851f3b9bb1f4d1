package golang

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
)

func (p *project) Classify(name string) stack.Class {
	base := path.Base(name)
	switch {
	case p.isVendored(name):
		return stack.Vendored
	case strings.HasSuffix(base, "_test.go"):
		return stack.ATest
	case stack.HasPart(name, "testdata", ".snapshots", "__snapshots__"), path.Ext(base) == ".golden":
		return stack.SomeData
	case slices.Contains([]string{"go.mod", "go.sum", "go.work", "go.work.sum"}, base):
		return stack.AManifest
	case base == ".go-version":
		return stack.Class{Role: stack.Tooling, What: "the toolchain's version file"}
	case path.Ext(base) == ".go" && p.fenced[path.Dir(name)] == stack.AHelper:
		return stack.AHelper
	case path.Ext(base) == ".go":
		return stack.AScript
	case p.isNamedData(name):
		return stack.SomeData
	}
	return stack.Class{}
}

func (p *project) isVendored(name string) bool {
	for dir := name; dir != "."; dir = path.Dir(dir) {
		above := path.Dir(dir)
		if path.Base(dir) == "vendor" && (p.source.Has(path.Join(above, "go.mod")) || p.source.Has(path.Join(above, "go.work"))) {
			return true
		}
	}
	return false
}

func (p *project) isNamedData(name string) bool {
	for ; name != "."; name = path.Dir(name) {
		if p.fenced[name] == stack.SomeData {
			return true
		}
	}
	return false
}

// A test binary is left out as every executable is.
var leftover = regexp.MustCompile(`(^|/)((coverage|cover|c|cpu|mem|trace)\.out|coverage\.(txt|html))$|\.(p?prof|coverprofile)$`)

func (p *project) Leftover(name string) bool { return leftover.MatchString(name) }
