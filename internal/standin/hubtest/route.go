package hubtest

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
)

var placeholder = regexp.MustCompile(`\{[^}]+\}`)

// route is the operation that a request reaches.
type route struct {
	name       string // "METHOD PATH"
	operation  *openapi3.Operation
	parameters map[string]string
}

// findRoute picks the operation that matches with the most literal text.
// kin-openapi's routers cannot serve, as GitHub lets a ref or a path hold slashes.
func (d *description) findRoute(r *http.Request) (route, error) {
	path := r.URL.EscapedPath()
	for _, template := range d.templates()[r.Method] {
		if !hasLiterals(path, template) {
			continue
		}
		name := r.Method + " " + template
		operation, err := d.operation(name)
		if err != nil {
			return route{}, err
		}
		pattern, compiled := d.patterns.Load(name)
		if !compiled {
			pattern, _ = d.patterns.LoadOrStore(name, patternOf(template, operation))
		}
		if parameters := matchPath(path, template, pattern.(*regexp.Regexp)); parameters != nil {
			return route{name, operation, parameters}, nil
		}
	}
	return route{}, errors.New("GitHub has no such route")
}

// hasLiterals is a quick first test, which spares parsing operations that cannot match.
func hasLiterals(path, template string) bool {
	if !strings.HasSuffix(path, template[strings.LastIndexByte(template, '}')+1:]) {
		return false
	}
	for {
		literal, rest, more := strings.Cut(template, "{")
		if !more {
			return true
		}
		var found bool
		if _, path, found = strings.Cut(path, literal); !found {
			return false
		}
		_, template, _ = strings.Cut(rest, "}")
	}
}

// sortTemplates lists each method's paths, those with the most literal text first.
func (d *description) sortTemplates() map[string][]string {
	templates, literals := map[string][]string{}, map[string]int{}
	for name := range d.parts {
		if method, template, ok := strings.Cut(name, " "); ok {
			templates[method], literals[template] = append(templates[method], template), len(placeholder.ReplaceAllString(template, ""))
		}
	}
	for _, list := range templates {
		slices.SortFunc(list, func(a, b string) int { return cmp.Or(literals[b]-literals[a], strings.Compare(a, b)) })
	}
	return templates
}

func patternOf(template string, operation *openapi3.Operation) *regexp.Regexp {
	return regexp.MustCompile("^" + placeholder.ReplaceAllStringFunc(strings.ReplaceAll(template, ".", `\.`), func(braced string) string {
		if p := operation.Parameters.GetByInAndName("path", strings.Trim(braced, "{}")); p != nil && p.Extensions["x-multi-segment"] == true {
			return "(.*)"
		}
		return "([^/]+)"
	}) + "$")
}

// matchPath returns the path's parameters, or nil if it does not match.
func matchPath(path, template string, pattern *regexp.Regexp) map[string]string {
	match := pattern.FindStringSubmatch(path)
	if match == nil {
		return nil
	}
	parameters := map[string]string{}
	for i, braced := range placeholder.FindAllString(template, -1) {
		parameters[strings.Trim(braced, "{}")], _ = url.PathUnescape(match[i+1]) // net/http has already refused a bad escape
	}
	return parameters
}
