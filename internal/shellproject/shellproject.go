// Package shellproject is a library of shell functions with a test runner, and as yet no
// function or test. The conformance cases and the demo fill it, as it needs no toolchain.
package shellproject

import (
	_ "embed"

	"golang.org/x/tools/txtar"
)

//go:embed project.txtar
var project []byte

// Files returns its files.
func Files() []txtar.File { return txtar.Parse(project).Files }
