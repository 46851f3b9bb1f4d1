package fence

import (
	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/commands"
	"github.com/fencepost/fencepost/fence/stack/golang"
	"github.com/fencepost/fencepost/fence/stack/java"
	"github.com/fencepost/fencepost/fence/stack/javascript"
	"github.com/fencepost/fencepost/fence/stack/python"
	"github.com/fencepost/fencepost/fence/stack/rust"
)

// Stacks returns every stack that the fence knows.
func Stacks() []stack.Stack {
	return []stack.Stack{
		golang.Stack,
		python.Stack,
		javascript.Stack,
		rust.Stack,
		java.Stack,
		commands.Stack,
	}
}

func markers() (files []string) {
	for _, known := range Stacks() {
		if known.Marker != "" {
			files = append(files, known.Marker)
		}
	}
	return files
}
