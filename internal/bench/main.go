// Bench prints how Fencepost's speed compares with its peers' and with its own
// targets. Each row is a ratio of two things measured side by side, so it says
// much the same on any idle machine. `make bench` runs it from the repository's root.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/fencepost/fencepost/internal/sandbox"
)

// bench is what the trials share.
type bench struct {
	fencepost string // the program
	kept      string // a folder that outlives the run, for the peers and the toolchains' caches
	scratch   string
	seed      uint64
	runs      int
	real      string // a list of real commits
	sites     map[workload]*site
}

// trial gives one or more rows of the table.
type trial struct {
	name    string
	long    bool // runs only when asked for
	measure func(context.Context, *bench) ([]row, error)
}

func trials() []trial {
	return slices.Concat(checkTrials(), borrowedTrials(), storedTrials(), tokenTrials(), []trial{
		{name: "sandbox", measure: measureSandbox},
		{name: "webhooks-mixed", measure: measureMixedWebhooks},
		{name: "webhooks-stored", measure: measureStoredWebhooks},
		{name: "real", long: true, measure: measureReal},
		{name: "calls", measure: measureCalls},
	})
}

// choose returns the trials whose names begin with one of the comma-separated prefixes.
func (b *bench) choose(prefixes string) ([]trial, error) {
	all := trials()
	switch prefixes {
	case "all":
		return slices.DeleteFunc(all, func(t trial) bool { return t.name == "real" && b.real == "" }), nil
	case "":
		return slices.DeleteFunc(all, func(t trial) bool { return t.long }), nil
	}
	var chosen []trial
	for prefix := range strings.SplitSeq(prefixes, ",") {
		matching := slices.DeleteFunc(slices.Clone(all), func(t trial) bool { return !strings.HasPrefix(t.name, prefix) })
		if len(matching) == 0 {
			return nil, fmt.Errorf("no row's name begins with %q; choose from %s", prefix, names(all))
		}
		chosen = append(chosen, matching...)
	}
	return chosen, nil
}

func names(trials []trial) string {
	var names []string
	for _, t := range trials {
		names = append(names, t.name)
	}
	return strings.Join(names, ", ")
}

func main() {
	log.SetFlags(log.Ltime)
	b := &bench{sites: map[workload]*site{}}
	rows := flag.String("rows", "", "`all`, or the beginnings of some of these names, with commas between: "+names(trials()))
	flag.Uint64Var(&b.seed, "seed", 1, "what the generated repositories are made from")
	flag.IntVar(&b.runs, "runs", 3, "how many runs a median is taken of")
	flag.StringVar(&b.real, "real", "", "a `file` that lists commits of real repositories, for the row of that name")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := b.run(ctx, *rows); err != nil {
		log.Fatal(err)
	}
}

// run fails when a row cannot be measured, and not when it misses its target.
func (b *bench) run(ctx context.Context, prefixes string) error {
	chosen, err := b.choose(prefixes)
	if err != nil {
		return err
	}
	if b.runs < 1 {
		return fmt.Errorf("a median needs at least one run, not %d", b.runs)
	}
	root, err := os.Getwd()
	if err != nil {
		return err
	}
	b.fencepost, b.kept = filepath.Join(root, "bin", "fencepost"), filepath.Join(root, ".cache", "bench")
	if err := os.MkdirAll(b.kept, 0o755); err != nil {
		return err
	}
	if b.scratch, err = os.MkdirTemp("", "fencepost-bench-"); err != nil {
		return err
	}
	defer func() { _ = sandbox.RemoveAll(b.scratch) }()

	heading := describeMachine()
	var table []row
	var failed []trial
	for _, t := range chosen {
		log.Println("measuring", t.name)
		rows, err := t.measure(ctx, b)
		if ctx.Err() != nil {
			break
		}
		if err != nil {
			log.Printf("%s: %v", t.name, err)
			failed = append(failed, t)
		}
		for _, r := range rows {
			r.trial = t.name
			table = append(table, r)
		}
	}
	fmt.Printf("\n%s; seed %d.\n\n%s", heading, b.seed, tabulate(table))
	if len(failed) > 0 {
		return fmt.Errorf("could not measure %s; the reasons are above the table", names(failed))
	}
	return ctx.Err()
}
