package hubtest

import (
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
	var candidates []string
	for name := range d.parts {
		if template, ok := strings.CutPrefix(name, r.Method+" "); ok && hasLiterals(r.URL.EscapedPath(), template) {
			candidates = append(candidates, name)
		}
	}
	literals := func(name string) int { return len(placeholder.ReplaceAllString(name, "")) }
	slices.Sort(candidates)
	slices.SortStableFunc(candidates, func(a, b string) int { return literals(b) - literals(a) })

	for _, name := range candidates {
		operation, err := d.operation(name)
		if err != nil {
			return route{}, err
		}
		if parameters := matchPath(r.URL.EscapedPath(), strings.TrimPrefix(name, r.Method+" "), operation); parameters != nil {
			return route{name, operation, parameters}, nil
		}
	}
	return route{}, errors.New("GitHub has no such route")
}

// hasLiterals is a quick first test, which spares parsing operations that cannot match.
func hasLiterals(path, template string) bool {
	for {
		literal, rest, more := strings.Cut(template, "{")
		if !more {
			return strings.HasSuffix(path, literal)
		}
		var found bool
		if _, path, found = strings.Cut(path, literal); !found {
			return false
		}
		_, template, _ = strings.Cut(rest, "}")
	}
}

// matchPath returns the path's parameters, or nil if it does not match.
func matchPath(path, template string, operation *openapi3.Operation) map[string]string {
	var names []string
	pattern := placeholder.ReplaceAllStringFunc(strings.ReplaceAll(template, ".", `\.`), func(braced string) string {
		name := strings.Trim(braced, "{}")
		names = append(names, name)
		if p := operation.Parameters.GetByInAndName("path", name); p != nil && p.Extensions["x-multi-segment"] == true {
			return "(.*)"
		}
		return "([^/]+)"
	})
	match := regexp.MustCompile("^" + pattern + "$").FindStringSubmatch(path)
	if match == nil {
		return nil
	}
	parameters := map[string]string{}
	for i, name := range names {
		parameters[name], _ = url.PathUnescape(match[i+1]) // net/http has already refused a bad escape
	}
	return parameters
}
