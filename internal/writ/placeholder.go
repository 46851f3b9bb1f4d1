package writ

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/yamlfile"
)

const (
	maxInBraces = 200 // in one text
	maxValue    = 16 << 10
	maxFilled   = 1 << 20 // all values, each as often as it is used
)

// inBraces also matches the forms that are no placeholder: ${name}, \{name} and {{name}}.
var inBraces = regexp.MustCompile(`\{\{` + placeholderName + `\}\}|[$\\]?\{` + placeholderName + `\}`)

const placeholderName = `[A-Za-z][\w-]{0,63}`

// placeholder is one use of a name, at a span of bytes.
type placeholder struct {
	key        string
	start, end int
}

func (r *reader) placeholdersIn(text string, at *yamlfile.Node) (found []placeholder) {
	spans := inBraces.FindAllStringIndex(text, maxInBraces+1)
	if len(spans) > maxInBraces {
		r.check(at.Fault("has over %d names in braces.", maxInBraces).Then("Split it, or move it to a script."))
	}
	for _, span := range spans {
		switch written := text[span[0]:span[1]]; {
		case written[0] != '{', written == "{{end}}", written == "{{else}}": // the last two are in Go's templates
		case written[1] == '{':
			r.warnings = append(r.warnings, at.Fault("holds `%s`, which is not filled.", written).Then("If it is a placeholder, write it with single braces."))
		default:
			found = append(found, placeholder{Key(written[1 : len(written)-1]), span[0], span[1]})
		}
	}
	return found
}

// fill replaces each placeholder with what render makes of its value.
func (r *reader) fill(text string, found []placeholder, render func(i int, value string) string) string {
	var out strings.Builder
	done := 0
	for i, p := range found {
		if r.seen == nil {
			r.seen = map[string]bool{}
		}
		r.seen[p.key] = true
		value, given := r.values[p.key]
		if r.filled += len(value); len(value) > maxValue || r.filled > maxFilled {
			r.refuse(p, "is too long", "Keep it under 16 KiB, and shorter if the writ uses it often.")
		} else if !utf8.ValidString(value) || strings.ContainsFunc(value, isControl) {
			r.refuse(p, "holds a control character, or is not UTF-8", "Give it as plain text.")
		} else if given {
			out.WriteString(text[done:p.start] + render(i, value))
			done = p.end
		}
	}
	return out.String() + text[done:]
}

func isControl(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }

func (r *reader) refuse(p placeholder, cause, next string) {
	r.check(fault.New("The value of `{%s}` %s.", p.key, cause).Then("%s", next))
}

func (r *reader) requireOneLine(p placeholder, value string) {
	if strings.Contains(value, "\n") {
		r.refuse(p, "has several lines, and the writ uses it in a command or a pattern", "Give one line.")
	}
}

func (r *reader) requireNoClimb(p placeholder, value string) {
	if climbs(value) {
		r.refuse(p, "holds `..` as a folder, and the writ uses it in a pattern", "Give a path from the repository's root.")
	}
}

func climbs(name string) bool { return slices.Contains(strings.Split(name, "/"), "..") }

var escapedPlaceholder = regexp.MustCompile(`\\(\{` + placeholderName + `\})`)

// prose reads text for a model.
func (r *reader) prose(at *yamlfile.Node) string {
	text := strings.TrimSpace(at.Text())
	if text == "" {
		r.check(at.Fault("is empty.").Then("Write a sentence."))
	}
	found := r.placeholdersIn(text, at)
	// Each escape's backslash goes, and the placeholders after it move up.
	escapes := escapedPlaceholder.FindAllStringIndex(text, -1)
	for i, gone := 0, 0; i < len(found); i++ {
		for gone < len(escapes) && escapes[gone][0] < found[i].start {
			gone++
		}
		found[i].start, found[i].end = found[i].start-gone, found[i].end-gone
	}
	return r.fill(escapedPlaceholder.ReplaceAllString(text, "$1"), found, func(_ int, value string) string { return value })
}

var (
	globSyntax     = regexp.MustCompile(`[*?\[\]{},\\]`)
	characterClass = regexp.MustCompile(`\[[^\]]+\]`)
)

func (r *reader) paths(list *yamlfile.Node) (patterns []string) {
	for _, at := range list.Children() {
		pattern, err := at.Pattern()
		r.check(err)
		if slices.ContainsFunc(characterClass.FindAllString(pattern, -1), inBraces.MatchString) {
			r.check(at.Fault("has a placeholder inside `[` and `]`.").Then("Move it out; write a literal bracket as `[[]`."))
		}
		found := r.placeholdersIn(pattern, at)
		patterns = append(patterns, r.fill(pattern, found, func(i int, value string) string {
			value = strings.TrimSuffix(strings.TrimPrefix(value, "./"), "/")
			r.requireOneLine(found[i], value)
			r.requireNoClimb(found[i], value)
			if value == "." || path.IsAbs(value) || path.Clean(value) != value || strings.Contains(value, `\`) {
				r.refuse(found[i], "is not a path below the repository's root, and the writ uses it in a pattern", "Write it as in `src/billing`.")
			}
			return globSyntax.ReplaceAllString(value, `\$0`)
		}))
	}
	return patterns
}
