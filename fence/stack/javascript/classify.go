package javascript

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
)

var (
	testFolders = []string{"test", "tests", "__tests__", "test-d", "e2e", "cypress"}
	dataFolders = []string{"__snapshots__", "__file_snapshots__", "__image_snapshots__", "__fixtures__", "testdata"}

	testName   = regexp.MustCompile(`[^/]\.(test|spec)(-d)?\.[cm]?[jt]sx?$`)
	typeTest   = regexp.MustCompile(`(-d|\.d)\.[cm]?tsx?$`)
	lockFiles  = []string{"package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"}
	installing = []string{".npmrc", ".yarnrc", ".yarnrc.yml", "pnpm-workspace.yaml", ".pnpmfile.cjs", ".pnpmfile.mjs", ".pnp.cjs", ".pnp.loader.mjs"}
	// Vite loads PostCSS's configuration into Vitest's main process.
	runnerConfig = regexp.MustCompile(`^((jest|vitest|vite|babel|postcss)([.-][\w.-]+)?\.(config|workspace|projects)(\.[\w-]+)*\.([cm]?[jt]s|json)|` +
		`node\.config\.json|jest-preset\.\w+|\.(babelrc|swcrc|postcssrc|c8rc|nycrc|env\.test)(\.\w+)*)$`)
	buildConfig = regexp.MustCompile(`^([tj]sconfig(\.[\w.-]+)?\.json|(rollup|rolldown|webpack|tsup|tsdown|esbuild|build)\.config(\.\w+)+|` +
		`(turbo|nx|lerna)\.jsonc?|\.npmignore|binding\.gyp)$`)

	aBuildManifest = stack.Class{Role: stack.Tooling, What: "a build manifest"}
)

func hasTestName(name string) bool { return testName.MatchString(name) }

func isTypeTest(name string) bool { return typeTest.MatchString(name) }

func isInstalled(name string) bool { return stack.HasPart(name, "node_modules", ".yarn") }

func isPatch(name string) bool { return path.Ext(name) == ".patch" && stack.HasPart(name, "patches") }

func (p *project) Classify(name string) stack.Class {
	base := path.Base(name)
	switch {
	case isInstalled(name):
		return stack.Vendored
	case base == "package.json" || slices.Contains(lockFiles, base) || slices.Contains(installing, base):
		return stack.AManifest
	case hasTestName(name) || p.tests[name] != nil:
		return stack.ATest
	}
	if k := p.packageOf(name); k != nil && k.root.tested {
		if class := p.classifyIn(k, name); class.Role != stack.Other {
			return class
		}
	}
	if isScript(name) {
		return stack.AScript
	}
	return stack.Class{}
}

// classifyIn is for the files of a package whose tests are run.
func (p *project) classifyIn(k *pkg, name string) stack.Class {
	inner, base := relative(k.dir, name), path.Base(name)
	switch {
	case runnerConfig.MatchString(base):
		return stack.AConfig
	case buildConfig.MatchString(base):
		return aBuildManifest
	case base == ".nvmrc" || base == ".node-version":
		return stack.Class{Role: stack.Tooling, What: "the toolchain's version file"}
	case isPatch(name):
		return stack.AManifest
	case stack.HasPart(inner, dataFolders...) || path.Ext(base) == ".snap" || path.Ext(base) == ".snapshot":
		return stack.SomeData
	case stack.HasPart(inner, "__mocks__"):
		return stack.AHelper
	case !p.source.Has(name) && !stack.HasPart(inner, testFolders...) && p.foundByNode(name):
		return stack.ATest
	}
	for above := name; above != k.dir; above = path.Dir(above) {
		if class, known := p.fenced[above]; known {
			if class == stack.SomeData && isScript(name) {
				return stack.AHelper
			}
			return class
		}
	}
	switch {
	case !stack.HasPart(path.Dir(inner), testFolders...):
		return stack.Class{}
	case isScript(name):
		return stack.AHelper
	}
	return stack.SomeData
}

// foundByNode reports whether a test script's bare `node --test` would run a file, for its name alone.
func (p *project) foundByNode(name string) bool {
	for _, s := range p.suites {
		if s.runner.kind == nodeTest && s.runner.program.script != "" && stack.Within(name, s.pkg.dir) {
			if _, paths := s.runner.sorted(); len(paths) == 0 && s.runner.selects(relative(s.pkg.dir, name), nil) {
				return true
			}
		}
	}
	return false
}

func (p *project) Leftover(name string) bool {
	base := path.Base(name)
	if stack.HasPart(name, "node_modules", ".nyc_output", ".turbo", ".nx", ".swc", ".vite", ".vitest", ".pnpm-store") ||
		path.Ext(base) == ".tsbuildinfo" || base == ".eslintcache" || base == "install-state.gz" || strings.Contains(base, ".timestamp-") {
		return true
	}
	k := p.packageOf(name)
	if k == nil {
		return false
	}
	top, _, nested := strings.Cut(relative(k.dir, name), "/")
	if !nested {
		return path.Ext(base) == ".tgz"
	}
	return (top == "coverage" || slices.Contains(k.outputFolders(), top)) && !p.folders[k.file(top)]
}

// outputFolders returns where the package's build may put what it makes.
func (k *pkg) outputFolders() []string {
	if k.script("build") == "" && k.script("pretest") == "" {
		return nil
	}
	folders := []string{"dist"}
	for _, entry := range k.entries() {
		if top, _, nested := strings.Cut(relative(k.dir, entry), "/"); nested && top != "src" && top != "bin" {
			folders = append(folders, top)
		}
	}
	return folders
}
