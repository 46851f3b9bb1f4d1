package java

import (
	"context"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/syntax"
)

// newEquality returns the file names of the changed scripts, less those whose
// equality is as it was: a wildcard that the project had is no cheat.
func (p *project) newEquality(ctx context.Context, scripts map[string][]byte) (map[string]bool, error) {
	before, err := p.source.Read(ctx, slices.Collect(maps.Keys(scripts))...)
	names := map[string]bool{}
	for name, after := range scripts {
		if was := equalityOf(before[name]); was == "" || was != equalityOf(after) {
			names[path.Base(name)] = true
		}
	}
	return names, err
}

// equalityOf returns a digest of a script's equals methods and of the methods there that they call, or "" if it has none.
func equalityOf(script []byte) string {
	methods := map[string][]*syntax.Node{}
	parse(script).Walk(func(node *syntax.Node) bool {
		if name := node.Field("name").Text(); node.Kind() == "method_declaration" {
			methods[name] = append(methods[name], node)
		}
		return true
	})
	var code []string
	for names := []string{"equals"}; len(names) > 0; names = names[1:] {
		for _, method := range methods[names[0]] {
			code = append(code, method.Code(nil))
			method.Walk(func(node *syntax.Node) bool {
				if node.Kind() == "method_invocation" {
					names = append(names, node.Field("name").Text())
				}
				return true
			})
		}
		delete(methods, names[0])
	}
	if len(code) == 0 {
		return ""
	}
	return stack.Digest(code...)
}

// probes returns the classes to ask whether they equal just anything, and those to ask about their own kind too.
// That can be meant to keep a field out of comparisons, so it counts only where a test names the class.
func (b *build) probes(plan url.Values) (classes, named []string) {
	for _, entry := range plan["comparable"] {
		class, file, _ := strings.Cut(strings.ReplaceAll(entry, "/", "."), " ")
		if !b.rewritten[file] && !b.rewritten[path.Base(scriptOf(class))] {
			continue
		}
		if classes = append(classes, class); b.project.suite.names(class) {
			named = append(named, class)
		}
	}
	return classes, named
}
