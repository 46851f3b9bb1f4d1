package rust

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
)

var doctestName = regexp.MustCompile(`^(.+?) - (.*?) ?\(line (\d+)\)$`)

// doctestRun follows rustdoc, which names a doctest by its line, as that moves.
type doctestRun struct {
	*run
	statuses map[string]stack.Status
	// strays holds the failures of doctests that could not be placed.
	strays strings.Builder
}

func (r *run) runDoctests(ctx context.Context) error {
	d := &doctestRun{run: r, statuses: map[string]stack.Status{}}
	args := []string{
		"-L", "dependency=" + witnessFolder, "--extern", r.witness + "=" + witnessFolder + "/libfencepost_witness.rlib",
		"-Cstrip=debuginfo", // each doctest would otherwise link a copy of the standard library's
	}
	for _, filter := range d.filters() {
		args = append(args, "--test-args="+filter)
	}
	reader := newLibtestReader(nil, d.take)
	_, err := r.start(ctx, reader, reader, args...)
	r.process.Output = reader.all.String()
	if ctx.Err() != nil || r.process.Exceeded != "" {
		return err
	}
	r.process.Unbuilt, r.process.Completed = reader.started == 0, reader.finished > 0 && reader.finished >= reader.started
	d.settle()
	return err
}

// filters returns words that the wanted doctests' names hold. Rustdoc takes none with a space in it.
func (d *doctestRun) filters() []string {
	if d.only == nil {
		return nil
	}
	var filters []string
	if len(d.switches) == 0 { // a switched run needs no canary, which is one more program to link
		filters = append(filters, d.canary)
	}
	placed := 0
	for _, tests := range d.doctests {
		for _, test := range tests {
			if test.name != "" && d.wants(test.name) {
				placed++
				for _, line := range test.lines {
					filters = append(filters, fmt.Sprintf("%d)", line-1), fmt.Sprintf("%d)", line), fmt.Sprintf("%d)", line+1))
				}
			}
		}
	}
	if placed < len(d.only) {
		return nil
	}
	return filters
}

func (d *doctestRun) take(o outcome) {
	parts := doctestName.FindStringSubmatch(o.name)
	if parts == nil {
		return
	}
	if parts[2] == d.canary {
		d.process.Canary = o.status
		return
	}
	file := inCheckout(d.unit.target.crate.workspace.dir, parts[1])
	line, _ := strconv.Atoi(parts[3])
	name := strings.TrimSuffix(file+" - "+parts[2], " - ")
	switch test, placed := d.place(file, line); {
	case o.status == stack.Skipped && test.name == "":
		return
	case !placed:
		name += " (generated)"
		d.strays.WriteString(o.output)
	case test.name != "":
		name = test.name
	case o.status == stack.Failed:
		name += " (added by the delivery)"
	default:
		return // the delivery's own doctests must pass, and prove nothing
	}
	if d.wants(name) {
		d.statuses[name] = o.status
		d.report(stack.Event{Test: name, Status: o.status, Output: o.output})
	}
}

// place returns the doctest that starts at a line, or next to it.
func (d *doctestRun) place(file string, line int) (placedDoctest, bool) {
	for _, off := range []int{0, 1, -1} {
		for way := range 2 {
			if i := slices.IndexFunc(d.doctests[file], func(test placedDoctest) bool { return test.lines[way] == line+off }); i >= 0 {
				return d.doctests[file][i], true
			}
		}
	}
	return placedDoctest{}, false
}

// settle holds the results against the receipts. Rustdoc takes any process that exits with 0 for a pass.
func (d *doctestRun) settle() {
	receipts := d.readReceipts()
	for _, tests := range d.doctests {
		for _, test := range tests {
			if !test.watched || !d.wants(test.name) {
				continue
			}
			returned, failed := receipts.returned(test.name), receipts.failed(test.name)
			event := stack.Event{Test: test.name, Status: stack.Failed}
			switch status := d.statuses[test.name]; {
			case status == stack.Passed && (failed || !returned):
				event.Output = "The process exited with 0 before the doctest had reached its end."
			case status == "" && failed: // rustdoc has put it on another line
				event.Output = d.strays.String()
			case status == "" && returned:
				event.Status = stack.Passed
			default:
				continue
			}
			d.statuses[test.name] = event.Status
			d.report(event)
		}
	}
	if d.process.Completed {
		d.reportMissing(func(name string) bool { return d.statuses[name] != "" })
	}
}
