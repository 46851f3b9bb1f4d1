package config

import (
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	codeSpan  = regexp.MustCompile("`([a-z_.]+)[`:]")
	tableHead = regexp.MustCompile(`(?i)^\| (?:key|setting)\b`)
)

// keysOf lists the keys of a section and of those inside it.
func keysOf(section reflect.Type) (keys []string) {
	switch section.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		return keysOf(section.Elem())
	case reflect.Struct:
		for field := range section.Fields() {
			if key := field.Tag.Get("yaml"); key != "" {
				keys = append(append(keys, key), keysOf(field.Type)...)
			}
		}
	}
	return keys
}

func wordsIn(text string) (words []string) {
	for _, span := range codeSpan.FindAllStringSubmatch(text, -1) {
		words = append(words, strings.Split(span[1], ".")...)
	}
	return words
}

func TestTheManualHasEveryKeyAndNoOther(t *testing.T) {
	keys := slices.Concat(keysOf(reflect.TypeFor[operatorFile]()), keysOf(reflect.TypeFor[Repository]()))
	var named []string
	for _, name := range []string{"configuration.md", "holders.md", "environment.md", "stacks/commands.md"} {
		page, err := os.ReadFile("../../docs/" + name)
		if err != nil {
			t.Fatal(err)
		}
		named = append(named, wordsIn(string(page))...)
		for table := range strings.SplitSeq(string(page), "\n\n") {
			if !tableHead.MatchString(table) {
				continue
			}
			for _, row := range strings.Split(strings.TrimSpace(table), "\n")[2:] {
				for _, key := range wordsIn(strings.Split(row, "|")[1]) {
					if !slices.Contains(keys, key) {
						t.Errorf("%s lists `%s`, which is no key", name, key)
					}
				}
			}
		}
	}
	for _, key := range keys {
		if !slices.Contains(named, key) {
			t.Errorf("the manual lacks `%s`", key)
		}
	}
}
