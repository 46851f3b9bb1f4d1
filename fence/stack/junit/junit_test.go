package junit_test

import (
	"encoding/xml"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/junit"
	"github.com/fencepost/fencepost/internal/testbed"
)

func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}

func parse(t rapid.TB, report string) ([]junit.Case, error) {
	dir, err := os.MkdirTemp("", "junit-")
	if err == nil {
		defer func() { _ = os.RemoveAll(dir) }()
		err = os.WriteFile(filepath.Join(dir, "report.xml"), []byte(report), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return junit.Read(dir, "report.xml")
}

func summary(cases []junit.Case) string {
	var lines []string
	for _, c := range cases {
		line := fmt.Sprintf("%s %s %s", c.Status, c.Name, strings.Join(strings.Fields(c.Output), " "))
		if c.Disabled {
			line = "declared " + line
		}
		lines = append(lines, strings.TrimSpace(line))
	}
	return strings.Join(lines, "; ")
}

func TestDialects(t *testing.T) {
	for name, c := range map[string]struct{ report, want string }{
		"Surefire and Gradle": {`<?xml version="1.0" encoding="UTF-8"?>
			<testsuite name="a.AddTest"><properties><property name="error" value="x"/></properties>
			<testcase name="sums" classname="a.AddTest"><flakyFailure message="once"><stackTrace>at a</stackTrace></flakyFailure></testcase>
			<testcase name="throws()" classname="a.AddTest"><error message="null" type="NPE"><![CDATA[at <init>]]></error></testcase>
			<testcase name="" classname="a.OffTest"><skipped message="off"/></testcase>
			<system-out><![CDATA[<testcase name="printed"/>]]></system-out></testsuite>`,
			"passed a.AddTest.sums; failed a.AddTest.throws() null at <init>; skipped a.OffTest off"},
		"pytest": {`<testsuites><testsuite name="pytest"><testcase classname="test_a" name="test_ok[1-2]" />
			<testcase classname="" name="test_b"><error message="collection failure">E &gt; 1</error></testcase>
			<testcase classname="test_a" name="test_x"><skipped type="pytest.xfail" message="" /></testcase></testsuite></testsuites>`,
			"passed test_a.test_ok[1-2]; failed pytest.test_b collection failure E > 1; skipped test_a.test_x"},
		"RSpec": {`<testsuite name="rspec"><testcase classname="spec.a_spec" name="Add sums"></testcase>
			<testcase classname="spec.a_spec" name="Add
			fails"><failure message="expected: 2">got &apos;1&apos;</failure></testcase></testsuite>`,
			"passed spec.a_spec.Add sums; failed spec.a_spec.Add fails expected: 2 got '1'"},
		"PHPUnit": {`<testsuites><testsuite name="AddTest"><testsuite name="AddTest::testSums">
			<testcase name="testSums with data set #0" class="AddTest"/></testsuite>
			<testcase name="testWaits" class="AddTest" classname="AddTest"><skipped/></testcase></testsuite></testsuites>`,
			"passed AddTest.testSums with data set #0; skipped AddTest.testWaits"},
		"CTest": {`<testsuite name="(empty)"><testcase name="ok" classname="ok" status="run"><system-out>fine</system-out></testcase>
			<testcase name="bad" classname="bad" status="fail"><failure message=""/><system-out>no</system-out></testcase>
			<testcase name="unbuilt" classname="unbuilt" status="notrun"><skipped message="Unable to find executable"/></testcase>
			<testcase name="skip" classname="skip" status="notrun"><skipped message="SKIP_RETURN_CODE=77"/></testcase>
			<testcase name="off" classname="off" status="disabled"/></testsuite>`,
			"passed ok; failed bad no; failed unbuilt Unable to find executable; skipped skip SKIP_RETURN_CODE=77; declared skipped off"},
		"GoogleTest": {`<testsuites><testsuite name="Add"><testcase name="Sums" status="run" result="completed" classname="Add"/>
			<testcase name="DISABLED_Big" status="notrun" result="suppressed" classname="Add"/>
			<testcase name="Slow" status="run" result="skipped" classname="Add"/></testsuite></testsuites>`,
			"passed Add.Sums; declared skipped Add.DISABLED_Big; skipped Add.Slow"},
		"a failure outside any test": {`<testsuite name="s"><error message="set-up"/><testcase name="t"><failure/><skipped/></testcase></testsuite>`,
			"failed s set-up; failed s.t"},
		"output that XML forbids":       {"<testsuite><testcase name='t'><failure message='&#27;[1m&#x1B;&#10;&#65;'>&amp;\xff\uffff</failure></testcase></testsuite>", "failed t [1m A &\ufffd"},
		"UTF-16":                        {"\xff\xfe" + strings.Join(strings.Split("<?xml version='1.0' encoding='utf-16'?><testsuite><testcase name='t'/></testsuite>", ""), "\x00") + "\x00", "passed t"},
		"a byte order mark and colours": {"\ufeff<testsuite>\r\n<testcase name='t'><failure>\x1b[31mred</failure></testcase></testsuite>", "failed t [31mred"},
		"Latin-1":                       {"<?xml version='1.0' encoding='ISO-8859-1'?><testsuite><testcase name='caf\xe9'/></testsuite>", "passed café"},
	} {
		cases, err := parse(t, c.report)
		if got := summary(cases); err != nil || got != c.want {
			t.Errorf("%s: %v\n got %s\nwant %s", name, err, got, c.want)
		}
	}
}

func TestWhatIsNoReport(t *testing.T) {
	for want, report := range map[string]string{
		"no XML":         "all tests passed",
		"starts with":    "<project/>",
		"nests over":     strings.Repeat("<testsuite>", junit.MaxDepth+1),
		"inside another": "<testsuite><testcase><testcase/></testcase></testsuite>",
		"entity":         `<!DOCTYPE a [<!ENTITY e "text">]><testsuite>&e;</testsuite>`,
	} {
		if _, err := parse(t, report); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

// written draws a report, and the statuses that it holds.
func written(t *rapid.T) (string, []stack.Status) {
	var report strings.Builder
	var statuses []stack.Status
	text := func() string {
		var escaped strings.Builder
		_ = xml.EscapeText(&escaped, []byte(rapid.OneOf(rapid.String(), rapid.Just("<testcase/><failure/>")).Draw(t, "text")))
		return escaped.String()
	}
	depth := rapid.IntRange(1, 4).Draw(t, "depth")
	report.WriteString(strings.Repeat(`<testsuite name="`+text()+`">`, depth))
	for range rapid.IntRange(0, 6).Draw(t, "cases") {
		children := rapid.SliceOfN(rapid.SampledFrom([]string{"failure", "error", "skipped", "system-out", "properties"}), 0, 3).Draw(t, "children")
		fmt.Fprintf(&report, `<testcase name="%s" classname="%s">`, text(), text())
		for _, child := range children {
			fmt.Fprintf(&report, `<%s message="%s">%s</%[1]s>`, child, text(), text())
		}
		report.WriteString("</testcase>")
		switch {
		case slices.Contains(children, "failure") || slices.Contains(children, "error"):
			statuses = append(statuses, stack.Failed)
		case slices.Contains(children, "skipped"):
			statuses = append(statuses, stack.Skipped)
		default:
			statuses = append(statuses, stack.Passed)
		}
	}
	return report.String() + strings.Repeat("</testsuite>", depth), statuses
}

func TestEveryCaseIsReadAsItWasWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		report, want := written(t)
		cases, err := parse(t, report)
		if err != nil || !slices.EqualFunc(cases, want, func(c junit.Case, status stack.Status) bool {
			return c.Status == status && c.Name != "" && utf8.ValidString(c.Name) && !strings.Contains(c.Name, "\n")
		}) {
			t.Fatalf("%v: %+v, want %v", err, cases, want)
		}
	})
}

func TestAReportCutShortIsRefused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		report, _ := written(t)
		cut := rapid.Int64Range(0, int64(len(report)-1)).Draw(t, "cut")
		if cases, err := parse(t, report[:cut]); err == nil {
			t.Fatalf("%q gave %+v", report[:cut], cases)
		}
	})
}

func TestOnlyRegularFilesInTheFolderAreRead(t *testing.T) {
	const report = `<testsuite><testcase name="t"/></testsuite>`
	dir, outside := t.TempDir(), t.TempDir()
	testbed.Write(t, outside, testbed.Files{"r.xml": report})
	testbed.Write(t, dir, testbed.Files{
		"out/a/1.xml": report, "out/2.xml": report, "pom.xml": "<project/>", "odd/link.xml": testbed.Link("../out/2.xml"),
		"away": testbed.Link(outside), "odd/huge.xml": "<testsuite>",
	})
	if err := errors.Join(syscall.Mkfifo(filepath.Join(dir, "odd/pipe.xml"), 0o600), os.Truncate(filepath.Join(dir, "odd/huge.xml"), 1<<40)); err != nil {
		t.Fatal(err)
	}
	if cases, err := junit.Read(dir, "out/**/*.xml"); err != nil || len(cases) != 2 {
		t.Errorf("%+v, %v", cases, err)
	}
	for pattern, want := range map[string]string{
		"odd/link.xml": "not a regular file", "odd/pipe.xml": "not a regular file", "odd/huge.xml": "over 256 MiB", "away/r.xml": "there is none",
	} {
		if _, err := junit.Read(dir, pattern); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), dir) {
			t.Errorf("%s: want %q, got %v", pattern, want, err)
		}
	}

	if err := junit.Clear(dir, "*/**/*.xml"); err != nil {
		t.Fatal(err)
	}
	if _, err := junit.Read(dir, "*/**/*.xml"); !errors.Is(err, junit.ErrNoReport) {
		t.Errorf("after clearing: %v", err)
	}
	if cases, err := junit.Read(outside, "r.xml"); len(cases) != 1 {
		t.Errorf("clearing followed a link: %v", err)
	}
}
