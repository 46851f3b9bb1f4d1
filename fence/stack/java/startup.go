package java

import (
	"context"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/sandbox"
)

const (
	// classArchive holds the classes that Maven, its plugins and javac load, ready to be mapped into a JVM.
	classArchive = "maven.jsa"
	// archivingJDK is the first with long support that can write one.
	archivingJDK = 17
)

// briefRunOptions suit a JVM to a run that ends too soon to gain from the optimising compiler or from a
// concurrent collector. Without the first, deep recursion, such as javac's, needs a deeper stack.
func briefRunOptions(choosesCollector bool) []string {
	options := []string{"-XX:TieredStopAtLevel=1", "-Xss32m", "-XX:-UsePerfData"}
	if choosesCollector {
		return options
	}
	return append(options, "-XX:+UseSerialGC")
}

func (p *project) mavenOptions(ctx context.Context) (string, error) {
	own := p.source.Files(func(name string) bool { return path.Base(name) == "jvm.config" })
	choosesCollector, err := p.anyHolds(ctx, own, "GC")
	return strings.Join(briefRunOptions(choosesCollector), " "), err
}

// archiveClasses builds the skeleton once more, to write the archive. Maven only starts more slowly without one.
func (p *project) archiveClasses(ctx context.Context, host *stack.Host, skeleton, into, options string) error {
	// Only a build with something to compile loads javac.
	clean := []string{"rm", "-rf", "--"}
	for _, m := range p.judged() {
		clean = append(clean, m.output)
	}
	if _, _, err := host.Output(ctx, skeleton, sandbox.Spec{Args: clean}); err != nil {
		return err
	}
	s, err := runMaven(ctx, host, skeleton, p.tops()[0], url.Values{"without": checkers}, sandbox.Spec{
		Args:   []string{"--fail-never", "package"},
		Env:    []string{"MAVEN_OPTS=" + options + " -XX:ArchiveClassesAtExit=" + installedFolder + "/" + classArchive},
		Mounts: []sandbox.Mount{{Source: into, Target: installedFolder, Writable: true}},
	})
	if err == nil && !s.exited {
		return os.RemoveAll(filepath.Join(into, classArchive)) // it may be cut short
	}
	return err
}
