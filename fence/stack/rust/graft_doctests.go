package rust

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
)

// replaceDoctests returns the script less the doctests that from lacks. Where
// from has another on the same item, that takes its place.
func (s *script) replaceDoctests(from *script) []byte {
	gone, come := surplus(s, from), surplus(from, s)
	var edits []stack.Edit
	for _, test := range gone {
		first, last := test.block[0], test.block[len(test.block)-1]
		i := slices.IndexFunc(come, func(t doctest) bool { return t.doc.key == test.doc.key })
		if i >= 0 && (first.marker != "" || s.root == nil) {
			text := s.comment(come[i].written(), first.marker, indentAt(s.text, first.start))
			edits = append(edits, stack.Edit{Offset: first.start, Length: last.end - first.start, Text: strings.TrimRight(text, " \t")})
			come = slices.Delete(come, i, i+1)
			continue
		}
		for _, line := range test.block {
			edit := stack.Edit{Offset: line.start, Length: line.end - line.start}
			if line.marker != "" {
				edit.Length += blanksAt(s.text, line.end)
			}
			if !slices.Contains(edits, edit) {
				edits = append(edits, edit)
			}
		}
	}
	return stack.Apply(s.text, edits)
}

// addDoctests returns the script with the doctests of from that it lacks.
func (s *script) addDoctests(from *script) []byte {
	var edits []stack.Edit
	for i, test := range surplus(from, s) {
		edits = append(edits, s.adding(test, i))
	}
	return stack.Apply(s.text, edits)
}

// surplus returns the doctests of s that other lacks.
func surplus(s, other *script) []doctest {
	counts := other.doctestCounts()
	return slices.DeleteFunc(doctestsOf(s.docs), func(test doctest) bool {
		counts[test.digest()]--
		return counts[test.digest()] >= 0
	})
}

// adding puts a doctest on its item. If that is yet to be written, the doctest
// waits on an empty module, from which the writer may move it.
func (s *script) adding(test doctest, number int) stack.Edit {
	if i := slices.IndexFunc(s.docs, func(d *documentation) bool { return d.key == test.doc.key }); i >= 0 {
		d, lines := s.docs[i], test.written()
		if len(d.lines) > 0 {
			lines = append([]string{""}, lines...)
		}
		text := s.comment(lines, d.marker, indentAt(s.text, d.next))
		if d.marker != "///" && d.next > 0 && s.text[d.next-1] != '\n' {
			text = "\n" + text
		}
		return stack.Insert(d.next, text)
	}
	name := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' {
			return r
		}
		return '_'
	}, strings.ReplaceAll(strings.ToLower(test.doc.owner), "::", "_"))
	conditions := strings.Join(append([]string{"#[cfg(doctest)]"}, test.doc.conditions...), "\n")
	unique := stack.Digest(test.digest(), strconv.Itoa(number))
	text := fmt.Sprintf("\n%s%s\nmod doctest_of_%s_%.4s {}\n", s.comment(test.written(), "///", ""), conditions, name, unique)
	return stack.Insert(len(s.text), text)
}

// comment returns lines as documentation that starts at a line's indent and ends at the next one's.
func (s *script) comment(lines []string, marker, indent string) string {
	var text strings.Builder
	for _, line := range lines {
		if marker != "" && line != "" {
			line = " " + line
		}
		text.WriteString(marker + line + "\n" + indent)
	}
	return text.String()
}

func blanksAt(text []byte, offset int) int {
	return len(text[offset:]) - len(bytes.TrimLeft(text[offset:], " \t"))
}
