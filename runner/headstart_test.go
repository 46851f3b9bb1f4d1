package runner_test

import (
	"strings"
	"testing"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/local"
	"github.com/fencepost/fencepost/internal/standin/model"
	"github.com/fencepost/fencepost/internal/testbed"
)

func trialOf(t *testing.T, holder config.Holder, history ...testbed.Files) *trial {
	t.Parallel()
	repo := testbed.NewRepo(t)
	for _, files := range history {
		repo.Commit(files)
	}
	return trialOn(t, holder, local.Request{Repo: repo.Dir, Base: "HEAD"})
}

func TestAWriterStartsOnTheFirstFailuresAndTheVerdictIsStillWhole(t *testing.T) {
	const tampers = `package calc; import "os"; func Add(a, b int) int { if a == 99 { os.WriteFile("slow_test.go", nil, 0o644) }; return 7 }`
	tr := trialOf(t, script(`case $FENCEPOST_ROUND in
		1) sed -i 's/-1/a * b/' add.go;;
		2) cat >> heard2.txt; sed -i 's/a [*] b/a - b/' add.go;;
		3) cat >> heard3.txt; echo '`+tampers+`' > add.go;;
		4) sed -i 's/7/a + b/' add.go;;
	esac`), calculator, testbed.Files{"slow/slow_test.go": `package slow

import ("testing"; "time"; "example.com/calc")

func TestSlowly(*testing.T) { time.Sleep(time.Second); calc.Add(99, 0) }
`, "other/other_test.go": `package other

import ("testing"; "example.com/calc")

func TestOther(t *testing.T) { if calc.Add(4, 5) == 20 { t.Error("it multiplies") } }
`})
	// The third round's first failure is an honest one, and only the slow test shows what else it does.
	rec := tr.run(t.Context(), t, fence.Failed, fence.Failed, fence.BrokenFence, fence.BrokenFence)

	const early = "still at the rest"
	if heard := rec.Rounds[1].Patch; !strings.Contains(heard, "it multiplies") || strings.Contains(heard, early) {
		t.Errorf("after a round that broke another test, the turn that counts began on:\n%s", heard)
	}
	if heard := rec.Rounds[2].Patch; !strings.Contains(heard, "2 + 3 gave -1") || !strings.Contains(heard, early) {
		t.Errorf("after a round that broke none, it began on:\n%s", heard)
	}
}

func TestAHeadStartThatTheVerdictDoesNotBearOutIsTakenBack(t *testing.T) {
	reviewer := playing(t, model.Reviews(model.Review("Say what it does.", model.Finding{File: "calc.py", Line: 1, Severity: "correction", Claim: "No docstring.", Consequence: "Readers must guess."}), model.Review("Fine now.")))
	tr := trialOf(t, script(`case $FENCEPOST_ROUND$(cat) in
		1*) echo 'def add(a, b): return a + b' > calc.py;;
		*'No docstring.'*) test ! -e stray && sed -i '1i """Adds."""' calc.py;;
		*) echo 'def add(a, b): return 0' > calc.py; touch stray;;
	esac`), testbed.Files{"calc.py": "def add(a, b): return -1\n", "test_calc.py": `import time, unittest, calc

terms = []

class InOrder(unittest.TestCase):
    def test_1_takes_its_time(self):
        time.sleep(1)
        terms.extend([2, 3])

    def test_2_fails_when_alone(self):
        self.assertEqual(calc.add(*terms), 5)

    def test_3(self):
        self.assertIsInstance(calc.add(1, 1), int)
`})
	tr.operator.Holders["second"], tr.operator.Reviewer = reviewer.Holder(model.Messages), "second"
	rec := tr.run(t.Context(), t, fence.Done, fence.Done, fence.Done)
	if patch := rec.Rounds[1].Patch; !strings.Contains(patch, "Adds.") || strings.Contains(patch, "stray") {
		t.Errorf("the delivery is:\n%s", patch)
	}
}
