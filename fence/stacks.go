package fence

import (
	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/golang"
)

// stacks is every stack that the fence knows, with what marks a repository as having it.
var stacks = []struct {
	name   string
	marker string
	find   stack.Finder
}{
	{"go", "`go.mod`", golang.Find},
}
