package local

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
)

// maxStatement is the most that an issue's body can hold.
const maxStatement = 256 << 10

// Statement is a statement in a file. Its first line is the title.
type Statement struct {
	record.Statement
	file string
}

// ReadStatement reads a statement from a file, or from standard input for "-".
func ReadStatement(file string) (Statement, error) {
	text, err := readText(file)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return Statement{}, fault.New("The statement `%s` cannot be read: %v.", file, err).Then("Give `--statement` a text file that says what is wanted.")
	}
	if len(text) > maxStatement {
		return Statement{}, fault.New("The statement `%s` is over %d KiB.", file, maxStatement>>10).Then("Keep long material in the repository, and point to it.")
	}
	statement := StatementOf(text)
	statement.file = file
	return statement, nil
}

// StatementOf returns a statement that is in no file.
func StatementOf(text string) Statement {
	body := strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n"))
	title, _, _ := strings.Cut(body, "\n")
	return Statement{Statement: record.Statement{Title: strings.Trim(title, "# \t"), Body: body}}
}

func readText(file string) (_ string, err error) {
	reader := os.Stdin
	if file != "-" {
		if reader, err = os.Open(file); err != nil {
			return "", err
		}
		defer func() { _ = reader.Close() }()
	}
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(reader, unicode.BOMOverride(unicode.UTF8.NewDecoder())), maxStatement+1))
	if bytes.IndexByte(text, 0) >= 0 {
		return "", errors.New("it is not text")
	}
	return string(text), err
}

// Restate reads the statement again. One that came through a pipe cannot have changed.
func (s Statement) Restate(context.Context) (record.Statement, error) {
	if info, err := os.Stat(s.file); err != nil || s.file == "-" || !info.Mode().IsRegular() {
		return s.Statement, nil
	}
	now, err := ReadStatement(s.file)
	return now.Statement, err
}

// PathOf returns a file's path within the repository, or "".
func (r *Repository) PathOf(ctx context.Context, file string) string {
	file, err := filepath.Abs(file)
	if err == nil {
		file, err = filepath.EvalSymlinks(file)
	}
	if err == nil {
		file, err = filepath.Rel(r.Top(ctx), file)
	}
	if err != nil || !filepath.IsLocal(file) {
		return ""
	}
	return file
}
