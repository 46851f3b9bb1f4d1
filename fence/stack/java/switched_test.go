package java_test

import (
	"strings"
	"testing"

	"github.com/fencepost/fencepost/fence/fencetest"
	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/java"
	"github.com/fencepost/fencepost/fence/stack/stacktest"
	"github.com/fencepost/fencepost/internal/testbed"
)

func TestTheBlanksAndThePackageStartFromTheDeliverysBuild(t *testing.T) {
	t.Parallel()
	const (
		script = "words/src/main/java/example/Words.java"
		text   = `package example; public class Words { java.util.List raw; final int n; Words(String text) { n = text.split(" ").length; }
			public static int count(String text) { return new Words(text).n; } }`
	)
	project, checkOut := stacktest.Prepared(t, java.Stack, fencetest.Load(t, "testdata/project.txtar")["base"], testbed.Files{script: text})
	build, err := project.Build(t.Context(), checkOut(), project.Units())
	if err != nil {
		t.Fatal(err)
	}
	build.Close()

	// The second stands for a script of which Maven made other bytes than javac alone does. The third is a copy that Maven never compiles.
	blank := stacktest.Emptied(project, script, text)
	unlike := stacktest.Emptied(project, "words/src/main/java/example/Other.java", strings.Replace(text, "public class", "class", 1))
	unused := stacktest.Emptied(project, "words/drafts/example/Words.java", text)
	blanks, other := []*stack.Emptied{blank, unlike, unused}, checkOut()
	other.ID = "another"
	if switched, err := project.(stack.Switching).BuildSwitched(t.Context(), other, project.Units(), blanks); switched != nil || err != nil {
		t.Errorf("one tree's build served another: %v", err)
	}
	switched, err := project.(stack.Switching).BuildSwitched(t.Context(), checkOut(), project.Units(), blanks)
	if switched == nil {
		t.Fatalf("no switched build: %v", err)
	}
	defer switched.Close()
	for blank, want := range map[*stack.Emptied]stack.Status{blank: stack.Failed, unlike: "", unused: "", nil: stack.Passed} {
		if got := stacktest.StatusWith(t, switched, blank, project.Units()[0], "example.WordsTest#counts"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if !switched.Writes("words/target/classes/example/Words.class") || switched.Writes(script) {
		t.Error("the build's own files are not told from the rest")
	}

	// The project's -Werror was set aside for that build, and holds for the package.
	if packed, err := project.Package(t.Context(), checkOut()); packed.OK || !strings.Contains(packed.Output, "found raw type") {
		t.Errorf("got %+v, %v", packed, err)
	}
}
