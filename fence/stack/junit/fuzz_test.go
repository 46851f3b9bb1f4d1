package junit

import (
	"strings"
	"testing"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/testbed"
)

func FuzzReport(f *testing.F) {
	for _, seed := range testbed.Mutations(
		`<skipped message="why"/><system-out><![CDATA[ok]]></system-out></testcase><testcase classname="c" name="b" status="notrun">`,
		`<flakyFailure/><testcase name="inner" result="passed"/><properties><property name="x"/></properties>&#1;`+"\x1b\xff",
	) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_ = (&reader{room: MaxBytes}).parse(strings.NewReader(text))

		// Whatever follows a failure, it stands, or the report is refused.
		r := &reader{room: MaxBytes}
		if r.parse(strings.NewReader(`<testsuite><testcase name="kq7"><failure/>`+text+`</testcase></testsuite>`)) != nil {
			return
		}
		for _, c := range r.cases {
			if c.Title == "kq7" && c.Status == stack.Failed {
				return
			}
		}
		t.Errorf("the failure is lost in %+v", r.cases)
	})
}
