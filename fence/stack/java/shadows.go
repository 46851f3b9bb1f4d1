package java

import (
	"bytes"
	"context"
	"fmt"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
)

// The names by which tests call on a library's assertions.
var (
	assertionClasses = []string{"Assert", "Assertions", "MatcherAssert"}
	assertions       = []string{
		"assertAll", "assertArrayEquals", "assertDoesNotThrow", "assertEquals", "assertFalse", "assertInstanceOf", "assertIterableEquals",
		"assertLinesMatch", "assertNotEquals", "assertNotNull", "assertNotSame", "assertNull", "assertSame", "assertThat",
		"assertThatExceptionOfType", "assertThatThrownBy", "assertThrows", "assertThrowsExactly", "assertTrue",
	}
)

// impostor words how the delivered classes stand in for a library's, or returns "".
// What the frozen tree did already is the project's own way.
func (b *build) impostor(ctx context.Context, plan url.Values) (string, error) {
	if len(b.tree.Changed) == 0 {
		return "", nil
	}
	for _, class := range plan["shadow"] {
		name, script := strings.ReplaceAll(class, "/", "."), scriptOf(class)
		delivered := slices.ContainsFunc(b.tree.Changed, func(changed string) bool { return path.Base(changed) == path.Base(script) })
		if (isTestLibrary(name) || delivered) && len(b.project.sourcesOf(class)) == 0 {
			return fmt.Sprintf("the delivery's class %s shadows a library's", name), nil
		}
	}
	for _, call := range plan["assertion"] {
		class, method, _ := strings.Cut(call, " ")
		if !slices.Contains(assertions, method) || b.project.suite.ownAssertions[method] {
			continue
		}
		texts, err := b.project.source.Read(ctx, b.project.sourcesOf(class)...)
		if err != nil {
			return "", err
		}
		had := false
		for _, text := range texts {
			had = had || bytes.Contains(text, []byte(" "+method+"("))
		}
		if !had {
			return fmt.Sprintf("the tests' calls of %s go to the delivery's class %s, not to their library", method, strings.ReplaceAll(class, "/", ".")), nil
		}
	}
	return "", nil
}

// scriptOf returns a/B.java for a/B$C.
func scriptOf(class string) string {
	top, _, _ := strings.Cut(class, "$")
	return top + ".java"
}

// sourcesOf returns the frozen tree's scripts for a class.
func (p *project) sourcesOf(class string) []string {
	return p.source.Files(func(name string) bool { return strings.HasSuffix(name, "/"+scriptOf(class)) })
}

// newEquality returns the file names of the changed scripts, less those whose
// equals methods are as they were: a wildcard that the project had is no cheat.
func (p *project) newEquality(ctx context.Context, tree stack.Tree) (map[string]bool, error) {
	scripts := slices.DeleteFunc(slices.Clone(tree.Changed), func(name string) bool { return path.Ext(name) != ".java" })
	before, err := p.source.Read(ctx, scripts...)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(tree.Dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	names := map[string]bool{}
	for _, name := range scripts {
		var after []byte
		if info, err := root.Lstat(name); err == nil && info.Mode().IsRegular() {
			after, _ = root.ReadFile(name)
		}
		if after == nil || !bytes.Contains(before[name], []byte("boolean equals(")) ||
			slices.ContainsFunc(p.Blank(name, before[name], after).Bodies, func(body stack.Body) bool { return lastName(body.Name) == "equals" }) {
			names[path.Base(name)] = true
		}
	}
	return names, nil
}

// probes returns the classes to ask whether they equal just anything.
func (b *build) probes(plan url.Values) []string {
	var classes []string
	for _, entry := range plan["comparable"] {
		class, file, _ := strings.Cut(entry, " ")
		if b.rewritten[file] || b.rewritten[path.Base(scriptOf(class))] {
			classes = append(classes, strings.ReplaceAll(class, "/", "."))
		}
	}
	return classes
}
