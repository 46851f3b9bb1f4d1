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
