package python

import (
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/fault"
)

// needs is what to install from the registry.
type needs struct {
	requirements, constraints, overrides []string
	// excluded are the repository's own packages, whose published copies must stay out.
	excluded []string
}

// gathering follows a project's requirements through the repository's own packages.
type gathering struct {
	*project
	lay      stack.Lay
	needs    needs
	sources  map[string]string
	provided map[string]bool // by name
	taken    map[string]bool // lists, by folder and name
}

var (
	testLists = []string{"test", "tests", "testing", "unit-tests", "hatch-test", "pytest"}
	devLists  = []string{"dev", "develop", "development", "devel", "local", "ci"}
	// pluginOptions says which plugin an option or a setting of pytest's calls for.
	pluginOptions = map[string]string{
		"--cov": "pytest-cov", "-n": "pytest-xdist", "--numprocesses": "pytest-xdist", "--timeout": "pytest-timeout", "timeout": "pytest-timeout",
		"asyncio_mode": "pytest-asyncio", "DJANGO_SETTINGS_MODULE": "pytest-django", "--ds": "pytest-django",
	}
)

// gather also installs the repository's own packages, as only their builds can tell all that they need.
func (p *project) gather(ctx context.Context, lay stack.Lay) (needs, error) {
	g := &gathering{project: p, lay: lay, sources: map[string]string{}, provided: map[string]bool{}, taken: map[string]bool{}}
	var above []*manifest
	for _, dir := range upwards(p.dir) {
		m, err := p.manifest(dir)
		if err != nil {
			return needs{}, err
		}
		above = append(above, m)
		maps.Copy(g.sources, m.sources)
	}
	if err := g.require(ctx, "./"+p.dir+"["+always+"]"); err != nil {
		return needs{}, err
	}
	// What a package of a workspace lacks for testing, the folder above it may have.
	for _, m := range above {
		found, err := g.takeTestLists(ctx, m)
		if err != nil {
			return needs{}, err
		}
		if found {
			break
		}
	}
	if err := g.provideImports(ctx, above); err != nil {
		return needs{}, err
	}
	g.provideRunner()
	for _, m := range above {
		g.needs.constraints, g.needs.overrides = append(g.needs.constraints, m.constraints...), append(g.needs.overrides, m.overrides...)
	}
	pins, err := p.locked(ctx)
	g.needs.constraints = append(g.needs.constraints, pins...)
	return g.needs, err
}

// takeTestLists takes the lists meant for tests or, with none, those for development.
func (g *gathering) takeTestLists(ctx context.Context, m *manifest) (found bool, err error) {
	for _, names := range [][]string{testLists, devLists} {
		for _, name := range names {
			if len(m.optional[name]) > 0 {
				if found, err = true, g.take(ctx, m, name); err != nil {
					return false, err
				}
			}
		}
		if found {
			break
		}
	}
	return found, nil
}

// provideImports adds, from any other list, pytest's plugins and what the suite imports.
func (g *gathering) provideImports(ctx context.Context, above []*manifest) error {
	wanted := map[string]bool{}
	for module := range g.Imports {
		for _, form := range []string{"%", "py%", "python-%", "%-python", "django-%"} {
			wanted[strings.Replace(form, "%", normalized(module), 1)] = true
		}
	}
	for _, m := range above {
		for _, list := range slices.Sorted(maps.Keys(m.optional)) {
			for _, line := range m.optional[list] {
				name, _ := nameOf(line)
				isPlugin := g.Runner.Name == pytest && strings.HasPrefix(name, "pytest") && slices.Contains(devLists, list)
				if (wanted[name] || isPlugin) && !g.provided[name] {
					if err := g.require(ctx, line); err != nil {
						return err
					}
				}
			}
		}
	}
	return nil
}

func (g *gathering) provideRunner() {
	var names []string
	if g.Runner.Name == pytest {
		names = append(names, "pytest")
		for option, plugin := range pluginOptions {
			if g.config.settings[option] != nil || option[0] == '-' && g.config.hasOption(option) {
				names = append(names, plugin)
			}
		}
		if g.Runner.Settings != "" {
			names = append(names, "pytest-django")
		}
	}
	if g.Runner.Settings != "" {
		names = append(names, "django")
	}
	for _, name := range names {
		if !g.provided[name] {
			g.needs.requirements = append(g.needs.requirements, name)
		}
	}
}

func (g *gathering) take(ctx context.Context, m *manifest, list string) error {
	key := m.dir + "\x00" + list
	if g.taken[key] {
		return nil
	}
	g.taken[key] = true
	return g.require(ctx, m.optional[normalized(list)]...)
}

func (g *gathering) require(ctx context.Context, lines ...string) error {
	for _, line := range lines {
		name, extras := nameOf(line)
		g.provided[name] = true
		dir, isOwn, err := g.folderOf(name)
		if err != nil {
			return err
		}
		if !isOwn {
			g.needs.requirements = append(g.needs.requirements, line)
			continue
		}
		m, err := g.addOwn(ctx, dir)
		for i := 0; err == nil && i < len(extras); i++ {
			err = g.take(ctx, m, extras[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// folderOf finds a requirement in the repository.
func (g *gathering) folderOf(name string) (dir string, isOwn bool, err error) {
	if dir, isOwn = strings.CutPrefix(name, "./"); !isOwn {
		dir, isOwn = g.sources[name]
	}
	if isOwn && dir == "" {
		for _, file := range g.source.Files(func(file string) bool { return path.Base(file) == "pyproject.toml" && g.texts[file] != nil }) {
			if m, err := g.manifest(path.Dir(file)); err == nil && m.name == name {
				dir = m.dir
			}
		}
	}
	if isOwn && !g.folders[dir] {
		return "", false, fault.New("The Python project in `%s` requires `%s`, which is no folder of this repository.", g.dir, name).
			Then("Require it by name from a registry, or add its source.")
	}
	return dir, isOwn, nil
}

var extraMarker = regexp.MustCompile(`\bextra\s*==\s*["']([^"']+)["']`)

// addOwn adds one of the repository's packages, and all that it needs.
func (g *gathering) addOwn(ctx context.Context, dir string) (*manifest, error) {
	m, err := g.manifest(dir)
	if err != nil || slices.ContainsFunc(g.own, func(own *ownPackage) bool { return own.dir == dir }) {
		return m, err
	}
	own, err := g.installOwn(ctx, m, g.lay)
	if err != nil {
		return nil, err
	}
	g.own = append(g.own, own)
	maps.Copy(g.sources, m.sources)
	for _, name := range []string{m.name, normalized(own.Name)} {
		if name != "" && (own.Name != "" || m.build != nil || dir != g.dir) {
			g.sources[name], g.needs.excluded = dir, append(g.needs.excluded, name)
		}
	}
	var plain []string
	for _, line := range own.Requires {
		if extra := extraMarker.FindStringSubmatch(line); extra != nil {
			m.add(extra[1], extraMarker.ReplaceAllString(line, `os_name == "posix"`))
		} else {
			plain = append(plain, line)
		}
	}
	return m, g.require(ctx, slices.Concat(m.needs, plain)...)
}
