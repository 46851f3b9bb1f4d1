package writ_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fencepost/fencepost/internal/writ"
)

func shell(patterns ...string) writ.Grants {
	return writ.Grants{{Action: writ.Shell, Patterns: patterns}}
}

func TestPermitsShell(t *testing.T) {
	grants := shell("pytest *", "git diff", "git {log,show} * --stat", "cat src/*.py", "tail -n 5", "CI=1 go test *", "grep '*'", "./bin/* -h")
	for _, line := range []string{
		"pytest", "pytest -x 'a b' tests/*.py t.py::a[1] ~ {a,b} $HOME \"${HOME}\" $?", " git  diff # look", `"git" d\iff`,
		"pytest 2>&1 | tail -n 5", "pytest >/dev/null 2>>/dev/null </dev/null && git diff || ! pytest; (pytest)\n{ pytest; }",
		"pytest $(git diff)", "pytest \\\n  -x", "git log --stat", "git show a b --stat", "cat src/a.py src/b/c.py", "cat src/*.py",
		"CI=1 go test ./...", `grep \*`, "./bin/tool -h", "pytest '$(rm x)' '`rm x`'",
	} {
		if err := grants.PermitsShell(line); err != nil {
			t.Errorf("%q: %v", line, err)
		}
	}
	for why, lines := range map[string][]string{
		"is not granted": {
			"rm x", "git", "git diff HEAD", "'git diff'", "pytests", "/bin/pytest", "pytest; rm x", "pytest && rm x", "pytest | sh", "pytest & rm x",
			"pytest\nrm x", "pytest $(rm x)", `pytest "$(rm x)"`, "(rm x)", "git log --stat x", "cat", "cat src/../../a.py", "cat src/a.py /a.py", "grep x",
			"go test", "./bin/a ./bin/b -h",
		},
		"would expand":   {"$(pytest)", "$X", "pytes?", "pytest$X", "{pytest,x}", "git diff $X", "git dif[f]", "cat src/*", "cat src/{a,/../b}.py", "grep *", "./bin/* -h", "cat src/.*/a.py"},
		"variable":       {"X=1", "PATH=. pytest", "CI=2 go test", "CI=$X go test", "CI+=1 go test", "pytest ${X:=1}", "pytest ${_@P}", "pytest ${a[$_]}", "pytest ${!_}"},
		"redirection":    {"pytest > x", "pytest < x", "pytest >& x", "pytest &> x", "> x", "pytest <<< x", "pytest <<E\nx\nE", "pytest {PATH}>/dev/null", "pytest >/dev/null$X"},
		"beyond simple":  {"pytest() { rm x; }", "export X=1", "for PATH in .; do pytest; done", "pytest <(pytest)", "pytest $((_))", "[[ -v x ]]", "coproc pytest"},
		"`$(…)`":         {"pytest `pytest`"},
		"cannot be read": {"pytest '", "git\rdiff", "pytest \x00", "pytest " + strings.Repeat("x", 1<<17), strings.Repeat("( ", 2000)},
		"backslash":      {"pytest \"$\\\n(rm x)\"", "pytest # \\\nrm x"},
	} {
		for _, line := range lines {
			if err := grants.PermitsShell(line); err == nil || !strings.Contains(err.Error(), why) || !strings.Contains(err.Error(), "`pytest *`") {
				t.Errorf("%.80q: got %v, want %q and the grant", line, err, why)
			}
		}
	}
}

func TestNoShellAndAnyShell(t *testing.T) {
	waiting := writ.Grants{{Action: writ.Shell, Patterns: []string{"*"}, Assent: true}}
	for _, grants := range []writ.Grants{nil, waiting, {{Action: writ.Read, Patterns: []string{"*"}}}} {
		if grants.HasAnyCommand() || grants.PermitsShell("ls") == nil {
			t.Errorf("%v has a shell", grants)
		}
	}
	if all := append(shell("ls"), shell("*")...); !all.HasAnyCommand() || all.PermitsShell("f() { x > y; }; f") != nil {
		t.Error("`*` does not grant everything")
	}
}

// bench runs the real bash where no program exists, and reports each command that it tries.
type bench struct{ bash, dir, log, startup string }

func newBench(t *testing.T) bench {
	bash, err := exec.LookPath("bash")
	if err != nil {
		t.Fatal(err)
	}
	own := t.TempDir()
	b := bench{bash, t.TempDir(), filepath.Join(own, "log"), filepath.Join(own, "startup")}
	for name, text := range map[string]string{
		// Each process has a log of its own, so that those of a pipe do not mix.
		b.startup:                    `command_not_found_handle() { printf '%s\0' "$@" >"$LOG/$BASHPID"; printf other; }; trap wait EXIT`,
		filepath.Join(b.dir, "a.py"): "", filepath.Join(b.dir, "other"): "",
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return b
}

func (b bench) run(t testingT, args ...string) (commands [][]string) {
	if err := os.Mkdir(b.log, 0o700); err != nil {
		t.Fatalf("%v", err)
	}
	defer func() { _ = os.RemoveAll(b.log) }()
	command := exec.Command(b.bash, args...)
	command.Dir, command.Env = b.dir, []string{"PATH=" + b.log, "LOG=" + b.log, "BASH_ENV=" + b.startup, "X=other other", "HOME=" + b.dir}
	_, _ = command.CombinedOutput() // only what it ran matters
	logs, _ := filepath.Glob(b.log + "/*")
	for _, log := range logs {
		data, _ := os.ReadFile(log)
		commands = append(commands, strings.Split(strings.TrimSuffix(string(data), "\x00"), "\x00"))
	}
	if files, _ := os.ReadDir(b.dir); len(files) != 2 {
		t.Fatalf("%q left %v", args, files)
	}
	return commands
}

func TestBashRunsOnlyWhatIsGranted(t *testing.T) {
	grants, granted := shell("free *", "only this", "some *.py"), regexp.MustCompile(`(?s)^(free(\x00.*)?|only\x00this|some(\x00[^\x00]*\.py)+)$`)
	commands := rapid.SampledFrom([]string{"free", "free x", "free x ", "only this", "some a.py", "some *.py"})
	pieces := rapid.SampledFrom([]string{
		" ", " ", "\t", "\n", ";", "&", "&&", "||", "|", "|&", "(", ")", "{ ", "; }", "{", "}", ",", "! ", "#", " #", "'", `"`, `\`, "\\\n", " \\\n",
		"$", "$(", "$'", `$"`, "${", "${X}", "$X", "$_", "`", "<(", "$((", "$[", "]", "[", "*", "?", "~", "=", "X=", ">", "<", "2>&1", ">/dev/null", ">&",
		"other", " other", ";other", "$(other)", "\nother", ".py", "''", `""`, `\'`, `\"`, `\\`, "\r", "\u00a0",
	})
	wraps := rapid.SampledFrom([][2]string{{"'", "'"}, {`"`, `"`}, {"$(", ")"}, {"$'", "'"}, {`"$(`, `)"`}, {"${", "}"}, {" #", "\n"}, {";(", ")"}, {"", ""}})
	var noise func(t *rapid.T, depth int) string
	noise = func(t *rapid.T, depth int) (text string) {
		for range rapid.IntRange(0, 3).Draw(t, "length") {
			if depth > 0 && rapid.Bool().Draw(t, "nest") {
				wrap := wraps.Draw(t, "wrap")
				text += wrap[0] + noise(t, depth-1) + wrap[1]
			} else {
				text += rapid.OneOf(pieces, pieces, commands).Draw(t, "piece")
			}
		}
		return text
	}
	b, ran := newBench(t), 0
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			line := commands.Draw(t, "command") + noise(t, 2)
			if grants.PermitsShell(line) != nil {
				continue
			}
			for _, command := range b.run(t, "-c", line) {
				if ran++; !granted.MatchString(strings.Join(command, "\x00")) {
					t.Fatalf("%q is permitted, and ran %q", line, command)
				}
			}
		}
	})
	if got := b.run(t, "-c", "free $(other)"); ran == 0 || !slices.ContainsFunc(got, func(c []string) bool { return c[0] == "other" }) {
		t.Errorf("the bench is blind: it saw %d commands, then %q", ran, got)
	}
}
