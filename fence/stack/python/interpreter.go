package python

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// oldestPython is the first that the witness runs on.
const oldestPython = ">=3.8"

// interpreter is one installed Python.
type interpreter struct {
	version, program, prefix string
}

// tools mounts its programs and libraries. The rest of its folder may hold the operator's settings.
func (i interpreter) tools() stack.Tools {
	tools := stack.Tools{Version: "Python " + i.version}
	for _, name := range []string{"bin", "lib", "lib64", "include"} {
		dir := filepath.Join(i.prefix, name)
		if _, err := os.Stat(dir); err == nil && !stack.Within(dir, "/usr") {
			tools.Mounts = append(tools.Mounts, sandbox.Mount{Source: dir, Target: dir})
		}
	}
	return tools
}

// describe asks a Python for the installation behind it, past any shim or virtual environment.
func describe(ctx context.Context, program string) (interpreter, bool) {
	cmd := exec.CommandContext(ctx, program, "-I", "-S", "-c", "import sys; print(sys.version.split()[0], sys.executable, sep='\\n')")
	cmd.Dir = "/"
	output, err := cmd.Output()
	version, executable, _ := strings.Cut(strings.TrimSpace(string(output)), "\n")
	if err != nil {
		return interpreter{}, false
	}
	executable, err = filepath.EvalSymlinks(executable)
	return interpreter{version, executable, filepath.Dir(filepath.Dir(executable))}, err == nil
}

// candidates returns the Python on the PATH, then the others that are installed.
func candidates() []string {
	home, _ := os.UserHomeDir()
	patterns := []string{
		cmp.Or(os.Getenv("PYENV_ROOT"), home+"/.pyenv") + "/versions/3*/bin/python3",
		cmp.Or(os.Getenv("UV_PYTHON_INSTALL_DIR"), home+"/.local/share/uv/python") + "/cpython-3*/bin/python3",
		home + "/.local/share/mise/installs/python/3*/bin/python3", home + "/.asdf/installs/python/3*/bin/python3",
		"/opt/hostedtoolcache/Python/3*/*/bin/python3",
		"/usr/local/bin/python3.[0-9]", "/usr/local/bin/python3.[0-9][0-9]", "/usr/bin/python3.[0-9]", "/usr/bin/python3.[0-9][0-9]",
	}
	var others []string
	for _, pattern := range patterns {
		found, _ := filepath.Glob(pattern)
		others = append(others, found...)
	}
	slices.SortStableFunc(others, func(a, b string) int {
		return slices.Compare(releaseOf(pythonVersion.FindString(b)), releaseOf(pythonVersion.FindString(a)))
	})
	return append([]string{"python3"}, others...)
}

var pythonVersion = regexp.MustCompile(`\b3\.\d+`)

// chooseInterpreter takes the version that the repository pins, and failing that one that its manifest allows.
func (p *project) chooseInterpreter(ctx context.Context) (interpreter, error) {
	m, err := p.manifest(p.dir)
	if err != nil {
		return interpreter{}, err
	}
	pinned, by, err := p.pinnedVersion(ctx)
	if err != nil {
		return interpreter{}, err
	}
	var allowed []interpreter
	var installed []string
	for _, program := range candidates() {
		found, works := describe(ctx, program)
		if !works {
			continue
		}
		installed = append(installed, found.version)
		if !allows(oldestPython, found.version) || !allows(m.python, found.version) {
			continue
		}
		if allowed = append(allowed, found); pinned == "" || allows("=="+pinned+".*", found.version) {
			return found, nil
		}
	}
	switch {
	case ctx.Err() != nil:
		return interpreter{}, context.Cause(ctx)
	case len(allowed) > 0 && m.python != "":
		return allowed[0], nil
	case len(installed) == 0:
		return interpreter{}, fault.New("This repository is in Python, and the host has no working `python3`.").
			Then("Install Python 3.8 or newer, with pip, on the host.")
	case pinned == "":
		pinned, by = cmp.Or(m.python, oldestPython), p.dir
	}
	return interpreter{}, fault.New("`%s` asks for Python %s, and the host has %s.", by, pinned, strings.Join(installed, ", ")).
		Then("Install that version on the host, with pyenv, uv or the system's packages. Fencepost runs 3.8 and newer.")
}

var pinnedLine = regexp.MustCompile(`(?m)^(?:python\s+|c?python-?)?(3\.\d+)`)

func (p *project) pinnedVersion(ctx context.Context) (version, file string, err error) {
	for _, dir := range upwards(p.dir) {
		for _, base := range []string{".python-version", ".tool-versions"} {
			if name := path.Join(dir, base); p.source.Has(name) {
				texts, err := p.source.Read(ctx, name)
				if match := pinnedLine.FindSubmatch(withoutBOM(texts[name])); match != nil {
					return string(match[1]), name, nil
				} else if err != nil {
					return "", "", err
				}
			}
		}
	}
	return "", "", nil
}

var release = regexp.MustCompile(`^\d+(\.\d+)*`)

// releaseOf returns a version's leading numbers; it has at least one.
func releaseOf(version string) (numbers []int) {
	for part := range strings.SplitSeq(release.FindString(version), ".") {
		number, _ := strconv.Atoi(part)
		numbers = append(numbers, number)
	}
	return numbers
}

// allows reports whether a version of Python meets a constraint, in pip's words or Poetry's.
func allows(constraint, version string) bool {
	ranges := versionRanges(constraint)
	return len(ranges) == 0 || slices.ContainsFunc(ranges, func(clauses []string) bool {
		return !slices.ContainsFunc(clauses, func(clause string) bool { return !meets(clause, releaseOf(version)) })
	})
}

func meets(clause string, have []int) bool {
	version := strings.TrimLeft(clause, "<>=!~")
	want := releaseOf(version)
	padded := func(numbers []int) []int { return slices.Concat(numbers, make([]int, max(0, 4-len(numbers)))) }
	order := slices.Compare(padded(have), padded(want))
	startsAs := func(numbers []int) bool {
		return len(numbers) <= 4 && slices.Equal(padded(have)[:len(numbers)], numbers)
	}
	// People who write ==3.11 or <=3.11 mean all of 3.11.
	switch strings.TrimSuffix(clause, version) {
	case ">=":
		return order >= 0
	case ">":
		return order > 0
	case "<":
		return order < 0
	case "<=":
		return order < 0 || startsAs(want)
	case "!=":
		return !startsAs(want)
	case "~=":
		return order >= 0 && startsAs(want[:len(want)-1])
	}
	return startsAs(want)
}
