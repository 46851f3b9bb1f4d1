package java

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/internal/fault"
)

// oldestJDK is the first that compiles the extension and the witness.
const oldestJDK = 8

var javaLine = regexp.MustCompile(`(?m)^\W*java[ \t=]+(\S+)`)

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
