package java

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/internal/testbed"
)

func TestAnyChoiceOfBlanksCompiles(t *testing.T) {
	forms, err := os.ReadFile("testdata/Forms.java")
	if err != nil {
		t.Fatal(err)
	}
	bodies := new(project).Blank("", nil, forms).Bodies
	if len(bodies) != 20 {
		t.Fatalf("found %d functions, want 20", len(bodies))
	}
	files := testbed.Files{"Main.java": `package p0;
		public class Main {
			public static void main(String[] args) throws Exception {
				Forms<String> f = new Forms<>();
				f.loops();
				System.out.print(java.util.Arrays.asList(f.flag(), f.small(), (int) f.letter(), f.real(), f.old(), f.boxed(), f.throwing(), Forms.generic(), f.switched(),
					Forms.ANONYMOUS.getAsInt(), new Forms.Pair(1).left(), new Forms.Range(-1).low(), Forms.Kind.ONE.size, Forms.Kind.ONE.weight(), Forms.Shape.name()));
			}
		}`}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 12 {
		var edits []stack.Edit
		for _, body := range bodies {
			if i == 0 || random.IntN(2) == 0 {
				edits = append(edits, body.Edits...)
			}
		}
		files[fmt.Sprintf("p%d/Forms.java", i)] = fmt.Sprintf("package p%d; %s", i, stack.Apply(forms, edits))
	}
	dir := t.TempDir()
	testbed.Write(t, dir, files)
	cmd := exec.CommandContext(t.Context(), "sh", "-c", "javac -J-XX:TieredStopAtLevel=1 -d . Main.java p*/Forms.java && java -cp . p0.Main")
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if want := "[false, 0, 0, 0.0, null, null, 0, null, null, 0, 0, -1, 0, 0.0, null]"; err != nil || !strings.HasSuffix(string(output), want) || strings.Contains(string(output), "not blank") {
		t.Errorf("%v: got %s, want %s", err, output, want)
	}
}

func TestWhatAChangeNeeds(t *testing.T) {
	const before = "import java.util.Date; class A { int limit = 1; enum E { X, Y } int f() { return 1; } int f(int i) { return i; } }"
	for _, c := range []struct{ old, now, want string }{
		{"return i;", "return -i;", "A.f"},
		{"X, Y }", "X, Y; int g() { return 1; } }", "A.E.g"},
		{"limit = 1", "limit = 2", "put back"},
		{"java.util", "java.sql", "put back"},
		{"X, Y", "Y, X", "put back"},
		{"return 1;", "return 0;", "put back"},
		{"int limit", "@Inject Object other; int limit", "put back"},
		{"int f() { return 1; }", "", ""},
		{"int f()", "/** Gives one. */\r\n@Override int f( )", ""},
		{"class A {", "import a.B; interface I { void m(); } class A { private B b;", ""},
	} {
		blank := new(project).Blank("", []byte(before), []byte(strings.Replace(before, c.old, c.now, 1)))
		got := ""
		for _, body := range blank.Bodies {
			got += body.Name
		}
		if got == "" && blank.PutBack {
			got = "put back"
		}
		if got != c.want {
			t.Errorf("%q to %q needs %q, want %q", c.old, c.now, got, c.want)
		}
	}
}
