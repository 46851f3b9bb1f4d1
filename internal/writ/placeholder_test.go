package writ_test

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fencepost/fencepost/internal/writ"
)

func running(script string) string { return least + fmt.Sprintf("invariants: [run: %q]", script) }

func granting(action, key, pattern string) string {
	return head + fmt.Sprintf("grants: [%s: {%s: [%q]}]", action, key, pattern)
}

var awkwardValues = rapid.Custom(func(t *rapid.T) string {
	pieces := rapid.SampledFrom([]string{
		"a", "é", " ", "\t", "'", `"`, `\`, "$X", "$(other)", "`other`", ";", "|", "&", ">", "*", "?", "[a]", "{a,b}", "{v}", ",", "}", "#", "~", "!", "=", "-", "$1",
	})
	return strings.TrimSpace(strings.Join(rapid.SliceOfN(pieces, 1, 5).Draw(t, "pieces"), ""))
}).Filter(func(value string) bool { return value != "" && value[0] != '-' })

func TestAValueIsOneArgumentWhereverItStands(t *testing.T) {
	scripts := map[string]string{
		"show {v}": "%s", `show "{v}"`: "%s", "show '{v}'": "%s", "show --k={v}.py": "--k=%s.py", `show "a {v} 'b'"`: "a %s 'b'",
		`show 'é "{v}" $X'`: `é "%s" $X`, "show {v}/{V}": "%s/%[1]s", "set -- x; f() { show {v}; }; f y # {w}": "%s",
		`: "$(show {v})"`: "%s", "show \\\n {v}": "%s", `show \'{v}`: "'%s", "show $NONE{v}": "%s", `show "$NONE{v}"`: "%s",
	}
	b := newBench(t)
	rapid.Check(t, func(t *rapid.T) {
		script, value := rapid.SampledFrom(slices.Sorted(maps.Keys(scripts))).Draw(t, "script"), awkwardValues.Draw(t, "value")
		command := issue(t, running(script), map[string]string{"v": value}).Invariants[0].Run
		want := [][]string{{"show", fmt.Sprintf(scripts[script], value)}}
		for _, args := range [][]string{command.Args[1:], {"-c", command.Text}} {
			if got := b.run(t, args...); !reflect.DeepEqual(got, want) {
				t.Fatalf("%q ran %q, want %q", args, got, want)
			}
		}
	})
}

func TestAValueIsLiteralInAPattern(t *testing.T) {
	quote := func(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
	rapid.Check(t, func(t *rapid.T) {
		value, other := awkwardValues.Draw(t, "value"), awkwardValues.Draw(t, "other")
		values := map[string]string{"v": value}
		pattern := rapid.SampledFrom([]string{"show {v}", "show '{v}'", `show "{v}"`, "show {zz,{v}}"}).Draw(t, "command")
		grants := issue(t, granting("shell", "commands", pattern), values).Grants
		if grants.PermitsShell("show "+quote(value)) != nil || other != value && grants.PermitsShell("show "+quote(other)) == nil {
			t.Fatalf("%v is wrong about %q or %q", grants, value, other)
		}
		if strings.Contains(value, `\`) {
			return // no path in a pattern may hold one
		}
		pattern = rapid.SampledFrom([]string{"src/{v}/**", "src/{zz,{v}}/*.go", "src/{v}"}).Draw(t, "path")
		grants = issue(t, granting("edit", "paths", pattern), values).Grants
		if !grants.Covers(writ.Edit, "src/"+value+"/f.go") || other != value && grants.Covers(writ.Edit, "src/"+other+"/f.go") {
			t.Fatalf("%v is wrong about %q or %q", grants, value, other)
		}
	})
}

func TestValuesThatAreRefused(t *testing.T) {
	for _, c := range [][3]string{
		{running("a {v}"), "--co", "option"},
		{running(`a "{v}"`), "-x", "option"},
		{running(`a ''"{v}"b`), "-x", "option"},
		{running("a $X{v}"), "-x", "option"},
		{running("a {,b}{v}"), "-x", "option"},
		{running("a {b,{v}}"), "-x", "option"},
		{running("OPTIONS={v} a"), "-x", "option"},
		{running("a {v}"), "a\nb", "several lines"},
		{running("a {v}"), "a\x00", "control character"},
		{running("a {v}"), strings.Repeat("a", 17<<10), "too long"},
		{granting("shell", "commands", "a {v}"), "-x", "option"},
		{granting("shell", "commands", "a src/{v}"), "../b", "`..`"},
		{granting("edit", "paths", "src/{v}/**"), "a/../..", "`..`"},
		{granting("edit", "paths", "{v}/**"), ".", "not a path below"},
		{granting("edit", "paths", "{v}/**"), "./", "not a path below"},
		{granting("edit", "paths", "{v}"), "/etc", "not a path below"},
	} {
		_, err := parse(t, c[0]).Issue(map[string]string{"v": c[1]})
		wantFault(t, err, "`{v}`", c[2])
	}
	for _, script := range []string{"a --n={v}", `a "n={v}"`, "a n='{v}'"} {
		issue(t, running(script), map[string]string{"v": "-1"})
	}
}

func TestAPlaceholderCannotStandWhereItWouldBeCode(t *testing.T) {
	for _, script := range []string{
		"{v}", "./{v}.sh", "exec {v}", "eval a {v}", `bash -c "a {v}"`, "timeout 5 /bin/sh -ec 'a {v}'", "a > {v}", "a <<E\n{v}\nE", "a `b {v}`",
		"a $(( $(b {v}) ))", "[[ {v} -eq 1 ]]", "a ${X:-{v}}", "printf -v {v} a", "X={v}; a $X", "a $'{v}'", "a --{v}", "command eval {v}",
		"python3 -c 'import {v}'", `node -e "f('{v}')"`,
	} {
		_, err := writ.Parse("w.yaml", []byte(running(script)))
		wantFault(t, err, "w.yaml:4:19", "`{v}` where its value would")
	}
	for _, script := range []string{`sh -c 'a "$1"' sh {v}`, "python -m pytest -c {v}", "grep -c {v}"} {
		parse(t, running(script))
	}
}

func TestOtherBracesAreNoPlaceholders(t *testing.T) {
	const script = `a ${x} {a,b} {} {1..3} \{x} '{{.Dir}}{{end}}' '{ print }' 'a{2}' # {x}`
	file := parse(t, running(script)+"\nsatisfaction: {untouched: ['*.{js,ts}', '[{]x}']}")
	if w, err := file.Issue(nil); err != nil || len(file.Warnings()) > 0 || w.Invariants[0].Run.Args[3] != script {
		t.Errorf("got %v, %v, %v", file.Placeholders(), file.Warnings(), err)
	}
	w := issue(t, "writ: w\ngrants: []\nmandate: '{a} \\{id} {Big-B} \\{id} {a}'", map[string]string{"A": "{big_b}", "big b": "-x\r\ny"})
	if want := "{big_b} {id} -x\ny {id} {big_b}"; w.Mandate != want {
		t.Errorf("the mandate is %q, want %q", w.Mandate, want)
	}
}

func TestAllMissingValuesAreNamed(t *testing.T) {
	file := parse(t, running("x {c} {a} {b}"))
	_, err := file.Issue(map[string]string{"a": " ", "b": "1"})
	wantFault(t, err, "`{a}`, `{c}`.", "--set a=")
	_, err = file.Issue(map[string]string{"a": "1", "A": "2", "b": "1", "c": "1"})
	wantFault(t, err, "two different values")
}
