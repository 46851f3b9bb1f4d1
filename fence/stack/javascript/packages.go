package javascript

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"gopkg.in/yaml.v3"

	"github.com/fencepost/fencepost/fence/stack"
)

// pkg is a folder with a package.json.
type pkg struct {
	dir      string
	manifest object
	// unreadable is why the manifest is empty, if it is no JSON object.
	unreadable error
	// root is the package at which it is installed: its workspace's, or itself.
	root    *pkg
	members []*pkg // of a root, itself first
	tested  bool   // on a root: some member has a suite
	// byCommands is set on a root when the repository's configured commands run some member's suite.
	byCommands bool
	// mounted is set by Prepare when the package's node_modules is the host's, and read-only.
	mounted bool
	// Prepare sets these on a root: its package manager, and where that and Node are.
	manager string
	path    []string
}

// object is JSON whose fields come in many shapes.
type object map[string]any

func parseObject(text []byte) (object, error) {
	var parsed object
	err := json.Unmarshal(bytes.TrimPrefix(text, []byte("\uFEFF")), &parsed)
	return parsed, err
}

func (o object) text(key string) string {
	text, _ := o[key].(string)
	return text
}

func (o object) object(key string) object {
	inner, _ := o[key].(map[string]any)
	return inner
}

// stringsIn returns every string in a JSON value, at any depth.
func stringsIn(values ...any) []string {
	var all []string
	for _, value := range values {
		switch value := value.(type) {
		case string:
			all = append(all, value)
		case []any:
			all = append(all, stringsIn(value...)...)
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				all = append(all, stringsIn(value[key])...)
			}
		}
	}
	return all
}

func (k *pkg) script(name string) string { return k.manifest.object("scripts").text(name) }

func (k *pkg) file(name string) string { return path.Join(k.dir, name) }

// dependencies maps the name of each, of any kind, to what is asked for.
func (k *pkg) dependencies() object {
	all := object{}
	for _, kind := range []string{"peerDependencies", "optionalDependencies", "devDependencies", "dependencies"} {
		maps.Copy(all, k.manifest.object(kind))
	}
	return all
}

// entries returns the files, or patterns, through which others use the package.
func (k *pkg) entries() []string {
	var entries []string
	for _, entry := range stringsIn(k.manifest["main"], k.manifest["module"], k.manifest["exports"], k.manifest["bin"]) {
		entries = append(entries, k.file(entry))
	}
	return entries
}

// siblings returns the members of its workspace that a package depends on.
func (k *pkg) siblings() []*pkg {
	wanted := k.dependencies()
	return slices.DeleteFunc(slices.Clone(k.root.members), func(other *pkg) bool {
		return other == k || wanted[other.manifest.text("name")] == nil
	})
}

// withSiblings returns packages and all that they depend on, each after its dependencies.
func withSiblings(packages ...*pkg) []*pkg {
	var ordered []*pkg
	seen := map[*pkg]bool{}
	var visit func(*pkg)
	visit = func(k *pkg) {
		if !seen[k] {
			seen[k] = true
			for _, sibling := range k.siblings() {
				visit(sibling)
			}
			ordered = append(ordered, k)
		}
	}
	for _, k := range packages {
		visit(k)
	}
	return ordered
}

// samples are the folders whose packages are for show or for a test to work on.
var samples = strings.Fields(`example examples sample samples demo demos template templates playground vendor third_party
	fixture fixtures __fixtures__ testdata test tests __tests__ e2e`)

func (p *project) findPackages(ctx context.Context) error {
	names := p.source.Files(func(name string) bool {
		return (path.Base(name) == "package.json" || path.Base(name) == "pnpm-workspace.yaml") && !isInstalled(name)
	})
	texts, err := p.source.Read(ctx, names...)
	if err != nil {
		return err
	}
	slices.SortStableFunc(names, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	globs := map[*pkg][]string{}
	for _, name := range names {
		if path.Base(name) != "package.json" {
			continue
		}
		k := &pkg{dir: path.Dir(name)}
		k.manifest, k.unreadable = parseObject(texts[name])
		above := p.packageOf(name)
		switch {
		case above != nil && isMember(globs[above.root], relative(above.root.dir, k.dir)):
			k.root = above.root
		case above != nil && (k.script("test") == "" || stack.HasPart(relative(above.dir, k.dir), samples...)):
			continue
		case above == nil && stack.HasPart(k.dir, "testdata", "fixtures", "vendor", "third_party", "examples"):
			continue
		default:
			k.root, globs[k] = k, workspaceGlobs(k.manifest, texts[k.file("pnpm-workspace.yaml")])
		}
		k.root.members, p.packages[k.dir] = append(k.root.members, k), k
	}
	return nil
}

func workspaceGlobs(manifest object, pnpmWorkspace []byte) []string {
	var pnpm struct{ Packages []string }
	_ = yaml.Unmarshal(pnpmWorkspace, &pnpm) // pnpm has better words for a broken one
	listed, _ := manifest["workspaces"].([]any)
	return append(pnpm.Packages, stringsIn(listed, manifest.object("workspaces")["packages"])...)
}

func isMember(globs []string, dir string) (member bool) {
	for _, glob := range globs {
		pattern, excludes := strings.CutPrefix(glob, "!")
		if doublestar.MatchUnvalidated(path.Clean(pattern), dir) {
			if member = true; excludes {
				return false
			}
		}
	}
	return member
}

// packageOf returns the package that a file belongs to, or nil.
func (p *project) packageOf(name string) *pkg {
	for name != "." && name != "/" {
		if name = path.Dir(name); p.packages[name] != nil {
			return p.packages[name]
		}
	}
	return nil
}

func (p *project) inOrder() []*pkg {
	return slices.SortedFunc(maps.Values(p.packages), func(a, b *pkg) int { return strings.Compare(a.dir, b.dir) })
}

// relative returns name as seen from a folder that holds it.
func relative(folder, name string) string { return strings.TrimPrefix(name, folder+"/") }
