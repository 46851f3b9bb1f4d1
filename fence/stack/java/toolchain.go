package java

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fencepost/fencepost/internal/fault"
)

// oldestJDK is the first that compiles the extension and the witness.
const oldestJDK = 8

type jdk struct {
	home    string
	version string
	major   int
}

var (
	releaseLine  = regexp.MustCompile(`(?m)^(?:JAVA_VERSION="|javac )([^"\s]+)`)
	firstVersion = regexp.MustCompile(`(?:^|[^0-9A-Za-z.])(?:1\.)?(\d+)`)
	javaLine     = regexp.MustCompile(`(?m)^\W*java[ \t=]+(\S+)`)
)

// majorOf reads 8 from "1.8.0_402", and 21 from "21.0.2-tem" or "openjdk64-21". It gives 0 for no version.
func majorOf(version string) int {
	match := firstVersion.FindStringSubmatch(version)
	if match == nil {
		return 0
	}
	major, _ := strconv.Atoi(match[1])
	return major
}

// homeOf returns the folder above the bin that a program really lies in, or "".
func homeOf(program string) string {
	found, err := exec.LookPath(program)
	if err != nil {
		return ""
	}
	found, _ = filepath.EvalSymlinks(found)
	return filepath.Dir(filepath.Dir(found))
}

// installed returns the folders that hold a file, among those that patterns match.
func installed(holding string, patterns ...string) []string {
	var homes []string
	for _, pattern := range patterns {
		found, _ := filepath.Glob(pattern)
		for _, home := range found {
			home, _ = filepath.EvalSymlinks(home)
			if _, err := os.Stat(filepath.Join(home, holding)); err == nil && filepath.IsAbs(home) {
				homes = append(homes, home)
			}
		}
	}
	return homes
}

// managed returns where version managers keep a tool.
func managed(tool string) []string {
	home, _ := os.UserHomeDir()
	return []string{home + "/.sdkman/candidates/" + tool + "/*", home + "/.asdf/installs/" + tool + "/*", home + "/.local/share/mise/installs/" + tool + "/*"}
}

// installedJDKs lists the operator's default first.
func installedJDKs(ctx context.Context) []jdk {
	home, _ := os.UserHomeDir()
	toolchains, _ := os.ReadFile(home + "/.m2/toolchains.xml")
	listed, _ := parseXML(toolchains)
	environments, _ := os.ReadFile(home + "/.conda/environments.txt")
	patterns := slices.Concat(
		[]string{os.Getenv("JAVA_HOME"), homeOf("javac"), "/usr/lib/jvm/*", "/opt/java/*", home + "/.jenv/versions/*", home + "/.jdks/*"},
		managed("java"), listed.texts("toolchain/configuration/jdkHome"), strings.Split(string(environments), "\n"))
	var found []jdk
	for _, folder := range installed("bin/javac", patterns...) {
		javac := filepath.Join(folder, "bin", "javac")
		home := homeOf(javac)
		release, err := os.ReadFile(filepath.Join(home, "release"))
		if err != nil {
			release, _ = exec.CommandContext(ctx, javac, "-version").CombinedOutput() //nolint:gosec // the operator has installed it
		}
		if match := releaseLine.FindSubmatch(release); match != nil {
			found = append(found, jdk{home, string(match[1]), majorOf(string(match[1]))})
		}
	}
	return found
}

func installedMaven() (string, error) {
	homes := installed("bin/m2.conf", append([]string{homeOf("mvn"), os.Getenv("MAVEN_HOME"), os.Getenv("M2_HOME")}, managed("maven")...)...)
	if len(homes) == 0 {
		return "", fault.New("This repository builds with Maven, and the host has no `mvn` on its PATH.").Then("Install Maven 3.6 or newer on the host.")
	}
	return homes[0], nil
}

// need is what a repository asks of a JDK.
type need struct {
	pinned  int   // by a version file
	tested  []int // those that its workflows run the tests with
	least   int
	by      string // the file that asks for least
	release int    // the oldest that it compiles for
}

func (p *project) readNeed(ctx context.Context) (need, error) {
	n := need{least: oldestJDK, by: "Fencepost"}
	atLeast := func(major int, file string) {
		if major > n.least {
			n.least, n.by = major, "`"+file+"`"
		}
	}
	for _, m := range p.judged() {
		for _, release := range m.releases() {
			atLeast(release, path.Join(m.dir, "pom.xml"))
			n.release = min(cmp.Or(n.release, release), release)
		}
	}
	for _, top := range p.tops() {
		major, file, err := p.pinnedJDK(ctx, top.dir)
		if err != nil {
			return n, err
		}
		n.pinned = max(n.pinned, major)
		// With no release to go by, the pin is all that says which language the code is in.
		if n.release == 0 {
			atLeast(major, file)
		}
	}
	var err error
	n.tested, err = p.testedJDKs(ctx)
	return n, err
}

// releases returns the Java releases that a module compiles for, outside any profile.
func (m *module) releases() []int {
	var releases []int
	add := func(texts ...string) {
		for _, text := range texts {
			if major := majorOf(m.expand(text)); major > 0 && !strings.Contains(m.expand(text), "$") {
				releases = append(releases, major)
			}
		}
	}
	plugins := slices.Concat(m.pom.all("build/plugins/plugin"), m.pom.all("build/pluginManagement/plugins/plugin"))
	for _, setting := range []string{"release", "source", "target", "testRelease", "testSource"} {
		add(m.pom.text("properties/maven.compiler." + setting))
		for _, plugin := range plugins {
			if plugin.text("artifactId") == "maven-compiler-plugin" {
				add(plugin.text("configuration/" + setting))
				add(plugin.texts("executions/execution/configuration/" + setting)...)
			}
		}
	}
	add(m.pom.text("properties/java.version"))
	return releases
}

// pinnedJDK reads the nearest version file at or above a folder.
func (p *project) pinnedJDK(ctx context.Context, dir string) (major int, file string, err error) {
	for ; ; dir = path.Dir(dir) {
		names := []string{path.Join(dir, ".java-version"), path.Join(dir, ".sdkmanrc"), path.Join(dir, ".tool-versions")}
		texts, err := p.source.Read(ctx, names...)
		if err != nil {
			return 0, "", err
		}
		for i, name := range names {
			text := texts[name]
			if i > 0 {
				text = append(javaLine.FindSubmatch(text), nil, nil)[1]
			}
			if major := majorOf(string(text)); major > 0 {
				return major, name, nil
			}
		}
		if dir == "." {
			return 0, "", nil
		}
	}
}

// choose takes the pinned JDK, else the next above it; else the oldest that the workflows test with; else the
// operator's default, else the oldest. But first of all it takes one that still knows the release.
// Unless a POM sets `release`, code compiles against the JDK's own library, which a newer one may have changed.
func (n need) choose(all []jdk) (jdk, error) {
	fitting := slices.DeleteFunc(slices.Clone(all), func(j jdk) bool { return j.major < n.least })
	if len(fitting) == 0 {
		has := "no JDK"
		if len(all) > 0 {
			has = "JDK " + slices.MaxFunc(all, func(a, b jdk) int { return a.major - b.major }).version + " at the newest"
		}
		return jdk{}, fault.New("%s needs JDK %d, and the host has %s.", n.by, n.least, has).Then("Install JDK %d or newer on the host.", n.least)
	}
	rank := func(j jdk) []int {
		dropped := n.release > 0 && (n.release <= 5 && j.major >= 9 || n.release <= 6 && j.major >= 12 || n.release <= 7 && j.major >= 20)
		switch {
		case dropped:
			return []int{4, j.major}
		case j.major < n.pinned:
			return []int{3, -j.major}
		case n.pinned == 0 && slices.Contains(n.tested, j.major):
			return []int{-1, j.major}
		case n.pinned == 0 && j == all[0]:
			return []int{0}
		}
		return []int{1, j.major}
	}
	return slices.MinFunc(fitting, func(a, b jdk) int { return slices.Compare(rank(a), rank(b)) }), nil
}

// advice says what to try if the frozen tree does not compile with the chosen JDK. It is "" if no older one would suit better.
func (n need) advice(chosen jdk) string {
	wanted := n.pinned
	if tested := slices.DeleteFunc(slices.Clone(n.tested), func(major int) bool { return major < n.least }); wanted == 0 && len(tested) > 0 {
		wanted = slices.Min(tested)
	}
	step := "install JDK %[2]d on the host"
	if wanted == 0 && n.release > 0 {
		wanted, step = n.least, step+" and name it in `.java-version`"
	}
	if wanted < n.least || wanted >= chosen.major {
		return ""
	}
	return fmt.Sprintf("The host used JDK %[1]d, and the project is made for JDK %[2]d. If that is why it does not compile, "+step+".\n\n", chosen.major, wanted)
}
