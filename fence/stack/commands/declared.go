package commands

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/junit"
)

// usualDeclaration matches a test in the common frameworks. A title that only running can spell is passed over.
var usualDeclaration = strings.Join([]string{
	`^[ \t]*(?:TYPED_)?TEST(?:_[FP])?\(\s*\w+\s*,\s*(\w+)\s*\)`,
	`^[ \t]*(?:it|specify|scenario|test|@test|TEST_CASE)[ (]+(?:"([^"\n\\#$%]+)"|'([^'\n\\%]+)')\s*(?:[,){]|do\b)`,
	`^[ \t]*(?:public )?(?:def|function|func) (test\w+)`,
	`^(test_\w+) *\(\)`,
	`^[ \t]*(?:@Test|\[(?:Fact|Test|TestMethod)\])\s+(?:\w+ )*(?:void|fun|Task) (\w+)\(`,
}, "|")

// declaration is a test as the suite's source shows it.
type declaration struct {
	title, file string
	key         string // the title's words
	digest      string // of the text from there to the next one
}

// declarations finds the tests of the suite in a report, which adds to their titles and respells them.
type declarations struct {
	all   []declaration
	byKey map[string][]declaration
	// begun holds each key's first words, up to the whole.
	begun map[string]bool
}

func readDeclarations(pattern string, texts map[string][]byte) declarations {
	d := declarations{byKey: map[string][]declaration{}, begun: map[string]bool{}}
	declares := regexp.MustCompile("(?m)" + cmp.Or(pattern, usualDeclaration)) // the settings have been checked
	for _, file := range slices.Sorted(maps.Keys(texts)) {
		text := bytes.ReplaceAll(texts[file], []byte("\r\n"), []byte("\n"))
		matches := declares.FindAllSubmatchIndex(text, -1)
		for i, at := range matches {
			end := len(text)
			if i+1 < len(matches) {
				end = matches[i+1][0]
			}
			for group := range slices.Chunk(at[2:], 2) {
				if group[0] >= 0 {
					d.add(declaration{title: string(text[group[0]:group[1]]), file: file, digest: stack.Digest(string(bytes.TrimSpace(text[at[0]:end])))})
					break
				}
			}
		}
	}
	return d
}

func (d *declarations) add(test declaration) {
	for _, word := range wordsOf(test.title) {
		test.key += " " + word
		d.begun[test.key] = true
	}
	if test.key != "" {
		d.all, d.byKey[test.key] = append(d.all, test), append(d.byKey[test.key], test)
	}
}

func wordsOf(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
}

// keysIn returns the titles that a reported name holds, but for those inside a longer one.
func (d declarations) keysIn(name string) (keys []string) {
	words, covered := wordsOf(name), 0
	for start := range words {
		key, longest := "", ""
		for end := start; end < len(words); end++ {
			if key += " " + words[end]; !d.begun[key] {
				break
			}
			if d.byKey[key] != nil && end >= covered {
				longest, covered = key, end+1
			}
		}
		if longest != "" {
			keys = append(keys, longest)
		}
	}
	return keys
}

// digestOf identifies the source of a reported test. It is empty for one that is not declared.
func (d declarations) digestOf(name string) (digest string) {
	for _, key := range d.keysIn(name) {
		for _, test := range d.byKey[key] {
			digest += test.digest
		}
	}
	return digest
}

// leftOut returns an event for each declared test that a report lacks, and the files whose tests it shows.
//
// Such a test counts as skipped, which is allowed only if the base leaves it
// out too. Where its file may not have loaded, it is a failure even then.
func (d declarations) leftOut(cases []junit.Case) (events []stack.Event, ran map[string]bool) {
	reported, classes, unexplained := map[string]int{}, map[string]bool{}, false
	for _, c := range cases {
		keys := d.keysIn(c.Title)
		for _, key := range keys {
			reported[key]++
		}
		classes[c.Class[strings.LastIndexAny(c.Class, `./\`)+1:]] = true
		unexplained = unexplained || len(keys) == 0 && c.Status == stack.Failed
	}
	ran = map[string]bool{}
	for _, test := range d.all {
		if reported[test.key] >= len(d.byKey[test.key]) {
			ran[test.file] = true
		}
	}
	for _, test := range d.all {
		if reported[test.key]--; reported[test.key] >= 0 {
			continue
		}
		event := stack.Event{Test: test.title, Status: stack.Skipped, Output: test.file + " declares it, and the report leaves it out."}
		if unexplained || !ran[test.file] && !classes[strings.TrimSuffix(path.Base(test.file), path.Ext(test.file))] {
			event.Status = stack.Unbuilt
			event.Output += " If the test command is not meant to run that file, the repository's settings must list it under `ignore`."
		}
		events = append(events, event)
	}
	return events, ran
}
