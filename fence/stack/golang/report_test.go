package golang

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/sandbox"
)

func TestResultsSurviveNoiseAndAnyChunking(t *testing.T) {
	noise := rapid.OneOf(
		rapid.SampledFrom([]string{"", "--- PASS: Test0 (0.00s)\n", "FAIL\n", "=== RUN   Test1", "no line end"}),
		rapid.StringMatching(`[^\x16]{0,40}`))
	rapid.Check(t, func(t *rapid.T) {
		var unit stack.Unit
		var output strings.Builder
		want := map[string]stack.Status{}
		for i := range rapid.IntRange(1, 5).Draw(t, "tests") {
			name, verb := fmt.Sprint("Test", i), rapid.SampledFrom([]string{"PASS:", "FAIL:", "SKIP:"}).Draw(t, "result")
			unit.Tests, want[name] = append(unit.Tests, stack.Declared{Name: name}), results[verb]
			fmt.Fprintf(&output, "%s\x16=== RUN   %s\n%s\x16--- %s %[2]s (0.00s)\n", noise.Draw(t, "before"), name, noise.Draw(t, "within"), verb)
		}
		output.WriteString("\x16FAIL\n")

		got := map[string]stack.Status{}
		reader := newReportReader(unit, "TestCanary", func(event stack.Event) { got[event.Test] = event.Status })
		for rest := []byte(output.String()); len(rest) > 0; {
			size := rapid.IntRange(1, len(rest)).Draw(t, "chunk")
			_, _ = reader.Write(rest[:size])
			rest = rest[size:]
		}
		if process := reader.finish(sandbox.Result{ExitCode: 1}); !process.Completed || !maps.Equal(got, want) {
			t.Fatalf("got %v and %+v, want %v", got, process, want)
		}
	})
}
