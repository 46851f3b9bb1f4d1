package toolbox

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	maxListingBytes = 32 << 20
	maxListed       = 300
	maxListedDepth  = 16
	maxMatchBytes   = 1 << 20 // before long lines are shortened
	maxMatchRunes   = 400
	maxContextLines = 50
)

func (b *Box) list(ctx context.Context, args arguments) (string, error) {
	if !doublestar.ValidatePattern(args.Glob) {
		return "", mistakef("%q is not a valid glob.", args.Glob)
	}
	out, err := b.program(ctx, nil, maxListingBytes,
		"find", "-H", operand(args.Path), "-name", ".git", "-prune", "-o", "!", "-type", "d", "-printf", `%P\0`)
	if err != nil {
		return "", err
	}
	if out.exitCode != 0 && out.output == "" {
		return "", mistake(out.stderr)
	}
	names := strings.Split(out.output, "\x00")
	names = slices.DeleteFunc(names[:len(names)-1], func(name string) bool {
		return !matches(args.Glob, name) && !matches(args.Glob, path.Join(args.Path, name))
	})
	if len(names) == 0 {
		return "No files.", nil
	}
	slices.Sort(names)

	var lines []string
	for depth := 1; depth <= maxListedDepth; depth++ {
		deeper := fold(args.Path, names, depth)
		if depth > 1 && len(deeper) > maxListed {
			break
		}
		lines = deeper
	}
	return b.firstLines(lines, out.cut, "Narrow the path or the glob."), nil
}

func matches(glob, name string) bool {
	if !strings.Contains(glob, "/") {
		name = path.Base(name)
	}
	return glob == "" || doublestar.MatchUnvalidated(glob, name)
}

// fold lists sorted names, and counts those that lie deeper than depth under their folder.
func fold(root string, names []string, depth int) []string {
	var lines []string
	folder, count := "", 0
	for _, name := range names {
		parts := strings.SplitAfterN(name, "/", depth+1)
		if len(parts) <= depth {
			lines = append(lines, path.Join(root, name))
			continue
		}
		if next := strings.TrimSuffix(name, parts[depth]); next != folder {
			folder, count = next, 0
			lines = append(lines, "")
		}
		count++
		lines[len(lines)-1] = fmt.Sprintf("%s/ (%d files)", path.Join(root, folder), count)
	}
	return lines
}

func (b *Box) search(ctx context.Context, args arguments) (string, error) {
	grep := []string{"grep", "--recursive", "--with-filename", "--line-number", "--perl-regexp",
		"--binary-files=without-match", "--devices=skip", "--exclude-dir=.git"}
	if args.Glob != "" {
		name := strings.TrimPrefix(args.Glob, "**/")
		if strings.ContainsAny(name, "/{") {
			return "", mistakef("glob is one pattern for a file's name, with no / or braces. Give the folder as path.")
		}
		grep = append(grep, "--include="+name)
	}
	if args.ContextLines > 0 {
		grep = append(grep, "--context="+strconv.Itoa(min(args.ContextLines, maxContextLines)))
	}
	out, err := b.program(ctx, nil, maxMatchBytes, append(grep, "-e", args.Pattern, operand(path.Clean(args.Path)))...)
	switch {
	case err != nil:
		return "", err
	case out.output == "" && out.exitCode == 1:
		return "No matches.", nil
	case out.output == "":
		return "", mistake(out.stderr)
	}
	var lines []string
	for line := range strings.Lines(out.output) {
		lines = append(lines, shorten(strings.TrimRight(strings.TrimPrefix(strings.TrimPrefix(line, "./"), "./"), "\r\n"), maxMatchRunes))
	}
	return b.firstLines(lines, out.cut, "Narrow the pattern, the path or the glob."), nil
}

// firstLines joins as many lines as one result may hold.
func (b *Box) firstLines(lines []string, more bool, advice string) string {
	n := b.fitting(lines)
	text := strings.Join(lines[:n], "\n")
	if more || n < len(lines) {
		text += "\n[There is more. " + advice + "]"
	}
	return text
}

// fitting counts the lines that one result may hold, which is at least one.
func (b *Box) fitting(lines []string) int {
	room := b.outputLimit
	for i, line := range lines {
		if room -= len(line) + 1; room < 0 {
			return max(i, 1)
		}
	}
	return len(lines)
}
