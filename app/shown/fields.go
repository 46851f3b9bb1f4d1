package shown

import (
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/internal/fault"
)

// Fields are the values that an issue gives on lines such as `Suite: tests/sizes`,
// or under an issue form's headings. One that is not given is empty.
type Fields struct {
	Suite, Base, Hidden, Prototype string
	// PrototypeCode holds the code blocks under a `Prototype` heading.
	PrototypeCode []string
}

const (
	marks      = "[*_`]*" // bold, italics or code, around a name
	fieldNames = "(suite|base|hidden|prototype)"
	noResponse = "No response" // what an issue form puts, in italics, for an empty answer
)

var (
	fieldLine    = regexp.MustCompile(`(?i)^(` + marks + `)` + fieldNames + `(` + marks + `)\pZ*[:：](.*)$`)
	fieldHeading = regexp.MustCompile(`(?i)^` + marks + fieldNames + marks + `$`)
)

// Fields finds the fields outside code blocks and quotes. It refuses two values for one field.
func (t Text) Fields() (Fields, error) {
	var f Fields
	slots := map[string]*string{"suite": &f.Suite, "base": &f.Base, "hidden": &f.Hidden, "prototype": &f.Prototype}
	for i, l := range t.lines {
		name, value := l.field()
		if name == "" {
			continue
		}
		if value == "" && i+1 < len(t.lines) {
			next := t.lines[i+1]
			value = next.answerTo(l)
			if code := codeUnder(t.lines[i+1:]); name == "prototype" && l.kind == heading && code != nil {
				f.PrototypeCode = append(f.PrototypeCode, code...)
				if next.kind == codeBlock || strings.ContainsAny(value, " :") {
					continue // the code, or words that lead up to it, and no ref
				}
			}
		}
		if value == "" || strings.EqualFold(value, noResponse) {
			continue
		}
		slot := slots[name]
		if *slot != "" && *slot != value {
			return Fields{}, fault.New("The issue gives `%s:` twice, with different values.", strings.ToUpper(name[:1])+name[1:]).
				Then("Keep one of them.")
		}
		*slot = value
	}
	return f, nil
}

// codeUnder returns the code blocks before the next heading.
func codeUnder(lines []line) (code []string) {
	for _, l := range lines {
		if l.kind == heading {
			break
		}
		if l.kind == codeBlock && l.text != "" {
			code = append(code, l.text)
		}
	}
	return code
}

// field returns the lower-case name of the field that the line starts, if any, and the value on that line.
func (l line) field() (name, value string) {
	if l.kind == codeBlock {
		return "", ""
	}
	// Case folding lets the long s match; upper case first makes it an s.
	lower := func(name string) string { return strings.ToLower(strings.ToUpper(name)) }
	if match := fieldHeading.FindStringSubmatch(l.text); match != nil && l.kind == heading {
		return lower(match[1]), ""
	}
	match := fieldLine.FindStringSubmatch(l.text)
	if match == nil {
		return "", ""
	}
	opening, closing, value := match[1], match[3], match[4]
	if opening != "" && closing == "" {
		// The marks close after the colon, or at the end of the line.
		if rest, ok := strings.CutPrefix(value, reversed(opening)); ok {
			value = rest
		} else {
			value = strings.TrimSuffix(value, reversed(opening))
		}
	}
	return lower(match[2]), unwrapped(value)
}

// answerTo returns the value that the line gives to a field left open on the line before.
func (l line) answerTo(open line) string {
	value := unwrapped(l.text)
	name, _ := l.field()
	switch {
	case name != "" || l.kind == heading:
		return ""
	case open.kind == heading:
		return value
	case l.kind == prose && !strings.ContainsAny(value, " \t"):
		return value
	}
	return ""
}

// unwrapped takes the marks off a value that they enclose, and a full stop off its end, where no ref has one.
func unwrapped(value string) string {
	for {
		value = strings.TrimSuffix(strings.TrimSpace(value), ".")
		if len(value) < 3 || !strings.Contains("*_`", value[:1]) || value[0] != value[len(value)-1] {
			return value
		}
		mark := value[0]
		if value = value[1 : len(value)-1]; mark == '`' {
			return strings.TrimSpace(value)
		}
	}
}

func reversed(marks string) string {
	b := []byte(marks)
	slices.Reverse(b)
	return string(b)
}

// Commands returns, in lower case, the word after prefix on each line that starts with it,
// outside code and quotes. A prefix with nothing after it gives an empty word.
func (t Text) Commands(prefix string) []string {
	var words []string
	for _, l := range t.lines {
		if parts := append(strings.Fields(strings.ToLower(l.text)), ""); l.kind == prose && parts[0] == prefix {
			words = append(words, strings.TrimRight(parts[1], ".!,"))
		}
	}
	return words
}
