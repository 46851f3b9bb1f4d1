package toolbox

import (
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/fencepost/fencepost/templates/prompts"
)

const (
	maxFileBytes = 8 << 20
	maxLineRunes = 2000
	maxReadLines = 2000
)

const errOutside = mistake("Refused: that is not a file inside the checkout. A scratch file can be made and used within one run command.")

const loadScript = `
[ -e "$1" ] || { echo "there is no such file; find it with list or search" >&2; exit 1; }
[ -f "$1" ] || { echo "it is not a regular file; for a folder, use list" >&2; exit 1; }
exec cat "$1"`

// saveScript replaces the file instead of writing into it, so that a hard link
// to a fenced file carries nothing through.
const saveScript = `set -e
mode=644
if [ -e "$1" ]; then
	[ -f "$1" ] || { echo "it is not a regular file" >&2; exit 1; }
	mode=$(stat -c %a "$1")
fi
mkdir -p "${1%/*}"
draft=$(mktemp -p "${1%/*}")
trap 'rm -f "$draft"' EXIT
cat >"$draft"
chmod "$mode" "$draft"
mv -fT "$draft" "$1"`

func (b *Box) load(ctx context.Context, name string) (string, error) {
	out, err := b.program(ctx, nil, maxFileBytes, "sh", "-c", loadScript, "sh", operand(name))
	switch {
	case err != nil:
		return "", err
	case out.cut:
		return "", mistakef("%s is over %d MiB. Use search or run on it.", name, maxFileBytes>>20)
	case out.exitCode != 0:
		return "", mistakef("Cannot read %s: %s.", name, out.stderr)
	case strings.ContainsRune(out.output, 0):
		return "", mistakef("%s is not a text file. Use run to look at it.", name)
	}
	return out.output, nil
}

// save writes a file whose name came from writable.
func (b *Box) save(ctx context.Context, name, content string) error {
	out, err := b.program(ctx, strings.NewReader(content), 0, "sh", "-c", saveScript, "sh", operand(name))
	if err == nil && out.exitCode != 0 {
		return mistakef("Cannot write %s: %s.", name, out.stderr)
	}
	return err
}

// writable follows a path's links, in the sandbox, and returns where in the
// checkout a write to it would land. It refuses a place that may not be written.
func (b *Box) writable(ctx context.Context, name string) (string, error) {
	out, err := b.program(ctx, nil, 2*maxArgument, "realpath", "--canonicalize-missing", "--zero", b.ws.Dir(), operand(name))
	if err != nil {
		return "", err
	}
	resolved := strings.Split(out.output, "\x00")
	if out.exitCode != 0 || len(resolved) != 3 {
		return "", mistakef("Cannot write %s: %s.", name, out.stderr)
	}
	root, target := resolved[0], resolved[1]
	inside, ok := strings.CutPrefix(target, root+"/")
	if !ok {
		return "", errOutside
	}
	subject := inside
	if inside != path.Clean(name) && target != name {
		subject = fmt.Sprintf("%s leads to %s, which", name, inside)
	}
	if strings.Contains(strings.ToLower("/"+inside+"/"), "/.git/") {
		return "", mistakef("Refused: %s is git's own, and no part of a delivery.", subject)
	}
	if kind := b.ws.Fenced(inside); kind != "" {
		return "", mistake(prompts.Fenced(string(b.role), subject, kind))
	}
	return inside, nil
}

func (b *Box) read(ctx context.Context, args arguments) (string, error) {
	content, err := b.load(ctx, args.Path)
	if err != nil {
		return "", err
	}
	if content == "" {
		return "[The file is empty.]", nil
	}
	total := lineAt(content, len(content)-1)
	first, last := max(1, args.StartLine), total
	if args.EndLine > 0 {
		last = min(last, args.EndLine)
	}
	if first > last {
		return "", mistakef("There are no such lines: %s has lines 1 to %d.", args.Path, total)
	}
	lines := numbered(content, first, min(last, first+maxReadLines-1))
	lines = lines[:b.fitting(lines)]
	if len(lines) < total {
		lines = append(lines, fmt.Sprintf("[Lines %d to %d of %d.]", first, first+len(lines)-1, total))
	}
	return strings.Join(lines, "\n"), nil
}

func (b *Box) write(ctx context.Context, args arguments) (string, error) {
	name, err := b.writable(ctx, args.Path)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("Wrote %d bytes to %s.", len(args.Content), name), b.save(ctx, name, args.Content)
}

// lineAt returns the number, from 1, of the line that holds the byte at offset.
func lineAt(content string, offset int) int { return 1 + strings.Count(content[:offset], "\n") }

// numbered returns those of the lines from first to last that exist, as the writer sees them.
func numbered(content string, first, last int) []string {
	var lines []string
	number := 0
	for line := range strings.Lines(strings.TrimPrefix(content, "\uFEFF")) {
		if number++; number > last {
			break
		}
		if number >= first {
			lines = append(lines, fmt.Sprintf("%d\t%s", number, shorten(strings.TrimRight(line, "\r\n"), maxLineRunes)))
		}
	}
	return lines
}
