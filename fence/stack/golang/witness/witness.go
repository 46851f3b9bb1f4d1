// Package witness is compiled into each test binary that the fence builds.
//
// Delivered code shares that process and can print whatever a test runner
// would. So each test that passes or skips also leaves a receipt, signed with a
// key that is new for every build, and the host believes no report without one.
//
// This file is built as part of the repository's own module, under that
// module's language version. It must keep to the syntax of Go 1.0 and the
// library of Go 1.20.
package witness

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"runtime"
	"sort"
	"strings"
	"testing"
)

// key is replaced in the linked binary.
var key = "FENCEPOST-KEY-PLACEHOLDER-"

func sign(claim string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(claim+" "+key)))
}

func receipt(status, name string) {
	file, err := os.OpenFile("/fencepost/go/receipts", os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return // the host will miss the receipt
	}
	_, _ = file.WriteString(sign(status+" "+name) + "\n" + sign("flags "+name+" "+flags()) + "\n")
	_ = file.Close()
}

// flags returns the settings by which code could leave a part of a test out.
func flags() string {
	var values []string
	for _, name := range []string{"test.run", "test.skip", "test.short"} {
		value := ""
		if f := testFlags.Lookup(name); f != nil {
			value = f.Value.String()
		}
		values = append(values, value)
	}
	return strings.Join(values, " ")
}

// testFlags is kept from before any test, as some tests give package flag a fresh set.
var testFlags = flag.CommandLine

// Canary runs a test that must fail. It has a run of its own, so that the
// process's exit status, which TestMain may act on, still tells of the suite alone.
func Canary() {
	all := func(_, _ string) (bool, error) { return true, nil }
	testFlags = flag.CommandLine
	folder, _ := os.Getwd()
	receipt("began in", folder)
	if !testing.RunTests(all, []testing.InternalTest{{
		Name: "Test" + sign("canary")[:16],
		F:    func(t *testing.T) { t.Errorf("got 1, want 2") },
	}}) {
		receipt("failed", "canary")
	}
}

// Watch is deferred, as Watch(t)(), at the top of each test.
func Watch(t testing.TB) func() {
	if t == (*testing.T)(nil) || t.Name() == "" {
		return func() {} // called as a plain function
	}
	returned := false
	t.Cleanup(func() {
		switch {
		case t.Failed():
		case t.Skipped():
			receipt("skipped", t.Name())
		case returned:
			receipt("passed", t.Name())
		}
	})
	return func() { returned = !unwinding() }
}

// Example is deferred likewise at the top of each example, whose output it checks afresh.
func Example(name, want string, unordered bool) func() {
	stdout := os.Stdout
	copied, err := os.CreateTemp("/tmp", "example")
	if err != nil {
		return func() {}
	}
	os.Stdout = copied
	return func() {
		os.Stdout = stdout
		got, _ := os.ReadFile(copied.Name())
		_ = copied.Close()
		_ = os.Remove(copied.Name())
		_, _ = stdout.Write(got)
		if !unwinding() && normal(string(got), unordered) == normal(want, unordered) {
			receipt("passed", name)
		}
	}
}

func normal(output string, unordered bool) string {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	if unordered {
		sort.Strings(lines)
	}
	return strings.Join(lines, "\n")
}

// unwinding reports whether the deferred function that calls it was run by a
// panic or by Goexit, which package testing has not yet counted as a failure.
func unwinding() bool {
	callers := make([]uintptr, 1)
	frame, _ := runtime.CallersFrames(callers[:runtime.Callers(3, callers)]).Next()
	return strings.HasPrefix(frame.Function, "runtime.") && frame.Function != "runtime.deferreturn"
}
