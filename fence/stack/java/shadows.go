package java

import (
	"bytes"
	"context"
	"fmt"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
)

// The names by which tests call on a library's assertions.
var (
	assertionClasses = []string{"Assert", "Assertions", "MatcherAssert", "Mockito"}
	assertions       = strings.Fields(`assertAll assertArrayEquals assertDoesNotThrow assertEquals assertEqualsNoOrder assertFalse
		assertInstanceOf assertIterableEquals assertLinesMatch assertNotEquals assertNotNull assertNotSame assertNull assertSame
		assertThat assertThatCode assertThatExceptionOfType assertThatThrownBy assertThrows assertThrowsExactly assertTimeout
		assertTimeoutPreemptively assertTrue assertWithMessage expectThrows fail verify verifyNoInteractions verifyNoMoreInteractions`)
)

// impostor words how the delivered classes stand in for what the tests rely on, or returns "".
// What the frozen tree did already is the project's own way.
func (b *build) impostor(ctx context.Context, plan url.Values) (string, error) {
	if len(b.tree.Changed) == 0 {
		return "", nil
	}
	var found []string
	for _, check := range []struct {
		setting string
		words   func(context.Context, []string) (string, error)
	}{{"shadow", b.shadow}, {"namesake", b.namesake}, {"assertion", b.divertedAssertion}, {"service", b.generatedService}} {
		for _, entry := range plan[check.setting] {
			// The padding spares each check from counting its fields.
			phrase, err := check.words(ctx, append(strings.Split(strings.ReplaceAll(entry, "/", "."), " "), "", "", ""))
			if err != nil {
				return "", err
			}
			if phrase != "" && !slices.Contains(found, phrase) {
				found = append(found, phrase)
			}
		}
	}
	return strings.Join(found[:min(len(found), 5)], "; "), nil
}

// shadow judges a class that hides another of its name on the class path.
func (b *build) shadow(ctx context.Context, fields []string) (string, error) {
	class, file := fields[0], fields[1]
	isNew, err := b.isNew(ctx, class, file)
	if isNew || isTestLibrary(class) && len(b.project.sourcesOf(class)) == 0 {
		return fmt.Sprintf("the delivery's class %s shadows a library's", class), err
	}
	return "", err
}

// namesake judges a class in a test's own package, which wins over one that the test imports with its
// package. The other has every method that the test calls, and they are static, so it is the one meant.
func (b *build) namesake(ctx context.Context, fields []string) (string, error) {
	class, file, test, other := fields[0], fields[1], b.project.suite.fileOf(fields[2]), fields[3]
	imported := strings.TrimSuffix(other, lastName(other)) + "*"
	if test == nil || imported != "java.lang.*" && !slices.Contains(test.Imports, imported) || slices.Contains(test.Imports, class) {
		return "", nil
	}
	if isNew, err := b.isNew(ctx, class, file); !isNew {
		return "", err
	}
	return fmt.Sprintf("the delivery's class %s takes the place of %s in the tests", class, other), nil
}

func (b *build) divertedAssertion(ctx context.Context, fields []string) (string, error) {
	class, method, test := fields[0], fields[1], b.project.suite.fileOf(fields[2])
	if test == nil || slices.Contains(test.OwnAssertions, method) {
		return "", nil
	}
	if had, err := b.project.anyHolds(ctx, b.project.sourcesOf(class), " "+method+"("); had || err != nil {
		return "", err
	}
	return fmt.Sprintf("the tests' calls of %s go to the delivery's class %s, not to their library", method, class), nil
}

// generatedService judges a service file among the compiled classes, which an annotation can have written.
func (b *build) generatedService(ctx context.Context, fields []string) (string, error) {
	service, p := fields[0], b.project
	if !isAutoLoaded(service) || len(p.source.Files(func(name string) bool { return path.Base(name) == service })) > 0 {
		return "", nil
	}
	if had, err := p.anyHolds(ctx, p.scripts(), service, path.Ext(service)+".class", "("+lastName(service)+".class"); had || err != nil {
		return "", err
	}
	return "the delivery has the compiler or the test runner load its own " + service, nil
}

// isNew reports whether a class, compiled from a file of some name, is one that the delivery adds.
func (b *build) isNew(ctx context.Context, class, file string) (bool, error) {
	top, _, _ := strings.Cut(lastName(class), "$")
	scripts := slices.DeleteFunc(slices.Clone(b.tree.Changed), func(name string) bool { return path.Base(name) != file && path.Base(name) != top+".java" })
	texts, err := b.project.source.Read(ctx, scripts...)
	declaration := regexp.MustCompile(`\b(class|interface|enum|record)\s+` + regexp.QuoteMeta(top) + `\b`)
	isKept := func(name string) bool { return declaration.Match(texts[name]) }
	isScript := func(name string) bool { return b.project.Classify(name) == stack.AScript }
	return err == nil && len(scripts) > 0 && !slices.ContainsFunc(scripts, isKept) && !slices.ContainsFunc(b.project.sourcesOf(class), isScript), err
}

// anyHolds reports whether one of the frozen tree's files holds one of phrases.
func (p *project) anyHolds(ctx context.Context, names []string, phrases ...string) (bool, error) {
	texts, err := p.source.Read(ctx, names...)
	for _, text := range texts {
		if slices.ContainsFunc(phrases, func(phrase string) bool { return bytes.Contains(text, []byte(phrase)) }) {
			return true, err
		}
	}
	return false, err
}

// scriptOf returns a/B.java for a.B$C.
func scriptOf(class string) string {
	top, _, _ := strings.Cut(class, "$")
	return strings.ReplaceAll(top, ".", "/") + ".java"
}

// sourcesOf returns the frozen tree's files for a class.
func (p *project) sourcesOf(class string) []string {
	return p.source.Files(func(name string) bool { return strings.HasSuffix(name, "/"+scriptOf(class)) })
}

func (p *project) scripts() []string {
	return p.source.Files(func(name string) bool { return p.Classify(name) == stack.AScript })
}
