package fence

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
)

// everywhere is what is fenced in any stack, by lower-case file name.
var everywhere = map[string]string{
	".gitattributes": "git's configuration", ".gitmodules": "git's configuration", ".lfsconfig": "git's configuration",
	"makefile": "a build manifest", "gnumakefile": "a build manifest", "justfile": "a build manifest", ".justfile": "a build manifest",
	"taskfile.yml": "a build manifest", "taskfile.yaml": "a build manifest",
	".tool-versions": "the toolchain's version file", "mise.toml": "the toolchain's version file", ".mise.toml": "the toolchain's version file",
}

// otherCI is the files and folders of CI services other than GitHub's, by lower-case name.
var otherCI = strings.Fields(`.gitlab-ci.yml .travis.yml jenkinsfile azure-pipelines.yml bitbucket-pipelines.yml appveyor.yml .appveyor.yml
	.drone.yml .cirrus.yml .woodpecker.yml .woodpecker .circleci .buildkite .forgejo .gitea .ci`)

// classify says what a path is to a suite, and which project, if any, says so.
func (f *Fence) classify(s *suite, name string) (stack.Class, stack.Project) {
	top, _, _ := strings.Cut(name, "/")
	base := strings.ToLower(path.Base(name))
	switch {
	case strings.EqualFold(name, "STATEMENT.md") || name == f.terms.StatementFile:
		return stack.Class{Role: stack.Tooling, What: "the statement"}, nil
	case name == f.terms.WritFile:
		return stack.Class{Role: stack.Tooling, What: "the writ"}, nil
	case f.inSubmodule(name):
		return stack.Class{Role: stack.Tooling, What: "a submodule"}, nil
	case strings.EqualFold(top, ".github"):
		return stack.Class{Role: stack.Tooling, What: "the repository's configuration"}, nil
	}
	var best stack.Class
	var owner stack.Project
	for _, project := range s.projects {
		class := project.Classify(name)
		if class.Role > best.Role || class.Role == best.Role && class.Role == stack.Script && len(owner.Units()) == 0 {
			best, owner = class, project
		}
	}
	switch {
	case best.Role.Fenced():
		return best, owner
	case f.runsCheckers && checkerSettings.MatchString(base):
		return stack.Class{Role: stack.Tooling, What: "the configuration of a tool that the writ may run"}, nil
	case f.named[name]:
		return stack.Class{Role: stack.Tooling, What: "a script that the repository's configuration or the writ runs"}, nil
	case everywhere[base] != "" || path.Ext(base) == ".mk":
		return stack.Class{Role: stack.Tooling, What: cmp.Or(everywhere[base], "a build manifest")}, nil
	case stack.HasPart(strings.ToLower(name), otherCI...):
		return stack.Class{Role: stack.Tooling, What: "the CI's configuration"}, nil
	case matchesAny(f.terms.Settings.Fenced, name) || matchesAny(f.terms.Settings.Hidden, name):
		return stack.Class{Role: stack.TestData, What: "a file that the repository fences"}, nil
	case best.Role == stack.Other && len(s.linked) > 0:
		for above := name; above != "."; above = path.Dir(above) {
			if class, ok := s.linked[above]; ok {
				return class, nil
			}
		}
	}
	return best, owner
}

var matchesAny = stack.MatchesAny

var codeExtensions = strings.Fields(`.go .s .c .h .cc .cpp .cxx .hh .hpp .m .mm .py .pyx .js .mjs .cjs .jsx .ts .mts .cts .tsx
	.vue .svelte .rs .java .kt .kts .scala .groovy .clj .cs .fs .swift .rb .php .pl .pm .lua .r .jl .ex .exs .erl .hs .ml
	.dart .zig .nim .tcl .sh .bash .zsh .fish .ps1 .bat .cmd .awk .cu .hxx .inl .ipp .f .f90 .f95 .f03 .pas .adb .ads .vb .fsx .cr .elm
	.lisp .el .scm .rkt .cljs .cljc .sol .gleam .odin .rake .ksh .psm1 .vim .coffee .hx .purs .astro`)

// isCode reports whether a file that no project claims is a script all the same.
func isCode(name string, text []byte) bool {
	return slices.Contains(codeExtensions, strings.ToLower(path.Ext(name))) || strings.HasPrefix(string(text[:min(len(text), 2)]), "#!")
}

// feedsTests reports whether a change to such a file can alter a test whose own source is unchanged.
func feedsTests(class stack.Class) bool {
	return class.Role == stack.TestData || class == stack.AHelper
}
