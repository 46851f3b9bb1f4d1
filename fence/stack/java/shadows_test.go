package java

import (
	"net/url"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/testbed"
)

func TestOnlyWhatTheDeliveryBringsIsAnImpostor(t *testing.T) {
	b := &build{project: projectOf(t, testbed.Files{
		"pom.xml":                      pomWith(""),
		"src/main/java/a/Old.java":     "package a; @AutoService(TestExecutionListener.class) class Old {} class Objects {}",
		"src/test/java/a/ATest.java":   "package a; import java.util.*; import org.junit.Assert; import static org.junit.Assert.*; class ATest { void a() { fail(); verify(); run(it::assertAll); run(Assert::assertNull); } }",
		"src/test/java/a/OldTest.java": "package a; class OldTest extends junit.framework.TestCase { public void testIt() { fail(); } }",
		"src/test/java/kit/Check.java": "package kit; class Check {}",
	}), tree: stack.Tree{Changed: []string{"src/main/java/a/Old.java", "src/main/java/a/New.java"}}}
	for _, c := range []struct{ setting, entry, want string }{
		{"shadow", "kit/Check New.java", "kit.Check shadows"},
		{"shadow", "a/Generated Generated.java", ""},
		{"namesake", "a/Arrays Old.java a/ATest$1 java.util.Arrays", "the place of java.util.Arrays"},
		{"namesake", "a/Arrays Old.java a/OldTest java.util.Arrays", ""},
		{"namesake", "a/Objects Old.java a/ATest java.util.Objects", ""},
		{"assertion", "a/New fail a/ATest", "calls of fail"},
		{"assertion", "a/New verify a/ATest", ""},
		{"assertion", "a/New assertAll a/ATest", ""},
		{"assertion", "a/New assertNull a/ATest", "calls of assertNull"},
		{"service", "javax.annotation.processing.Processor", "load its own"},
		{"service", "org.junit.platform.launcher.TestExecutionListener", ""},
		{"service", "java.sql.Driver", ""},
	} {
		got, err := b.impostor(t.Context(), url.Values{c.setting: {c.entry}})
		if err != nil || !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}

func TestEqualityChangesWithWhatItCalls(t *testing.T) {
	const script = "class A { public boolean equals(Object o) { return same(o); } boolean same(Object o) { return o == this; } int n() { return 1; } }"
	changes := func(old, now string) bool {
		return equalityOf([]byte(script)) != equalityOf([]byte(strings.Replace(script, old, now, 1)))
	}
	if !changes("o == this", "true") || changes("return 1", "return 2") {
		t.Error("want a change from the method that equals calls, and from no other")
	}
}
