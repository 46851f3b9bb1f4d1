package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/fencepost/fencepost/internal/sandbox"
)

// realCommit is a commit of one of the user's own clones that changes both code and tests.
type realCommit struct{ clone, commit, install, suite string }

// readRealCommits reads a file with a realCommit's fields on each line, and tabs between.
func readRealCommits(file string) (commits []realCommit, err error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("name a list of commits with REAL=FILE, as docs/performance.md describes: %w", err)
	}
	for i, line := range strings.Split(string(text), "\n") {
		switch fields := strings.Split(strings.TrimSpace(line), "\t"); {
		case fields[0] == "":
		case len(fields) != 4:
			return nil, fmt.Errorf("%s:%d: give a clone, a commit, an install command and a test command, with tabs between", file, i+1)
		default:
			commits = append(commits, realCommit{fields[0], fields[1], fields[2], fields[3]})
		}
	}
	return commits, nil
}

func measureReal(ctx context.Context, b *bench) (rows []row, failures error) {
	commits, err := readRealCommits(b.real)
	if err != nil {
		return nil, err
	}
	var ratios []float64
	for _, c := range commits {
		what := filepath.Base(c.clone) + " " + c.commit
		log.Println("measuring", what)
		bare, check, err := c.measure(ctx, b)
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", what, err))
			continue
		}
		ratios = append(ratios, check/bare)
		rows = append(rows, row{what: what, ours: seconds(check), theirs: "bare suite " + seconds(bare), figure: check / bare, unit: "× the time"})
	}
	if len(ratios) > 0 {
		rows = append(rows, row{what: fmt.Sprintf("the median of %d", len(ratios)), figure: median(ratios), unit: "× the time", target: atMost(1.5)})
	}
	return rows, failures
}

// measure lets each side see the commit's parent first. The commit then gets a line
// that no cache has seen, since the compilers' caches are kept from run to run.
func (c realCommit) measure(ctx context.Context, b *bench) (bare, check float64, err error) {
	dir, err := os.MkdirTemp(b.scratch, "real-")
	if err != nil {
		return 0, 0, err
	}
	defer func() { _ = sandbox.RemoveAll(dir) }()
	user := shell{dir: dir, env: []string{"FENCEPOST_HOME=" + filepath.Join(b.kept, "real")}}
	if _, err := user.run(ctx, "sh", "-ec", `git clone -q --shared --no-checkout "$0" .; git tag -f bench-suite "$(git -C "$0" rev-parse "$1")"; git checkout -q bench-suite^`, c.clone, c.commit); err != nil {
		return 0, 0, err
	}
	if _, err := user.run(ctx, "sh", "-ec", c.install+"\n{ "+c.suite+"; } || true\ngit checkout -qf bench-suite"); err != nil {
		return 0, 0, err
	}
	if err := freshen(ctx, user); err != nil {
		return 0, 0, err
	}
	judge := func(head string, wanted ...string) error {
		return b.judge(ctx, user, []string{"--base", "bench-suite^", "--suite", "bench-suite", "--head", head}, wanted...)
	}
	if err := judge("bench-suite^", "failed", "done"); err != nil {
		return 0, 0, err
	}
	if bare, err = timed(func() error {
		_, err := user.run(ctx, "sh", "-c", c.suite)
		return err
	}); err != nil {
		return 0, 0, err
	}
	check, err = timed(func() error { return judge("HEAD", "done") })
	return bare, check, err
}

// freshen commits a comment at the end of each Go script that HEAD changed. Only Go's caches are shared between folders.
func freshen(ctx context.Context, user shell) error {
	_, err := user.run(ctx, "sh", "-ec", `git diff --name-only --diff-filter=d HEAD^ HEAD -- '*.go' ':!*_test.go' |
		while read -r script; do printf '\n// %s\n' "$(date +%s%N)" >>"$script"; done
		git -c user.name=bench -c user.email=bench@example.invalid commit --quiet --all --allow-empty --message Freshen`)
	return err
}
