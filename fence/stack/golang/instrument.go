package golang

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"go/parser"
	"go/token"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
)

// witnessSource is compiled into every test binary; see its own comment.
//
//go:embed witness/witness.go
var witnessSource []byte

const (
	witnessAlias = "fencepostWitness"
	canaryHost   = "TestFencepostCanary"
)

// keyPlaceholder is the witness's key as it is compiled, and as long as a real one.
var keyPlaceholder = []byte("FENCEPOST-KEY-PLACEHOLDER-")

// plantKey writes the key into a linked binary. As a linker flag it would be
// in the build information, for any code to ask for; in the source it would spoil the cache.
func plantKey(binary, key string) error {
	data, err := os.ReadFile(binary)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(binary, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	for from := 0; err == nil; from += len(keyPlaceholder) {
		at := bytes.Index(data[from:], keyPlaceholder)
		if at < 0 {
			break
		}
		from += at
		_, err = file.WriteAt([]byte(key[:len(keyPlaceholder)]), int64(from))
	}
	return errors.Join(err, file.Close())
}

// testFile is a test file with the edits that put its tests under the witness.
// They add no lines, so that failures still point to the right ones.
type testFile struct {
	name        string
	text        []byte
	packageName string
	afterClause int // where an import can go
	edits       []stack.Edit
	built       bool // its build constraints hold
}

// readTestFiles gives the units' packages their testFiles. One that does not parse is left to the compiler.
func (p *project) readTestFiles(ctx context.Context, units []stack.Unit) error {
	var unread []*pkg
	var names []string
	for _, unit := range units {
		if k := p.packages[unit.Name]; k.testFiles.Load() == nil {
			unread, names = append(unread, k), append(names, k.files...)
		}
	}
	texts, err := p.source.Read(ctx, slices.DeleteFunc(names, func(name string) bool { return !isTestFile(name) })...)
	if err != nil {
		return err
	}
	for _, k := range unread {
		var files []testFile
		for _, name := range k.files {
			if !isTestFile(name) {
				continue
			}
			file := parsedFile{name: name, text: texts[name], fset: token.NewFileSet()}
			if file.syntax, err = parser.ParseFile(file.fset, name, file.text, parser.ParseComments|parser.SkipObjectResolution); err == nil {
				files = append(files, newTestFile(file, p.isBuilt(file)))
			}
		}
		k.testFiles.Store(&files)
	}
	return nil
}

func newTestFile(file parsedFile, built bool) testFile {
	t := testFile{
		name: file.name, text: file.text, built: built,
		packageName: file.syntax.Name.Name, afterClause: file.offset(file.syntax.Name.End()),
	}
	for _, entry := range entryPoints(file.syntax) {
		fn := entry.decl
		body := file.offset(fn.Body.Lbrace) + 1
		if example := entry.example; example != nil {
			call := fmt.Sprintf("defer %s.Example(%q, %q, %t)();", witnessAlias, fn.Name.Name, example.Output, example.Unordered)
			t.edits = append(t.edits, stack.Insert(body, call))
			continue
		}
		param, name := fn.Type.Params.List[0], "fencepostT"
		switch {
		case len(param.Names) == 0:
			t.edits = append(t.edits, stack.Insert(file.offset(param.Pos()), name+" "))
		case param.Names[0].Name == "_":
			t.edits = append(t.edits, stack.Edit{Offset: file.offset(param.Pos()), Length: 1, Text: name})
		default:
			name = param.Names[0].Name
		}
		t.edits = append(t.edits, stack.Insert(body, fmt.Sprintf("defer %s.Watch(%s)();", witnessAlias, name)))
	}
	return t
}

const canaryFile = `package %s

import (
	fencepostTesting "testing"

	%s %q
)

func %s(*fencepostTesting.T) { %[2]s.Canary() }
`

// instrument adds the package's edited test files and its canary to an overlay.
func (k *pkg) instrument(overlay map[string][]byte, witness string) {
	host := ""
	for _, file := range *k.testFiles.Load() {
		if len(file.edits) == 0 {
			continue
		}
		imported := stack.Insert(file.afterClause, fmt.Sprintf("; import %s %q", witnessAlias, witness))
		overlay[file.name] = stack.Apply(file.text, append(slices.Clip(file.edits), imported))
		// A package's own tests run before its external ones, and the canary is to run first.
		if file.built && (host == "" || strings.HasSuffix(host, "_test")) {
			host = file.packageName
		}
	}
	if host != "" {
		overlay[path.Join(k.dir, "0fencepost_test.go")] = fmt.Appendf(nil, canaryFile, host, witnessAlias, witness, canaryHost)
	}
}
