package git

import "syscall"

func changeTime(stat *syscall.Stat_t) int64 { return stat.Ctimespec.Nano() }

// No untrusted code runs on this system, and nothing is kept for it.

func stampsEveryWrite(string) bool { return false }

func traitsOf(string) (string, error) { return "", nil }
