package java

import (
	"archive/zip"
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/registry"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// Where sandboxes find what is installed.
const (
	toolsFolder     = "/fencepost/java/tools"
	installedFolder = "/fencepost/java/installed"
)

// jvmFiles is the source of the extension and the witness, and what Maven is started with.
//
//go:embed jvm
var jvmFiles embed.FS

func (p *project) Prepare(ctx context.Context, _ string) error {
	need, err := p.readNeed(ctx)
	if err != nil {
		return err
	}
	java, err := need.choose(installedJDKs())
	if err != nil {
		return err
	}
	maven, err := installedMaven()
	if err != nil {
		return err
	}
	proxy, err := operatorProxy(maven)
	if err != nil {
		return err
	}
	if maven, err = p.wrapperMaven(ctx, proxy, maven); err != nil {
		return err
	}
	libraries, _ := filepath.Glob(filepath.Join(maven, "lib", "*.jar"))
	for i := range libraries {
		libraries[i], _ = filepath.EvalSymlinks(libraries[i])
	}
	tools := stack.Tools{
		Version: "JDK " + java.version + ", Maven " + stack.Digest(libraries...),
		Mounts:  []sandbox.Mount{{Source: java.home, Target: java.home}},
		Path:    []string{toolsFolder + "/bin", filepath.Join(java.home, "bin")},
		// Maven ends too soon to gain from the optimising compiler.
		Env:         []string{"JAVA_HOME=" + java.home, "MAVEN_HOME=" + maven, "MAVEN_OPTS=-XX:TieredStopAtLevel=1"},
		TestCommand: p.testCommand(),
	}
	// The installation's own settings.xml, in conf, may hold credentials.
	for _, part := range []string{"bin", "boot", "lib", "conf/logging"} {
		if folder, err := filepath.EvalSymlinks(filepath.Join(maven, part)); err == nil && stack.Within(folder, maven) {
			tools.Mounts = append(tools.Mounts, sandbox.Mount{Source: folder, Target: folder})
		}
	}
	key := stack.Digest(tools.Version, java.home, digestOf(jvmFiles))
	own, err := p.host.Install("java-tools", key, func(into string) error { return compileExtension(ctx, p.host.Alone(tools), into, maven) })
	if err != nil {
		return err
	}
	tools.Mounts = append(tools.Mounts, sandbox.Mount{Source: own, Target: toolsFolder})
	dependencies, err := p.install(ctx, p.host.Alone(tools), key, proxy)
	if err != nil {
		return err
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
		"-d", "extension", "-cp", maven + "/lib/*", "-sourcepath", ".", "fencepost/extension/Extension.java",
	}})
	if err == nil && !ok {
		return fault.New("Fencepost's extension does not compile against the host's Maven.").Then("Install Maven 3.6 or a newer 3.x on the host.").With(output)
	}
	return err
}

// wrapperVersion finds the version of Maven that a wrapper names, from 3.6 on.
var wrapperVersion = regexp.MustCompile(`(?m)^\s*distributionUrl\b.*/apache-maven-(3\.(?:[6-9]|\d\d)\.\d+)-bin\.`)

// maxDistribution is several times the size of Maven's archive.
const maxDistribution = 64 << 20

var errNotServed = errors.New("the operator's repositories do not serve that version of Maven")

// wrapperMaven returns the Maven that the repository's wrapper names, taken from the operator's
// repositories and never from the wrapper's own address. Failing that, the installed one will do.
func (p *project) wrapperMaven(ctx context.Context, proxy registry.Proxy, installed string) (string, error) {
	name := path.Join(p.tops()[0].dir, ".mvn/wrapper/maven-wrapper.properties")
	texts, err := p.source.Read(ctx, name)
	match := wrapperVersion.FindSubmatch(texts[name])
	if err != nil || match == nil {
		return installed, err
	}
	version := string(match[1])
	dir, err := p.host.Install("java-maven", version, func(into string) error {
		p.host.Progress("Downloading Maven " + version)
		for _, upstream := range proxy.Upstreams {
			address := fmt.Sprintf("%s/org/apache/maven/apache-maven/%s/apache-maven-%[2]s-bin.zip", upstream, version)
			if archive, err := downloadZip(ctx, proxy.Client, address); err == nil {
				return os.CopyFS(into, archive)
			}
		}
		return errNotServed
	})
	if errors.Is(err, errNotServed) {
		return installed, nil
	}
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(filepath.Join(dir, "apache-maven-"+version))
}

func downloadZip(ctx context.Context, client *http.Client, address string) (*zip.Reader, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxDistribution))
	if err != nil {
		return nil, err
	}
	return zip.NewReader(bytes.NewReader(data), int64(len(data)))
}
