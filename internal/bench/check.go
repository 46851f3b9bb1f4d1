package main

import (
	"context"
	"strings"
)

// checkTrial times `fencepost check` on one delivery.
type checkTrial struct {
	workload
	what, tag string
	toBare    target
	toPlain   target // with none, the plain procedure is not run
	once      bool   // too long to run several times
}

func checkTrials() (trials []trial) {
	for _, l := range []*language{golang, python} {
		add := func(name string, long bool, c checkTrial) {
			trials = append(trials, trial{name + "-" + strings.ToLower(l.name), long, c.measure})
		}
		usual := workload{language: l, packages: 40, scripts: 8}
		slow, large := usual, workload{language: l, packages: 400, scripts: 40}
		slow.endToEnd = true
		add("check", false, checkTrial{workload: usual, what: "check, 40 packages, 8 scripts", tag: right, toBare: atMost(1.25), toPlain: atLeast(4)})
		trials = append(trials, trial{name: "feedback-" + strings.ToLower(l.name), measure: usual.measureFeedback})
		add("unkind-failing", true, checkTrial{workload: usual, what: "the whole verdict on a delivery that fails", tag: wrong, once: true})
		add("unkind-unnoticed", l != golang, checkTrial{workload: usual, what: "a script that nothing notices", tag: unnoticed, once: true})
		add("unkind-hang", l != golang, checkTrial{workload: usual, what: "a blank that hangs", tag: hanging, once: true})
		add("unkind-slow", l != golang, checkTrial{workload: slow, what: "a script that only a 3 s test notices", tag: right, once: true})
		add("large", true, checkTrial{workload: large, what: "check, 400 packages, 40 scripts", tag: right, toBare: atMost(1.5), once: true})
	}
	return trials
}

func (c checkTrial) measure(ctx context.Context, b *bench) ([]row, error) {
	s, err := b.site(ctx, c.workload)
	if err != nil {
		return nil, err
	}
	runs := b.runs
	if c.once {
		runs = 1
	}
	medians, err := inTurns(runs, func() (float64, error) { return s.bare(ctx, c.tag) }, func() (float64, error) { return s.check(ctx, c.tag) })
	if err != nil {
		return nil, err
	}
	bare, check := medians[0], medians[1]
	rows := []row{{what: c.what, ours: seconds(check), theirs: "bare suite " + seconds(bare), figure: check / bare, unit: "× the time", target: c.toBare}}
	if c.toPlain == (target{}) {
		return rows, nil
	}
	plain, err := s.plain(ctx)
	if err != nil {
		return rows, err
	}
	return append(rows, row{what: c.what, ours: seconds(check), theirs: "plain, failing fast " + seconds(plain), figure: plain / check, unit: "× as fast", target: c.toPlain}), nil
}
