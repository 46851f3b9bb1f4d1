package hubtest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
)

// packageDir is read before any test can change the working directory.
var packageDir, _ = os.Getwd() // without it, the descriptions are reported missing

var loadGitHub = sync.OnceValues(func() (*github, error) { return load(packageDir) })

// github holds GitHub's two descriptions.
type github struct {
	rest     *description
	webhooks *description
	compiled openapi3.JSONSchema2020Cache

	soundReplies sync.Map
}

// load reads the descriptions of the module that dir is in.
func load(dir string) (*github, error) {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	cache := filepath.Join(dir, ".cache", "github-openapi")
	rest, err := readDescription(filepath.Join(cache, "rest"))
	if err != nil {
		return nil, err
	}
	webhooks, err := readDescription(filepath.Join(cache, "webhooks"))
	return &github{rest: rest, webhooks: webhooks}, err
}

// description is an OpenAPI document whose operations are parsed on first use:
// parsing all of GitHub's would take longer than the tests.
type description struct {
	parts      map[string]string // JSON, by "METHOD PATH" or by a component's $ref
	operations sync.Map          // by "METHOD PATH": func() (*openapi3.Operation, error)
	patterns   sync.Map          // likewise: *regexp.Regexp
	templates  func() map[string][]string
}

func readDescription(path string) (*description, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("GitHub's API descriptions are missing; run scripts/github-openapi to fetch them: %w", err)
	}
	d := &description{parts: map[string]string{}}
	for line := range strings.Lines(string(data)) {
		name, part, _ := strings.Cut(line, "\t")
		d.parts[name] = part
	}
	d.templates = sync.OnceValue(d.sortTemplates)
	return d, nil
}

func (d *description) operation(name string) (*openapi3.Operation, error) {
	parse, _ := d.operations.LoadOrStore(name, sync.OnceValues(func() (*openapi3.Operation, error) { return d.parse(name) }))
	return parse.(func() (*openapi3.Operation, error))()
}

var componentRef = regexp.MustCompile(`#/components/([^/"]+)/([^/"]+)`)

// parse loads a document of one operation and the components that it reaches.
func (d *description) parse(name string) (*openapi3.Operation, error) {
	if d.parts[name] == "" {
		return nil, fmt.Errorf("GitHub describes no %s", name)
	}
	components := map[string]map[string]json.RawMessage{}
	for queue := []string{name}; len(queue) > 0; queue = queue[1:] {
		for _, match := range componentRef.FindAllStringSubmatch(d.parts[queue[0]], -1) {
			ref, kind, component := match[0], match[1], match[2]
			if components[kind] == nil {
				components[kind] = map[string]json.RawMessage{}
			}
			if components[kind][component] == nil {
				components[kind][component] = json.RawMessage(d.parts[ref])
				queue = append(queue, ref)
			}
		}
	}
	data, err := json.Marshal(map[string]any{
		"openapi":    json.RawMessage(d.parts["openapi"]),
		"paths":      map[string]any{"/": map[string]any{"post": json.RawMessage(d.parts[name])}},
		"components": components,
	})
	if err != nil {
		return nil, err
	}
	doc, err := openapi3.NewLoader().LoadFromData(data)
	if err != nil {
		return nil, fmt.Errorf("load the description of %s: %w", name, err)
	}
	correct(name, doc)
	return doc.Paths.Value("/").Post, nil
}
