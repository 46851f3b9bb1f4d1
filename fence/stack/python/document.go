package python

import (
	"bytes"
	"path"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"gopkg.in/ini.v1"

	"github.com/fencepost/fencepost/internal/fault"
)

// table is a TOML table or an INI file. Python's tools accept several types
// for one key, so it is read loosely: what is absent or odd is empty.
type table map[string]any

func (t table) at(keys ...string) table {
	for _, key := range keys {
		t, _ = t[key].(map[string]any)
	}
	return t
}

func (t table) text(key string) string {
	text, _ := t[key].(string)
	return text
}

// list returns an array's strings, or a string's lines.
func (t table) list(key string) []string {
	var list []string
	for line := range strings.Lines(t.text(key)) {
		if line = strings.TrimSpace(line); line != "" {
			list = append(list, line)
		}
	}
	items, _ := t[key].([]any)
	for _, item := range items {
		if text, ok := item.(string); ok {
			list = append(list, text)
		}
	}
	return list
}

func (t table) words(key string) []string { return strings.Fields(strings.Join(t.list(key), " ")) }

// tables returns an array's tables, or the one table.
func (t table) tables(key string) []table {
	items, isArray := t[key].([]any)
	if !isArray {
		items = []any{t[key]}
	}
	var tables []table
	for _, item := range items {
		if one, ok := item.(map[string]any); ok {
			tables = append(tables, one)
		}
	}
	return tables
}

// document reads one of a folder's manifests; it is nil if there is none.
func (r *repository) document(dir, base string) (table, error) {
	name := path.Join(dir, base)
	if r.texts[name] == nil {
		return nil, nil
	}
	return parseDocument(name, r.texts[name])
}

func parseDocument(name string, text []byte) (document table, err error) {
	if ext := path.Ext(name); ext == ".ini" || ext == ".cfg" {
		document, err = parseINI(text)
	} else {
		err = toml.Unmarshal(withoutBOM(text), (*map[string]any)(&document))
	}
	if err != nil {
		return nil, unreadable(name, err)
	}
	return document, nil
}

func unreadable(name string, err error) error {
	return fault.New("`%s` cannot be read.", name).Then("Fix it on the base branch.").With(err.Error())
}

// parseINI reads as Python's configparser does, where blank and comment lines do not end a value.
func parseINI(text []byte) (table, error) {
	var kept []byte
	for line := range bytes.Lines(withoutBOM(text)) {
		if bare := bytes.TrimSpace(line); len(bare) > 0 && bare[0] != '#' && bare[0] != ';' {
			kept = append(append(kept, bytes.TrimRight(line, " \t\r\n")...), '\n')
		}
	}
	file, err := ini.LoadSources(ini.LoadOptions{
		AllowPythonMultilineValues: true, IgnoreInlineComment: true, IgnoreContinuation: true,
		PreserveSurroundedQuote: true, SkipUnrecognizableLines: true, ReaderBufferSize: len(kept) + 1,
	}, kept)
	if err != nil {
		return nil, err
	}
	document := table{}
	for _, section := range file.Sections() {
		values := map[string]any{}
		for _, key := range section.Keys() {
			values[key.Name()] = key.Value()
		}
		document[section.Name()] = values
	}
	return document, nil
}

func withoutBOM(text []byte) []byte { return bytes.TrimPrefix(text, []byte("\uFEFF")) }
