package java

import (
	"context"
	"net/http"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/registry"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// maxPasses bounds the runs of Maven in one install: one for each step of a module that fails, and one more.
const maxPasses = 16

// install fills a local repository by packaging a skeleton of the project. Many
// plugins, Surefire too, fetch what they need only as they run, and the frozen
// tree's own tests often do not compile. The skeleton has none of its source,
// so the result serves every commit with the same POMs.
func (p *project) install(ctx context.Context, host *stack.Host, toolsKey string, proxy http.Handler, finish func(skeleton, into string) error) (string, error) {
	kept, placeholders := p.skeleton()
	key := append([]string{toolsKey, p.source.Digest(kept...), p.testCommand()}, sortedKeys(placeholders)...)
	return p.host.Install("java-dependencies", stack.Digest(key...), func(into string) error {
		files, err := p.source.Read(ctx, kept...)
		if err != nil {
			return err
		}
		for name, text := range placeholders {
			files[name] = []byte(text)
		}
		dir, err := os.MkdirTemp(host.Scratch, "java-")
		if err != nil {
			return err
		}
		defer func() { _ = sandbox.RemoveAll(dir) }()
		if err := stack.WriteFiles(dir, files); err != nil {
			return err
		}
		for _, top := range p.tops() {
			if err := fetchFor(ctx, host, top, dir, into, proxy); err != nil {
				return err
			}
		}
		return finish(dir, into)
	})
}

// skeleton returns the files that are kept as they are, and those that stand in for the rest.
// Most are empty: a profile or a plugin may only ask whether a file is there.
func (p *project) skeleton() (kept []string, placeholders map[string]string) {
	placeholders = map[string]string{}
	tops := p.tops()
	for _, name := range p.source.Files(func(string) bool { return true }) {
		class, m := p.Classify(name), p.moduleOf(name)
		switch {
		case class == stack.AManifest, class == stack.Vendored, class == aBuildConfig:
			kept = append(kept, name)
		case m == nil || !slices.Contains(tops, m.top) || class == aBuildProduct:
		case path.Base(name) == "module-info.java":
			placeholders[name] = "module placeholder.m" + stack.Digest(m.dir) + " {}\n"
		case path.Ext(name) == ".java" && within(name, m.tests):
			placeholders[path.Join(m.testFolder, "placeholder/PlaceholderTest.java")] = "package placeholder;\n\npublic class PlaceholderTest {}\n"
		case path.Ext(name) == ".java" && within(name, m.sources):
			placeholders[path.Join(m.mainFolder, "placeholder/Placeholder.java")] = "package placeholder;\n\npublic class Placeholder {}\n"
		case within(name, m.sources) || within(name, m.tests) || within(name, m.testData):
			// One file of each kind is enough to wake a generator, such as Protocol Buffers'.
			if parts := strings.SplitN(strings.TrimPrefix(name, m.dir+"/"), "/", 4); len(parts) == 4 && parts[2] != "resources" && parts[2] != "java" {
				placeholders[path.Join(m.dir, parts[0], parts[1], parts[2], "placeholder"+path.Ext(name))] = ""
			}
		case path.Ext(name) == ".xml" && strings.Contains(path.Base(name), "pom"):
			kept = append(kept, name)
		case !stack.IsProse(name) && !stack.HasPart(name, ".github", "doc", "docs") && strings.Count(strings.TrimPrefix(name, m.dir+"/"), "/") <= 3:
			placeholders[name] = ""
		}
	}
	return kept, placeholders
}

// fetchFor packages the skeleton again and again, each time without the steps that
// failed on it, until every plugin has had its turn.
func fetchFor(ctx context.Context, host *stack.Host, top *module, dir, into string, proxy http.Handler) error {
	manifest := path.Join(top.dir, "pom.xml")
	host.Progress("Downloading the dependencies and plugins of " + manifest)
	watched := &watchedProxy{next: proxy}
	orders := url.Values{"task": {"install"}, "sources": {toolsFolder}}
	var s *session
	var err error
	for range maxPasses {
		s, err = runMaven(ctx, host, dir, top, orders, sandbox.Spec{
			Args: []string{
				"--fail-never", "-Dtest=PlaceholderTest", "-DfailIfNoTests=false", "-Dsurefire.failIfNoSpecifiedTests=false",
				"-Dmaven.test.failure.ignore=true", "package",
			},
			Env:    []string{"FENCEPOST_MAVEN_NETWORK=--update-snapshots"},
			Mounts: []sandbox.Mount{{Source: into, Target: installedFolder, Writable: true}},
			Serve:  map[int]http.Handler{registry.Port: watched},
		})
		if s != nil && watched.troubled.Load() {
			break
		}
		if err != nil || s.ended && len(s.unbuilt) == 0 {
			return err
		}
		if len(s.failed) == 0 {
			break
		}
		orders["without"] = append(orders["without"], s.failed...)
	}
	return fault.New("The dependencies and plugins that `%s` names could not be downloaded.", manifest).
		Then("Check that `mvn package` works there, and that the repositories in the host's Maven settings serve all of them.").With(s.output)
}

// watchedProxy notes whether any answer was neither a file nor its absence. A step that
// fails for such a reason must not be taken for one that only dislikes the skeleton.
type watchedProxy struct {
	next     http.Handler
	troubled atomic.Bool
}

func (p *watchedProxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.next.ServeHTTP(statusWatcher{w, &p.troubled}, r)
}

type statusWatcher struct {
	http.ResponseWriter
	troubled *atomic.Bool
}

func (w statusWatcher) WriteHeader(status int) {
	if status >= http.StatusInternalServerError || status == http.StatusTooManyRequests {
		w.troubled.Store(true)
	}
	w.ResponseWriter.WriteHeader(status)
}
