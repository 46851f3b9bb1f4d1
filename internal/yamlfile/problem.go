package yamlfile

import (
	"fmt"
	"strings"

	"github.com/fencepost/fencepost/internal/fault"
)

// Problem is a fault with its place as data, as an annotation needs it.
type Problem struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	Message string `json:"message"` // the cause and the next step
}

// ProblemIn places an error from reading file. One that names no place in it
// is put at the file's start.
func ProblemIn(file string, err error) Problem {
	p := Problem{File: file, Line: 1, Column: 1, Message: fault.Public(err).Error()}
	if rest, inFile := strings.CutPrefix(p.Message, file+":"); inFile {
		var line, column int
		if _, err := fmt.Sscanf(rest, "%d:%d:", &line, &column); err == nil {
			p.Line, p.Column = line, column
			_, p.Message, _ = strings.Cut(rest, " ")
		}
	}
	return p
}

func (p Problem) String() string {
	return fmt.Sprintf("%s:%d:%d: %s", p.File, p.Line, p.Column, p.Message)
}
