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
	// Values holds those of a writ's placeholders that are given, by the writ's names for them.
	Values map[string]string
}

const (
	marks      = "[*_`]*" // bold, italics or code, around a name
	anyName    = `(\pL[\pL\pN\pZ_-]*?)`
	noResponse = "No response" // what an issue form puts, in italics, for an empty answer
)

var (
	fieldLine    = regexp.MustCompile(`^(` + marks + `)` + anyName + `(` + marks + `)\pZ*[:：](.*)$`)
	fieldHeading = regexp.MustCompile(`^` + marks + anyName + marks + `$`)
	separators   = regexp.MustCompile(`[\pZ_-]`)
)

// folded is the same for `failing_test`, `Failing test` and `failing-test`.
func folded(name string) string { return strings.ToUpper(separators.ReplaceAllString(name, "")) }

// Fields finds the fields and the placeholders' values outside code blocks and
// quotes. It refuses two values for one name.
func (t Text) Fields(placeholders ...string) (f Fields, err error) {
	known := map[string]bool{}
	for _, name := range append([]string{"Suite", "Base", "Hidden", "Prototype"}, placeholders...) {
		known[folded(name)] = true
	}
	answers := t.answers(known)
	prototypes := answers[folded("Prototype")]
	for i, a := range prototypes {
		if code := codeUnder(a.section); code != nil {
			f.PrototypeCode = append(f.PrototypeCode, code...)
			if a.section[0].kind == codeBlock || strings.ContainsAny(unwrapped(a.value), " :") {
				prototypes[i].value = "" // the code, or words that lead up to it, and no ref
			}
		}
	}
	for i, a := range answers[folded("Suite")] {
		if len(filesIn(a.section)) > 0 && (a.section[0].kind == codeBlock || titleIn(a.value) != "" || strings.ContainsAny(unwrapped(a.value), " :")) {
			answers[folded("Suite")][i].value = "" // the tests themselves, and no ref
		}
	}
	for _, field := range []struct {
		name string
		slot *string
	}{{"Suite", &f.Suite}, {"Base", &f.Base}, {"Hidden", &f.Hidden}, {"Prototype", &f.Prototype}} {
		if *field.slot, err = only(field.name, answers[folded(field.name)], unwrapped); err != nil {
			return Fields{}, err
		}
	}
	for _, name := range placeholders {
		value, err := only(name, answers[folded(name)], argument)
		if err != nil {
			return Fields{}, err
		}
		if f.Values == nil {
			f.Values = map[string]string{}
		}
		if value != "" {
			f.Values[name] = value
		}
	}
	return f, nil
}

// answer is one place where the issue gives a field.
type answer struct {
	value   string // with its marks
	section []line // all that follows, when the field is a bare heading
}

// answers returns them by the folded name of their field.
func (t Text) answers(known map[string]bool) map[string][]answer {
	all := map[string][]answer{}
	for i, l := range t.lines {
		name, value := l.field()
		if !known[name] {
			continue
		}
		a := answer{value: value}
		if rest := t.lines[i+1:]; strings.TrimSpace(value) == "" && len(rest) > 0 {
			if next, _ := rest[0].field(); !known[next] {
				a.value = rest[0].answerTo(l)
			}
			if l.kind == heading {
				a.section = rest
			}
		}
		all[name] = append(all[name], a)
	}
	return all
}

// only returns the value that the answers agree on, once bare has taken their marks off.
func only(name string, answers []answer, bare func(string) string) (string, error) {
	var agreed string
	for _, a := range answers {
		switch value := bare(a.value); {
		case value == "" || strings.EqualFold(unwrapped(value), noResponse):
		case agreed != "" && agreed != value:
			return "", fault.New("The issue gives `%s:` twice, with different values.", name).Then("Keep one of them.")
		default:
			agreed = value
		}
	}
	return agreed, nil
}

// codeUnder returns the code blocks before the next heading that is not a file's title.
func codeUnder(lines []line) (code []string) {
	for _, l := range lines {
		if l.kind == heading && titleIn(l.text) == "" {
			break
		}
		if l.kind == codeBlock && l.text != "" {
			code = append(code, l.text)
		}
	}
	return code
}

// field returns the folded name of the field that the line may start, and the value on that line.
func (l line) field() (name, value string) {
	if l.kind == codeBlock {
		return "", ""
	}
	if match := fieldHeading.FindStringSubmatch(l.text); match != nil && l.kind == heading {
		return folded(match[1]), ""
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
	return folded(match[2]), value
}

// answerTo returns the value that the line gives to a field left open on the line before.
func (l line) answerTo(open line) string {
	if l.kind != heading && (open.kind == heading || l.kind == prose && !strings.ContainsAny(unwrapped(l.text), " \t")) {
		return l.text
	}
	return ""
}

var (
	fullStop = regexp.MustCompile(`([^./])\.$`)
	boldText = regexp.MustCompile(`^\*\*([^/*].*)\*\*$`)
	codeText = regexp.MustCompile("^(?:`([^`]*)`|``+ (.*) ``+)$")
)

// argument is unwrapped for a value that may be any text: `./...`, `__init__` and `**/a/**` stay whole.
func argument(value string) string {
	value = boldText.ReplaceAllString(fullStop.ReplaceAllString(strings.TrimSpace(value), "$1"), "$1")
	return strings.TrimSpace(codeText.ReplaceAllString(value, "$1$2"))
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
