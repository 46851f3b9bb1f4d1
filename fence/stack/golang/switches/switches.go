// Package switches is compiled into a build that holds blanks. Each body that
// can be emptied starts by asking it whether to return at once.
//
// Like the witness, it must keep to the syntax of Go 1.0.
package switches

import "syscall"

// On tells, by its number, whether a body is emptied.
var On [1 << 16]bool

func init() {
	list, _ := syscall.Getenv("FENCEPOST_BLANKS") // each number is followed by a comma
	number := 0
	for _, c := range list {
		if c == ',' {
			On[number], number = true, 0
		} else {
			number = 10*number + int(c-'0')
		}
	}
}
