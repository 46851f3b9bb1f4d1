package toolbox

import (
	"flag"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestReplaceIgnoresLineEndings(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	text := func(least, most int) *rapid.Generator[string] {
		return rapid.StringOfN(rapid.RuneFrom([]rune("aé\n")), least, most, -1)
	}
	windows := func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }
	rapid.Check(t, func(t *rapid.T) {
		oldText, newText := text(1, 3).Draw(t, "old"), text(0, 3).Draw(t, "new")+"x"
		content := text(0, 20).Draw(t, "before") + oldText + text(0, 20).Draw(t, "after") + "\n"
		want := strings.ReplaceAll(content, oldText, newText)
		for _, c := range [][4]string{
			{content, oldText, newText, want},
			{content, windows(oldText), windows(newText), want},
			{windows(content), oldText, newText, windows(want)},
		} {
			if got, _, err := replace(c[0], c[1], c[2], true); err != nil || got != c[3] {
				t.Fatalf("replace(%q, %q, %q) = %q, %v; want %q", c[0], c[1], c[2], got, err, c[3])
			}
		}
	})
}
