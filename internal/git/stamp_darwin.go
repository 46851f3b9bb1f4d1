package git

import "syscall"

func changeTime(stat *syscall.Stat_t) int64 { return stat.Ctimespec.Nano() }

// No untrusted code runs on this system, and nothing is kept for it.

func stampsEveryWrite(string) bool { return false }

func traitsOf(string) (string, error) { return "", nil }

type openings struct{}

func newOpenings() (*openings, error) { return nil, nil }

func (*openings) watch(string, map[string]bool) error { return nil }

func (*openings) take() ([]string, bool, error) { return nil, true, nil }

func (*openings) close() {}
