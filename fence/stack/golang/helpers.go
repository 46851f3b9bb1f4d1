package golang

import (
	"regexp"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
)

var (
	helperFolder   = regexp.MustCompile(`(^|/)(tests?|e2e|test_?(util|helper|support|lib|kit|case|fixture)s?)(/|$)`)
	internalHelper = regexp.MustCompile(`/(testing|assert|require|fixtures|golden)$`)
)

// fenceHelpers fences the packages that exist for the tests: only tests import
// them, and they are named for that or are internal and use package testing.
// Weakening an assertion there is the same as editing a test.
func (p *project) fenceHelpers() {
	usedByTests := map[string]bool{}
	for _, k := range p.packages {
		for imported := range k.TestImports {
			usedByTests[imported] = usedByTests[imported] || imported != k.importPath
		}
	}
	helpers := map[string]*pkg{}
	for _, k := range p.packages {
		internal := stack.HasPart(k.dir, "internal")
		if helperFolder.MatchString(k.dir) || internal && (k.usesTesting() || internalHelper.MatchString(k.dir)) {
			helpers[k.importPath] = k
		}
	}
	// Whatever the product imports is the product's, and so is all that that imports.
	for settled := false; !settled; {
		settled = true
		for _, k := range p.packages {
			for imported := range k.Imports {
				if helpers[k.importPath] == nil && helpers[imported] != nil {
					delete(helpers, imported)
					settled = false
				}
			}
		}
	}
	for _, k := range helpers {
		for imported := range k.Imports {
			usedByTests[imported] = true
		}
	}
	for _, k := range helpers {
		if usedByTests[k.importPath] {
			p.fenced[k.dir] = stack.AHelper
		}
	}
}

func (k *pkg) usesTesting() bool {
	for imported := range k.Imports {
		if imported == "testing" || strings.Contains(imported, "/testify/") || strings.HasSuffix(imported, "/gomega") {
			return true
		}
	}
	return false
}

// noteSkippingHelpers lets a test skip if its package's tests use a helper that can skip.
func (p *project) noteSkippingHelpers() {
	for _, helper := range p.packages {
		if p.fenced[helper.dir] != stack.AHelper || !helper.Skips {
			continue
		}
		for _, k := range p.packages {
			for i := 0; k.TestImports[helper.importPath] && i < len(k.Tests); i++ {
				k.Tests[i].MaySkip = true
			}
		}
	}
}
