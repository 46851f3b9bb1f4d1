package main

import (
	"cmp"
	"runtime/debug"
	"slices"

	"github.com/alecthomas/kong"

	"github.com/fencepost/fencepost/internal/console"
)

// version is set for a release, with -ldflags "-X main.version=...".
var version string

type versionFlag bool

// BeforeReset answers before the parser asks for a command.
func (versionFlag) BeforeReset(parsed *kong.Context) error {
	name := version
	if build, ok := debug.ReadBuildInfo(); ok {
		name = cmp.Or(name, build.Main.Version)
	}
	name = cmp.Or(name, "(devel)")
	if err := console.New(slices.Contains(parsed.Args, "--json")).Result(map[string]string{"version": name}, "fencepost "+name); err != nil {
		return err
	}
	parsed.Exit(0)
	return nil
}
