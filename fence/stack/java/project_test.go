package java

import (
	"slices"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/stacktest"
	"github.com/fencepost/fencepost/internal/testbed"
)

func projectOf(t *testing.T, files testbed.Files) *project {
	found, err := find(t.Context(), stacktest.Source(t, files), &stack.Host{})
	if err != nil {
		t.Fatal(err)
	}
	return found[0].(*project)
}

func pomWith(inner string) string { return "<project>" + inner + "</project>" }

const aTest = "package a; import org.junit.Test; public class ATest { @Test public void runs() {} }"

func TestClassify(t *testing.T) {
	p := projectOf(t, testbed.Files{
		"app/pom.xml": "\ufeff" + pomWith(`<modules><module>core</module><module>old/pom.xml</module><module>kit</module></modules>
			<build><plugins><plugin><configuration><configLocation>${top}/rules.xml</configLocation></configuration></plugin></plugins></build>`),
		"app/rules.xml": "",
		"app/core/pom.xml": pomWith("<parent><artifactId>parent</artifactId><relativePath>../parent/pom.xml</relativePath></parent>" +
			"<dependencies><dependency><artifactId>kit</artifactId><scope>test</scope></dependency></dependencies>"),
		"app/kit/pom.xml": pomWith("<artifactId>kit</artifactId><dependencies><dependency><groupId>junit</groupId></dependency></dependencies>"),
		"app/old/pom.xml": `<?xml version="1.0" encoding="ISO-8859-1"?>` + pomWith("<name>Caf\xe9&nbsp;</name><properties><checks>checks</checks></properties>"+
			"<build><sourceDirectory>src</sourceDirectory><testSourceDirectory>${basedir}/${checks}</testSourceDirectory></build>"),
		"app/core/src/test/java/a/ATest.java":           aTest,
		"app/core/src/test/java/a/Fixtures.java":        "package a; class Fixtures {}",
		"app/core/src/main/java/org/hamcrest/Mine.java": "",
		"app/old/checks/a/ATest.java":                   aTest,
		"app/core/src/test/java/a/ReadsTest.java":       `package a; class ReadsTest { Object[] read = {"answers", "../../shared.txt", "table.csv", "../README.md"}; }`,
		"app/core/src/main/java/a/Table.java":           `package a; class Table { String file = "table.csv"; }`,
		"app/core/answers/one.txt":                      "", "app/core/table.csv": "", "shared.txt": "", "app/README.md": "",
		"app/parent/pom.xml": pomWith(`<artifactId>parent</artifactId><build><plugins><plugin><executions>
			<execution><goals><goal>add-test-source</goal></goals><configuration><sources><source>src/slow</source><source>src/main/java</source></sources></configuration></execution>
			<execution><goals><goal>add-source</goal></goals><configuration><sources><source>more</source></sources></configuration></execution>
			</executions></plugin></plugins></build>`),
		"app/example/pom.xml":                    pomWith(""),
		"app/example/src/test/java/a/ATest.java": aTest,
	})
	for want, names := range map[stack.Class]string{
		stack.ATest:   "core/src/test/java/a/ATest.java core/src/test/java/a/New.java old/checks/a/ATest.java example/src/test/java/a/ATest.java core/src/slow/a/B.java",
		stack.AHelper: "core/src/test/java/a/Fixtures.java kit/src/main/java/Asserts.java",
		stack.SomeData: "core/src/test/resources/golden.txt core/src/test/resources/pom.xml core/src/it/x/pom.xml old/src/test/data.txt " +
			"core/answers/one.txt core/testdata/new.txt ../shared.txt",
		stack.AManifest: "pom.xml core/pom.xml new/pom.xml",
		stack.Vendored:  "core/lib/driver.jar",
		stack.AConfig: "rules.xml core/src/main/resources/junit-platform.properties core/anywhere/javax.annotation.processing.Processor " +
			"core/src/main/resources/META-INF/services/org.junit.jupiter.api.extension.Extension",
		aBuildConfig:  ".mvn/maven.config mvnw ../.mvn/extensions.xml",
		aBuildProduct: "core/target/generated-test-sources/A.java core/src/main/resources/org/junit/Assert.class",
		aShadow:       "core/src/main/java/org/junit/Assert.java old/src/junit/framework/Assert.java",
		stack.AScript: "core/src/main/java/a/Contest.java core/src/main/java/a/TestReport.java core/src/main/java/a/target/A.java " +
			"core/src/main/java/org/junitx/A.java core/src/main/java/org/hamcrest/More.java old/src/a/A.java core/more/a/A.java",
		{}: "README.md core/table.csv core/src/main/resources/application.properties core/src/main/resources/META-INF/services/java.sql.Driver ../Loose.java",
	} {
		for name := range strings.FieldsSeq(names) {
			name = strings.TrimPrefix("app/"+name, "app/../")
			if got := p.Classify(name); got != want {
				t.Errorf("%s is %v, want %v", name, got, want)
			}
			if got := p.Leftover(name); got != (want == aBuildProduct) {
				t.Errorf("Leftover(%s) = %v", name, got)
			}
		}
	}
	if len(p.units) != 2 || p.units[0].Name != "app/core" || p.units[1].Name != "app/old" || p.testCommand() != "mvn -f app test" {
		t.Errorf("the units are %v, run by %q", p.units, p.testCommand())
	}
}

func TestAStrayPOMHasNoUnits(t *testing.T) {
	if units := projectOf(t, testbed.Files{"pom.xml": "<project", "src/main/java/A.java": ""}).Units(); len(units) > 0 {
		t.Errorf("the units are %v", units)
	}
}

func declaredIn(t *testing.T, sources map[string]string) map[string]stack.Declared {
	files := testbed.Files{"pom.xml": pomWith("")}
	for name, text := range sources {
		files["src/test/java/"+name+".java"] = text
	}
	tests := map[string]stack.Declared{}
	for _, test := range projectOf(t, files).units[0].Tests {
		tests[test.Name] = test
	}
	return tests
}

func TestDeclared(t *testing.T) {
	got := sortedKeys(declaredIn(t, map[string]string{
		"b/Base": "package b; import org.junit.jupiter.api.*; public abstract class Base<T> { @Test void kept() {} @Test void dropped() {} }",
		"a/Base": "package a; import org.junit.jupiter.api.*; abstract class Base { @Test void elsewhere() {} }",
		"a/ATest": `package a; import b.Base; import org.junit.jupiter.api.*;
			class ATest extends Base<String> implements Rules {
				@Override void dropped() {}
				@Test private void hidden() {} @Test static void fixed() {} @Test int returns() { return 0; }
				@TestFactory Object made() { return null; }
				@Nested class In { @Test void nested() {} }
				class Plain { @Test void never() {} }
			}`,
		"a/Rules":    "package a; interface Rules { @org.junit.jupiter.api.Test default void ruled() {} }",
		"a/OldTest":  "package a; import junit.framework.*; public class OldTest extends TestCase { public void testIt() {} void testNot() {} }",
		"a/OwnTest":  "package a; import org.junit.*; @RunWith(Theories.class) public class OwnTest { @Test public void unknown() {} }",
		"a/FakeTest": "package a; import org.junit.*; import other.Test; public class FakeTest { @Test public void fake() {} }",
	}))
	want := []string{"a.ATest#kept", "a.ATest#made", "a.ATest#ruled", "a.ATest$In#nested", "a.OldTest#testIt"}
	if !slices.Equal(got, want) {
		t.Errorf("declared %v, want %v", got, want)
	}
}

func TestADigestFollowsWhatATestUses(t *testing.T) {
	digest := func(beside, helper string) string {
		return declaredIn(t, map[string]string{
			"ATest": "import org.junit.Test; public class ATest { @Test public void runs() { Help.me(); } " + beside + "}",
			"Help":  "class Help { static void me() {" + helper + "} }",
		})["ATest#runs"].Digest
	}
	plain := digest("", "")
	if digest("/* a note */ @Test public void other() {}", "\n") != plain {
		t.Error("another test, a comment or layout changed the digest")
	}
	if digest("", "int i;") == plain || digest("int field = 1;", "") == plain {
		t.Error("a change to a helper or a field left the digest as it was")
	}
}

func TestChoosingAJDK(t *testing.T) {
	all := []jdk{{version: "21", major: 21}, {version: "8", major: 8}, {version: "25", major: 25}, {version: "17", major: 17}}
	release := func(r string) string {
		return pomWith("<properties><j>" + r + "</j><maven.compiler.release>${j}</maven.compiler.release></properties>")
	}
	const workflow = ".github/workflows/ci.yml"
	job := func(versions, command string) string {
		return "jobs:\n  test:\n    strategy: {matrix: {java: " + versions + ", include: [{java: 25}]}}\n" +
			"    steps:\n    - with:\n        java-version: ${{ matrix.java }}\n    - run: " + command
	}
	for _, c := range []struct{ pom, file, text, want string }{
		{release("8"), workflow, job("[21, 1.8, 11]", "mvn -B package"), "8"},
		{release("11"), workflow, job("[8, '17']", "./mvnw"), "17"},
		{release("8"), workflow, job("'${{ fromJSON(inputs.all) }}'", "mvn verify"), "25"},
		{release("8"), workflow, job("[8]", "mvn -DskipTests package"), "21"},
		{release("8"), workflow, "jobs: {a: {steps: [{with: {java-version: \"8\\n17\"}}, {run: mvn test}]}}", "17"},
		{release("8"), workflow, "jobs: [", "21"},
		{release("11"), "README", "", "21"},
		{release("22"), "README", "", "25"},
		{release("1.7"), "README", "", "8"},
		{release("8"), ".java-version", "1.8\r\n", "8"},
		{release("8"), ".java-version", "openjdk64-11.0.2\n", "17"},
		{release("8"), ".sdkmanrc", "maven=3.9.9\njava=17.0.9-tem\n", "17"},
		{release("8"), ".tool-versions", "java temurin-26.0.1+9\n", "25"},
		{release("26"), "README", "", "`pom.xml` needs JDK 26, and the host has JDK 25 at the newest."},
		{pomWith(""), ".java-version", "26", "`.java-version` needs JDK 26"},
	} {
		need, err := projectOf(t, testbed.Files{"pom.xml": c.pom, c.file: c.text, "src/test/java/ATest.java": aTest}).readNeed(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		chosen, err := need.choose(all)
		if err != nil && !strings.HasPrefix(err.Error(), c.want) || err == nil && chosen.version != c.want {
			t.Errorf("%+v: chose %q, %v", c, chosen.version, err)
		}
	}
}

func TestABaseThatDoesNotCompileNamesTheOlderJDKToTry(t *testing.T) {
	p := projectOf(t, testbed.Files{"pom.xml": pomWith(""), "src/test/java/ATest.java": aTest})
	output := func(changed ...string) string {
		failed := map[*module]*session{p.tops()[0]: {output: "errors"}}
		process, err := (&build{project: p, tree: stack.Tree{Changed: changed}, sessions: failed}).Run(t.Context(), p.units[0], nil, nil)
		if err != nil || !process.Unbuilt {
			t.Fatalf("got %+v, %v", process, err)
		}
		return process.Output
	}
	for _, c := range []struct {
		need need
		want string
	}{
		{need{least: 8, release: 8, tested: []int{17, 0, 11}}, "install JDK 11 on the host.\n"},
		{need{least: 8, release: 8, pinned: 11, tested: []int{8}}, "install JDK 11 on the host.\n"},
		{need{least: 8, release: 6}, "install JDK 8 on the host and name it in `.java-version`.\n"},
		{need{least: 8, release: 8, tested: []int{17, 21}}, ""},
		{need{least: 17, release: 17}, ""},
		{need{least: 8}, ""},
	} {
		p.jdkAdvice = c.need.advice(jdk{major: 17})
		if got := output(); !strings.Contains(got, c.want) || c.want == "" && got != "errors" || output("A.java") != "errors" {
			t.Errorf("%+v: the base gets %q, and a delivery %q", c, got, output("A.java"))
		}
	}
}
