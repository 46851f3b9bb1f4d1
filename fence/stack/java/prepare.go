package java

import (
	"context"
	"embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// Where sandboxes find what is installed.
const (
	toolsFolder     = "/fencepost/java/tools"
	mavenFolder     = "/fencepost/java/maven"
	installedFolder = "/fencepost/java/installed"
)

// jvmFiles is the source of the extension and the witness, and what Maven is started with.
//
//go:embed jvm
var jvmFiles embed.FS

func (p *project) Prepare(ctx context.Context, _ stack.Lay) error {
	need, err := p.readNeed(ctx)
	if err != nil {
		return err
	}
	java, err := need.choose(installedJDKs(ctx))
	if err != nil {
		return err
	}
	p.jdkAdvice = need.advice(java)
	maven, err := installedMaven()
	if err != nil {
		return err
	}
	proxy, err := operatorProxy(maven)
	if err != nil {
		return err
	}
	if maven, err = p.chooseMaven(ctx, proxy, maven); err != nil {
		return err
	}
	libraries, _ := filepath.Glob(filepath.Join(maven, "lib", "*.jar"))
	for i := range libraries {
		libraries[i], _ = filepath.EvalSymlinks(libraries[i])
	}
	// A system's package is made of links that hold only where it lies.
	mavenInside := mavenFolder
	if stack.Within(maven, "/usr/share") {
		mavenInside = maven
	}
	options, err := p.mavenOptions(ctx)
	if err != nil {
		return err
	}
	tools := stack.Tools{
		Version:     "JDK " + java.version + ", Maven " + stack.Digest(libraries...),
		Mounts:      []sandbox.Mount{{Source: java.home, Target: java.home}},
		Path:        []string{toolsFolder + "/bin", filepath.Join(java.home, "bin")},
		Env:         []string{"JAVA_HOME=" + java.home, "MAVEN_HOME=" + mavenInside, "MAVEN_OPTS=" + options},
		TestCommand: p.testCommand(),
	}
	// The installation's own settings.xml, in conf, may hold credentials.
	for _, part := range []string{"bin", "boot", "lib", "conf/logging"} {
		if folder, err := filepath.EvalSymlinks(filepath.Join(maven, part)); err == nil && stack.Within(folder, maven) {
			tools.Mounts = append(tools.Mounts, sandbox.Mount{Source: folder, Target: filepath.Join(mavenInside, part)})
		}
	}
	key := stack.Digest(tools.Version, java.home, digestOf(jvmFiles))
	own, err := p.host.Install("java-tools", key, func(into string) error { return compileExtension(ctx, p.host.Alone(tools), into, mavenInside) })
	if err != nil {
		return err
	}
	tools.Mounts = append(tools.Mounts, sandbox.Mount{Source: own, Target: toolsFolder})
	dependencies, err := p.install(ctx, p.host.Alone(tools), key, proxy, func(skeleton, into string) error {
		if java.major < archivingJDK {
			return nil
		}
		return p.archiveClasses(ctx, p.host.Alone(tools), skeleton, into, options)
	})
	if err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(dependencies, classArchive)); err == nil {
		tools.Env = append(tools.Env, "MAVEN_OPTS="+options+" -Xlog:cds*=off -XX:SharedArchiveFile="+installedFolder+"/"+classArchive)
	}
	tools.Mounts = append(tools.Mounts, sandbox.Mount{Source: dependencies, Target: installedFolder})
	p.host.Provide(tools)
	return nil
}

func (p *project) testCommand() string {
	var commands []string
	for _, top := range p.tops() {
		commands = append(commands, command(top, "test"))
	}
	return strings.Join(commands, "\n")
}

// command is what a person would type at the repository's root.
func command(top *module, words string) string {
	if top.dir == "." {
		return "mvn " + words
	}
	return "mvn -f " + top.dir + " " + words
}

// judged returns the modules of the builds that have tests.
func (p *project) judged() []*module {
	tops := p.tops()
	return slices.DeleteFunc(p.sortedModules(), func(m *module) bool { return !slices.Contains(tops, m.top) })
}

func digestOf(files embed.FS) string {
	var parts []string
	_ = fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, _ error) error {
		text, _ := files.ReadFile(name) // a folder has none
		parts = append(parts, name, string(text))
		return nil
	})
	return stack.Digest(parts...)
}

// compileExtension lays out jvmFiles, and compiles the extension against the Maven that will load it.
func compileExtension(ctx context.Context, host *stack.Host, into, maven string) error {
	files, _ := fs.Sub(jvmFiles, "jvm")
	index := filepath.Join(into, "extension", "META-INF", "sisu")
	if err := errors.Join(
		os.CopyFS(into, files),
		os.Chmod(filepath.Join(into, "bin", "mvn"), 0o700), //nolint:gosec // it is a program
		os.MkdirAll(index, 0o700),
		os.WriteFile(filepath.Join(index, "javax.inject.Named"), []byte("fencepost.extension.Extension\n"), 0o600),
	); err != nil {
		return err
	}
	output, ok, err := host.Output(ctx, into, sandbox.Spec{Args: []string{
		// Maven passes over, in silence, a class that is newer than it can scan.
		"javac", "-J-XX:TieredStopAtLevel=1", "-source", "8", "-target", "8", "-proc:none",
		"-d", "extension", "-cp", maven + "/lib/*", "-sourcepath", ".", "fencepost/extension/Extension.java", "fencepost/extension/Recompiler.java",
	}})
	if err == nil && !ok {
		return fault.New("Fencepost's extension does not compile against the host's Maven.").Then("Install Maven 3.6 or a newer 3.x on the host.").With(output)
	}
	return err
}
