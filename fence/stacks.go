package fence

import (
	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/golang"
)

// Stacks returns every stack that the fence knows.
func Stacks() []stack.Stack {
	return []stack.Stack{
		golang.Stack,
	}
}
