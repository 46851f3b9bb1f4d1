package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/internal/sandbox"
)

// site is a generated repository, and the ways to judge a delivery in it.
// Every timed run starts from its own copy of a cache that has seen the base and no delivery.
type site struct {
	workload
	bench *bench
	dir   string
}

// A site's folder holds these, and under warm the caches as the base left them.
const (
	repository  = "repository"
	clone       = "clone"
	ownCache    = "fencepost"
	othersCache = "toolchain"
	warm        = "warm"
)

func (s *site) path(names ...string) string { return filepath.Join(s.dir, filepath.Join(names...)) }

// site builds a workload's site once.
func (b *bench) site(ctx context.Context, w workload) (*site, error) {
	if s := b.sites[w]; s != nil {
		return s, nil
	}
	// What no workload has a say in, such as the compiled standard library, is kept between runs.
	primed := filepath.Join(b.kept, "primed-"+strings.ToLower(w.language.name))
	if _, err := os.Stat(primed); err != nil {
		s, err := b.newSite(ctx, workload{language: w.language, packages: 1, scripts: 1}, "")
		if err == nil {
			err = copyFolder(ctx, s.path(warm), primed)
		}
		if err != nil {
			return nil, errors.Join(err, sandbox.RemoveAll(primed))
		}
	}
	s, err := b.newSite(ctx, w, primed)
	b.sites[w] = s
	return s, err
}

func (b *bench) newSite(ctx context.Context, w workload, primed string) (_ *site, err error) {
	s := &site{workload: w, bench: b}
	if s.dir, err = os.MkdirTemp(b.scratch, "site-"); err != nil {
		return nil, err
	}
	for _, folder := range []string{s.path(repository), s.path(warm, ownCache), s.path(warm, othersCache)} {
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return nil, err
		}
	}
	if primed != "" {
		if err := copyFolder(ctx, primed, s.path(warm)); err != nil {
			return nil, err
		}
	}
	if err := w.generate(ctx, s.path(repository), b.seed); err != nil {
		return nil, err
	}
	if _, err := s.check(ctx, base); err != nil {
		return nil, err
	}
	if _, err := s.bare(ctx, base); err != nil {
		return nil, err
	}
	for _, cache := range []string{ownCache, othersCache} {
		if err := errors.Join(sandbox.RemoveAll(s.path(warm, cache)), os.Rename(s.path(cache), s.path(warm, cache))); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// outcomes is the right verdict on each tag. A quick wrong one is no result.
var outcomes = map[string]string{base: "failed", right: "done", wrong: "failed", unnoticed: "unnoticed", hanging: "done"}

// check times the whole of `fencepost check`.
func (s *site) check(ctx context.Context, tag string) (float64, error) {
	if err := copyFolder(ctx, s.path(warm, ownCache), s.path(ownCache)); err != nil {
		return 0, err
	}
	user := shell{dir: s.path(repository), env: []string{"FENCEPOST_HOME=" + s.path(ownCache)}}
	return timed(func() error { return s.bench.judge(ctx, user, []string{"--base", base, "--head", tag}, outcomes[tag]) })
}

// judge runs `fencepost check`, and fails unless the outcome is one of those wanted.
func (b *bench) judge(ctx context.Context, user shell, flags []string, wanted ...string) error {
	output, err := user.run(ctx, slices.Concat([]string{b.fencepost, "check", "--config", os.DevNull, "--json"}, flags)...)
	var verdict struct{ Outcome string }
	if json.Unmarshal([]byte(output), &verdict) != nil || !slices.Contains(wanted, verdict.Outcome) {
		return errors.Join(fmt.Errorf("the verdict with %v is %q, and not one of %q", flags, verdict.Outcome, wanted), err)
	}
	return nil
}

// bare times one run of the suite in a fresh clone, with no sandbox.
func (s *site) bare(ctx context.Context, tag string) (float64, error) {
	if err := errors.Join(s.resetToolchain(ctx), s.checkOut(ctx, tag)); err != nil {
		return 0, err
	}
	return timed(func() error { return s.runSuite(ctx, outcomes[tag] == "failed") })
}

// plain times the obvious way to a verdict on the right delivery: a clone, the suite,
// the suite again for each blanked script, and the build. Each run stops at its first failure.
func (s *site) plain(ctx context.Context) (float64, error) {
	if err := s.resetToolchain(ctx); err != nil {
		return 0, err
	}
	l := s.language
	return timed(func() error {
		if err := errors.Join(s.checkOut(ctx, right), s.runSuite(ctx, false, l.failFast)); err != nil {
			return err
		}
		changed, err := s.developer(ctx, "git", "diff", "--name-only", base, right)
		if err != nil {
			return err
		}
		for name := range strings.FieldsSeq(changed) {
			file := s.path(clone, name)
			text, err := os.ReadFile(file)
			if err != nil {
				return err
			}
			blanked := l.header.ReplaceAll(text, []byte("${0}"+l.returnAtOnce))
			if err := errors.Join(os.WriteFile(file, blanked, 0o600), s.runSuite(ctx, true, l.failFast), os.WriteFile(file, text, 0o600)); err != nil {
				return fmt.Errorf("with %s blanked: %w", name, err)
			}
		}
		_, err = s.developer(ctx, l.build...)
		return err
	})
}

func (s *site) resetToolchain(ctx context.Context) error {
	return errors.Join(sandbox.RemoveAll(s.path(clone)), copyFolder(ctx, s.path(warm, othersCache), s.path(othersCache)))
}

func (s *site) checkOut(ctx context.Context, tag string) error {
	_, err := shell{dir: s.dir}.run(ctx, "git", "clone", "--quiet", "--branch", tag, repository, clone)
	return err
}

// pythonProgram is in an environment that has pytest and none of its plug-ins. scripts/bench-peers makes it.
const pythonProgram = "bench-python"

// developer runs a program in the clone.
func (s *site) developer(ctx context.Context, args ...string) (string, error) {
	if args[0] == pythonProgram {
		args = slices.Concat([]string{filepath.Join(s.bench.kept, "python", "bin", "python")}, args[1:])
	}
	return shell{dir: s.path(clone), env: []string{"GOCACHE=" + s.path(othersCache)}}.run(ctx, args...)
}

func (s *site) runSuite(ctx context.Context, shouldFail bool, flags ...string) error {
	output, err := s.developer(ctx, slices.Concat(s.language.suite, flags)...)
	switch {
	case shouldFail && err == nil:
		return errors.New("the suite passed, and should have failed")
	case shouldFail && s.language.failedTest.MatchString(output):
		return nil
	}
	return err
}
