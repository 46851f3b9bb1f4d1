package pin

import (
	"flag"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fencepost/fencepost/app/gh"
)

var acme = pinner{repo: &gh.Repo{Place: gh.Place{Owner: "acme", Name: "calc"}}, details: gh.Details{HTMLURL: "https://github.invalid/acme/calc"}}

func TestWaysToNameAPullRequest(t *testing.T) {
	for value, want := range map[string]int{
		"#12": 12, "PR #12": 12, "Acme/Calc#12": 12, "https://github.invalid/acme/calc/pull/12/files": 12,
		"12": 0, "#0": 0, "#12a": 0, "#99999999999999999999": 0, "other/calc#12": 0, "https://github.invalid/acme/calculus/pull/12": 0,
	} {
		if got := acme.pullIn(value); got != want {
			t.Errorf("%s: got %d, want %d", value, got, want)
		}
	}
}

func TestBranchNamesAreGits(t *testing.T) {
	if got := acme.branchIn("https://github.invalid/acme/calc/tree/tests/%231"); got != "tests/#1" {
		t.Errorf("a link gave %q", got)
	}
	pieces := append(strings.Fields(`a b é # % ( ] - / . .lock @ { ~ ^ : ? * [ \`), "a", "b", " ")
	rapid.Check(t, func(rt *rapid.T) {
		name := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 4).Draw(rt, "pieces"), "")
		legal := exec.CommandContext(t.Context(), "git", "check-ref-format", "refs/heads/"+name).Run() == nil
		if got := acme.branchIn(name); (got == name) != legal {
			rt.Fatalf("%q gave %q; git says legal: %v", name, got, legal)
		}
	})
}

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line can still choose another
	m.Run()
}
