package main

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
)

// row is one comparison.
type row struct {
	trial, what  string
	ours, theirs string  // as measured
	figure       float64 // what the target is set on
	unit         string
	target       target
}

// target bounds a figure. The zero value is no target.
type target struct {
	bound   float64
	isFloor bool
}

func atMost(bound float64) target  { return target{bound, false} }
func atLeast(bound float64) target { return target{bound, true} }

func (t target) judge(figure float64) (words, met string) {
	if t.bound == 0 {
		return "none", ""
	}
	words, holds := "at most", figure > 0 && figure <= t.bound // zero was never measured
	if t.isFloor {
		words, holds = "at least", figure >= t.bound
	}
	if met = "NO"; holds {
		met = "yes"
	}
	return fmt.Sprint(words, " ", t.bound), met
}

// tabulate writes Markdown that also lines up in a terminal.
func tabulate(rows []row) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 1, ' ', 0)
	line := func(cells ...string) { _, _ = fmt.Fprintf(w, "| %s\t|\n", strings.Join(cells, "\t| ")) }
	line("Row", "What", "Fencepost", "Beside it", "Result", "Target", "Met")
	line(slices.Repeat([]string{"---"}, 7)...)
	for _, r := range rows {
		wanted, met := r.target.judge(r.figure)
		line(r.trial, r.what, r.ours, r.theirs, fmt.Sprintf("%.3g%s", r.figure, r.unit), wanted, met)
	}
	_ = w.Flush()
	return text.String()
}

func describeMachine() string {
	averages, _ := os.ReadFile("/proc/loadavg")
	load, _, _ := strings.Cut(string(averages), " ")
	return fmt.Sprintf("%d cores, with a load of %s at the start; %s", runtime.NumCPU(), load, runtime.Version())
}

func seconds(s float64) string      { return fmt.Sprintf("%.2f s", s) }
func milliseconds(s float64) string { return fmt.Sprintf("%.1f ms", 1000*s) }
func microseconds(s float64) string { return fmt.Sprintf("%.0f µs", 1e6*s) }
func perSecond(n float64) string    { return fmt.Sprintf("%.0f/s", n) }
func mebibytes(n float64) string    { return fmt.Sprintf("%.0f MiB", n) }
