package templates_test

import (
	"strings"
	"testing"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/templates"
)

func TestAFailuresLineGivesItsCauseAndNotItsPlace(t *testing.T) {
	for output, want := range map[string]string{
		"tests/test_calc.py:13: in test_twice\n    assert add(a, a) == want\nE   assert 4 == 5\nE    +  where 4 = add(2, 2)\n":               "assert 4 == 5",
		"ImportError while importing test module '/checkout/t.py'.\nTraceback:\nt.py:1: in <module>\nE   ImportError: cannot import 'sub'\n": "ImportError: cannot import 'sub'",
		"file:///checkout/sub.test.js:3\nimport {sub} from '../calc.js'\n        ^^^\nSyntaxError: no export named 'sub'\n":                  "SyntaxError: no export named 'sub'",
		"=== RUN   TestAdd\n    add_test.go:7: 2 + 3 gave 6\nError: a later line\n":                                                          "add_test.go:7: 2 + 3 gave 6",
		"add.c:7\n": "add.c:7",
	} {
		rec := record.New("job")
		rec.Ending = &record.Ending{Outcome: record.Drafted, Draft: &record.Draft{Failing: []fence.Failure{{Unit: ".", Test: "sum", Why: fence.DidNotBuild, Output: output}}}}
		if text := templates.PlainDraftText(rec); !strings.Contains(text, "did not build: "+want+"\n") {
			t.Errorf("want %q in:\n%s", want, text)
		}
	}
}

func TestFeedbackOnAPanicHasOnlyTheRepositorysFrames(t *testing.T) {
	const cause, frame = "panic: assignment to entry in nil map\n\ngoroutine 7 [running]:\n", "a.f(...)\n\t/checkout/a.go:3\n"
	output := cause + "testing.tRunner.func1()\n\t/go/src/testing/testing.go:1977 +0x349\npanic({0x55a8c0?, 0x6cae70?})\n\truntime/panic.go:860 +0x13a\n" +
		frame + "created by testing.(*T).Run in goroutine 6\n\t/go/src/testing/testing.go:2101 +0x4c5"
	verdict := fence.Verdict{Outcome: fence.Failed}
	verdict.Suite.Failures = []fence.Failure{{Test: "TestA", Output: output}}
	if text := templates.Feedback(verdict); !strings.Contains(text, cause+frame+"```") {
		t.Errorf("got:\n%s", text)
	}
}
