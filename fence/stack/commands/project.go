// Package commands describes the stack that a repository configures itself: a
// test command, the JUnit XML that it writes, and a canary.
//
// It has no parser. Its tests are those that the base's report shows or that a
// pattern finds in their source, and the fence blanks its scripts by emptying them.
package commands

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// Stack is the configured stack.
var Stack = stack.Stack{Name: config.CommandsStack, Find: find}

type project struct {
	config.Commands
	host     *stack.Host
	declared declarations
	// canaryFiles holds the frozen text of each file that gets a canary. A new one has none.
	canaryFiles map[string][]byte
}

// maxCanaries keeps a run within the mounts that a sandbox takes.
const maxCanaries = 1000

func find(ctx context.Context, source *stack.Source, host *stack.Host) ([]stack.Project, error) {
	p := &project{Commands: host.Commands, host: host}
	if p.Test == "" {
		return nil, nil
	}
	// The folders of tests also hold data, and other stacks' tests.
	texts, err := source.Read(ctx, source.Files(func(name string) bool {
		return p.takesCanary(name) || stack.MatchesAny(p.Tests, name) && (p.Declaration != "" || path.Ext(name) == path.Ext(p.Canary.File))
	})...)
	p.declared, p.canaryFiles = readDeclarations(p.Declaration, texts), texts
	maps.DeleteFunc(p.canaryFiles, func(name string, _ []byte) bool { return !p.takesCanary(name) })
	if len(p.canaryFiles) == 0 && !p.Canary.InEachFile() {
		p.canaryFiles = map[string][]byte{p.Canary.File: nil}
	}
	return []stack.Project{p}, err
}

func (p *project) takesCanary(name string) bool {
	return name == p.Canary.File || p.Canary.InEachFile() && doublestar.MatchUnvalidated(p.Canary.File, name)
}

func (p *project) Stack() string { return "configured commands" }

func (p *project) Units() []stack.Unit {
	return []stack.Unit{{Name: config.CommandsStack, Opaque: true, DigestOf: p.declared.digestOf, Unread: len(p.declared.all) == 0}}
}

func (p *project) Nearest(string) []stack.Unit { return p.Units() }

// Blank is never asked for, since Classify claims no script.
func (p *project) Blank(string, []byte, []byte) stack.Blank { return stack.Blank{PutBack: true} }

// The files, by name, of the build tools and test runners that have no stack of their own.
var (
	manifests = strings.Fields(`Gemfile Gemfile.lock gems.rb gems.locked *.gemspec composer.json composer.lock mix.exs mix.lock
		cpanfile conanfile.* vcpkg.json pubspec.yaml pubspec.lock Package.swift Package.resolved packages.lock.json
		*.cabal cabal.project* stack.yaml* build.zig.zon libs.versions.toml gradle.lockfile deps.edn project.clj *.rockspec`)
	buildFiles = strings.Fields(`CMakeLists.txt *.cmake CMakePresets.json CMakeUserPresets.json meson.build meson.options meson_options.txt
		configure.ac Makefile.am Makefile.in Makefile.PL Build.PL Rakefile *.gradle *.gradle.kts gradle.properties gradlew
		gradle-wrapper.* build.sbt build.xml *.csproj *.fsproj *.sln Directory.Build.* build.zig *.bazel *.bzl .bazelrc BUILD WORKSPACE dune dune-project
		global.json nuget.config NuGet.Config *.props *.targets rebar.config`)
	runnerFiles = strings.Fields(`.rspec .rspec-local .simplecov phpunit.xml phpunit.xml.dist phpunit.dist.xml .proverc .busted .shellspec *.runsettings
		.mocharc* ava.config.* .taprc karma.conf.* jasmine.json cucumber.yml behat.yml codeception.yml dart_test.yaml xunit.runner.json
		junit-platform.properties doctest.h catch.hpp catch_amalgamated.*`)
	products = strings.Fields(`*.o *.a *.obj *.gcda *.gcno *.class *.beam .phpunit.result.cache CMakeCache.txt`)
)

func named(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, path.Base(name)) })
}

func (p *project) Classify(name string) stack.Class {
	switch {
	case stack.MatchesAny(p.Tests, name) || p.takesCanary(name):
		return stack.ATest
	case stack.HasPart(path.Dir(name), "vendor", "third_party", "third-party", "3rdparty", "node_modules"):
		return stack.Vendored
	case named(manifests, name):
		return stack.AManifest
	case named(buildFiles, name):
		return stack.Class{Role: stack.Tooling, What: "a build manifest"}
	case named(runnerFiles, name):
		return stack.AConfig
	}
	return stack.Class{}
}

func (p *project) Leftover(name string) bool {
	return doublestar.MatchUnvalidated(p.Report, name) || named(products, name) || stack.HasPart(name, "CMakeFiles", ".gradle", ".phpunit.cache")
}

func (p *project) Prepare(context.Context, stack.Lay) error {
	if count := len(p.canaryFiles); count == 0 || count > maxCanaries {
		return fault.New("The canary's pattern `%s` matches %d files, and must match from 1 to %d.", p.Canary.File, count, maxCanaries).
			Then("Correct `commands.canary.file` in `%s`.", config.RepositoryFile)
	}
	p.host.Provide(stack.Tools{TestCommand: p.Test})
	return nil
}

func (p *project) Package(ctx context.Context, tree stack.Tree) (stack.Packaging, error) {
	if p.Commands.Package == "" {
		return stack.Packaging{OK: true}, nil
	}
	output, ok, err := p.host.Output(ctx, tree.Dir, sandbox.Spec{Args: stack.Shell(p.Commands.Package)})
	return stack.Packaging{Command: stack.Title(p.Commands.Package), OK: ok, Output: output}, err
}
