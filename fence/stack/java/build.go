package java

import (
	"bytes"
	"context"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// checkers are the plugins that only judge, measure or tidy code. A build for the
// tests does without them, as a blanked script would not please them; the package step has them all.
var checkers = []string{
	"animal-sniffer-maven-plugin", "apache-rat-plugin", "editorconfig-maven-plugin", "findbugs-maven-plugin", "fmt-maven-plugin",
	"forbiddenapis", "formatter-maven-plugin", "git-code-format-maven-plugin", "impsort-maven-plugin", "jacoco-maven-plugin",
	"license-maven-plugin", "maven-checkstyle-plugin", "maven-enforcer-plugin", "maven-javadoc-plugin", "maven-pmd-plugin",
	"modernizer-maven-plugin", "pitest-maven", "prettier-maven-plugin", "sortpom-maven-plugin", "spotbugs-maven-plugin",
	"spotless-maven-plugin", "spring-javaformat-maven-plugin",
}

// build is the compiled classes of one tree.
type build struct {
	project  *project
	tree     stack.Tree
	sessions map[*module]*session // by top
	// stamps holds the compiled classes and copied resources as Maven left them.
	stamps  map[string]stamp
	elapsed time.Duration
	// rewritten holds the changed scripts whose equals method is new or changed, by file name.
	rewritten map[string]bool
	// blanked holds the scripts with emptied functions.
	blanked []string
}

func (p *project) Build(ctx context.Context, tree stack.Tree, units []stack.Unit) (stack.Build, error) {
	started := time.Now()
	scripts := map[string][]byte{}
	for _, name := range tree.Changed {
		if path.Ext(name) == ".java" {
			scripts[name] = stack.ReadRegular(tree.Dir, name)
		}
	}
	rewritten, err := p.newEquality(ctx, scripts)
	if err != nil {
		return nil, err
	}
	b := &build{project: p, tree: tree, sessions: map[*module]*session{}, rewritten: rewritten}
	for name, text := range scripts {
		if bytes.Contains(text, []byte(blankMark)) {
			b.blanked = append(b.blanked, name)
		}
	}
	laid, err := p.stampScripts(tree.Dir)
	if err != nil {
		return nil, err
	}
	var all []url.Values
	for _, top := range p.tops() {
		orders := url.Values{"without": checkers, "assertion": assertions, "wildcard": p.suite.wildcards()}
		for _, unit := range units {
			if p.modules[unit.Name].top == top {
				orders.Add("module", path.Join(stack.Checkout, unit.Name))
			}
		}
		if !orders.Has("module") {
			continue
		}
		s, err := runMaven(ctx, p.host, tree.Dir, top, orders, sandbox.Spec{Args: []string{"--fail-at-end", "test"}})
		if err != nil {
			return nil, err
		}
		if len(s.unresolved) > 0 {
			return nil, notInstalled(top, strings.Join(s.unresolved, "\n"))
		}
		b.sessions[top] = s
		for _, plans := range s.plans {
			all = append(all, plans...)
		}
	}
	p.keep(b, laid)
	b.stamps, err = stampFolders(tree.Dir, outputsOf(all))
	b.elapsed = time.Since(started)
	return b, err
}

func (b *build) Close() {}

// lossAtBuild matches a compiler's error, an annotation processor's crash, or what follows from a method that has returned null.
var lossAtBuild = regexp.MustCompile(`\.java:\[\d|Fatal error compiling: [\w.]+Exception|NullPointerException`)

// missesABlank reports whether a build failed for want of an emptied function that it runs, as an annotation processor's.
func (b *build) missesABlank(output string) bool {
	isAtFault := func(script string) bool { return strings.Contains(output, script+":") }
	return len(b.blanked) > 0 && lossAtBuild.MatchString(output) && !slices.ContainsFunc(b.blanked, isAtFault)
}

func notInstalled(top *module, detail string) error {
	return fault.New("Building `%s` needs something that was not downloaded beforehand.", path.Join(top.dir, "pom.xml")).
		Then("Check that the host's Maven repositories serve it, and name it in the POM as a dependency of the plugin that wants it.").With(detail)
}
