package sandbox

import (
	"fmt"
	"os"
)

// init takes over when this binary was started as a helper. Each helper ends by
// becoming another program, and so returns only if it fails.
func init() {
	var err error
	switch {
	case len(os.Args) == 2 && os.Args[0] == stagePath:
		err = stage(os.Args[1])
	case len(os.Args) > 1 && os.Args[0] == launcherName:
		err = launch(os.Args[1:])
	default:
		return
	}
	fmt.Fprintln(os.Stderr, err)
	os.Exit(1)
}
