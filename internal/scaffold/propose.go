package scaffold

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"
)

// Proposal is a lint or format command that a repository seems to use. Both
// its texts are of this package's own words: none comes from the repository.
type Proposal struct {
	Command string `json:"command"`
	// Off says why the command may not run in the sandbox, and so is commented out.
	Off string `json:"off,omitempty"`
}

// tree is a working tree. A file that cannot be read proposes nothing.
type tree struct{ fs.FS }

// text returns the content of the first of the files that is there.
func (t tree) text(names ...string) string {
	for _, name := range names {
		if data, err := fs.ReadFile(t, name); err == nil {
			return strings.TrimPrefix(string(data), "\ufeff")
		}
	}
	return ""
}

func (t tree) has(patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		found, _ := fs.Glob(t, pattern)
		return len(found) > 0
	})
}

// checkNames are the usual names of a target or a script that checks, and changes nothing.
var checkNames = []string{
	"lint", "vet", "typecheck", "type-check", "check-types", "check:types", "check:type", "check:lint",
	"format:check", "format-check", "check-format", "check:format", "fmt:check", "fmt-check", "fmtcheck", "check-fmt", "prettier:check",
}

func propose(t tree) []Proposal {
	return slices.Concat(forGo(t), forPython(t), forJavaScript(t), forRust(t), forJava(t), forMake(t))
}

func forGo(t tree) (found []Proposal) {
	if !t.has("go.mod") {
		return nil
	}
	// gofmt exits with 0 whatever it finds, and by itself would also walk into vendor and testdata.
	found = []Proposal{
		{Command: `unformatted=$(gofmt -l $(go list -f '{{.Dir}}/*.go' ./...)); echo "$unformatted"; test -z "$unformatted"`},
		{Command: "go vet ./..."},
	}
	if t.has(".golangci.*") {
		found = append(found, Proposal{"golangci-lint run", "golangci-lint is no part of Go's toolchain; the operator must install it for the sandbox"})
	}
	return found
}

func forRust(t tree) []Proposal {
	if !t.has("Cargo.toml") {
		return nil
	}
	return []Proposal{
		{"cargo fmt --all --check", "the operator's Rust toolchain may lack the rustfmt component"},
		{"cargo clippy --all-targets -- -D warnings", "the operator's Rust toolchain may lack the clippy component"},
	}
}

func forJava(t tree) (found []Proposal) {
	const why = "the sandbox is offline, and the build may have to download this plugin's tools"
	pom, gradle := t.text("pom.xml"), t.text("build.gradle.kts", "build.gradle")
	for _, plugin := range []struct{ build, name, command string }{
		{pom, "spotless-maven-plugin", "mvn --offline spotless:check"},
		{pom, "maven-checkstyle-plugin", "mvn --offline checkstyle:check"},
		{pom, "maven-pmd-plugin", "mvn --offline pmd:check"},
		{gradle, "spotless", "gradle --offline spotlessCheck"},
		{gradle, "checkstyle", "gradle --offline checkstyleMain"},
	} {
		if strings.Contains(plugin.build, plugin.name) {
			found = append(found, Proposal{plugin.command, why})
		}
	}
	return found
}

var makeRule = regexp.MustCompile(`(?m)^(\w[\w -]*):(?:[^=]|$)`)

func forMake(t tree) (found []Proposal) {
	var targets []string
	for _, rule := range makeRule.FindAllStringSubmatch(t.text("GNUmakefile", "makefile", "Makefile"), -1) {
		targets = append(targets, strings.Fields(rule[1])...)
	}
	for _, name := range checkNames {
		if slices.Contains(targets, name) {
			found = append(found, Proposal{"make " + name, "its recipe may need the network, or a tool that the sandbox lacks"})
		}
	}
	return found
}
