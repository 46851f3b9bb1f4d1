// Package switches is compiled into a build that holds blanks. Each body that
// can be emptied starts by asking it whether to return at once.
//
// Like the witness, it must keep to the syntax of Go 1.0.
package switches

import "syscall"

// On is not zero at the number of each body that is emptied.
var On [1 << 16]byte

// Unlike a variable, a file also reaches a test that starts its own binary again with a fresh environment.
func init() {
	if file, err := syscall.Open("/fencepost/go/switches", syscall.O_RDONLY, 0); err == nil {
		_, _ = syscall.Read(file, On[:])
		_ = syscall.Close(file)
	}
}
