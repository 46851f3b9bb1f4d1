package rust

import (
	"bufio"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
)

// receipts is what the witness wrote during one run.
type receipts struct {
	secrets
	all map[string]bool
	// last holds the latest from each thread, which bears its test's name. A macro may try a test several times.
	last map[string]string
}

func (r *run) readReceipts() receipts {
	found := receipts{r.secrets, map[string]bool{}, map[string]string{}}
	for lines := bufio.NewScanner(io.LimitReader(r.receipts, stack.MaxFile)); lines.Scan(); {
		receipt, thread, _ := strings.Cut(lines.Text(), " ")
		found.all[receipt], found.last[thread] = true, receipt
	}
	return found
}

func (r receipts) returned(ids ...string) bool {
	return slices.ContainsFunc(ids, func(id string) bool { return r.all[r.receipt(id, false)] })
}

func (r receipts) failed(id string) bool { return r.all[r.receipt(id, true)] }

// contradicted words the printed results that the receipts do not bear out.
func (r *run) contradicted(outcomes map[string]outcome) string {
	seen := r.readReceipts()
	var forged []string
	for _, name := range slices.Sorted(maps.Keys(outcomes)) {
		o := outcomes[name]
		test, isDeclared := r.unit.declared[name]
		borneOut := true
		switch {
		case name == r.canary:
			// It runs last, so its receipt shows that the real runner went through the tests that leave none.
			borneOut, name = o.status != stack.Failed || seen.failed(r.canary), "the canary"
		case o.status == stack.Skipped:
			borneOut = seen.last[name] == ""
		case o.status == stack.Passed && isDeclared:
			borneOut = seen.returned(test.id) || test.shouldPanic && seen.failed(test.id)
		case o.status == stack.Passed:
			borneOut = o.expectsPanic || seen.last[name] != r.receipt(generatedID, true)
		}
		if !borneOut {
			forged = append(forged, name)
		}
	}
	if len(forged) == 0 {
		return ""
	}
	return "a result was printed that the test itself did not reach: " + strings.Join(forged[:min(len(forged), 5)], ", ")
}
