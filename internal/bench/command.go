package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/internal/sandbox"
)

// shell is a place to run programs.
type shell struct {
	dir string
	env []string
}

// command leaves out the user's own settings for git and Fencepost.
func (s shell) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	inherited := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "FENCEPOST_") })
	cmd.Dir, cmd.Env = s.dir, slices.Concat(inherited, []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}, s.env)
	return cmd
}

// run returns a program's standard output, also when it fails.
func (s shell) run(ctx context.Context, args ...string) (string, error) {
	output, err := s.command(ctx, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %w\n%s%s", strings.Join(args, " "), err, output[max(0, len(output)-4000):], exit.Stderr)
	}
	return string(output), err
}

// copyFolder puts a copy of one folder in the place of another.
func copyFolder(ctx context.Context, from, to string) error {
	if err := sandbox.RemoveAll(to); err != nil {
		return err
	}
	_, err := shell{}.run(ctx, "cp", "-a", "--reflink=auto", from, to)
	return err
}

func writeFiles(dir string, files map[string]string) error {
	for name, text := range files {
		file := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, []byte(text), 0o600)); err != nil {
			return err
		}
	}
	return nil
}
