package rust

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func init() {
	_ = flag.Set("rapid.seed", "1") // the command line can still choose another
}

// drawScript draws a version of a script. Its product code is marked with owner.
func drawScript(t *rapid.T, owner string, depth int) string {
	var script strings.Builder
	variant := func() int { return rapid.IntRange(0, 2).Draw(t, "variant") }
	docs := func() string {
		code := fmt.Sprintf("assert!(%d > 0);", variant())
		return rapid.SampledFrom([]string{
			"", "/// Prose.\n", "/// ```text\n/// " + owner + "\n/// ```\n",
			"/// Prose.\n///\n/// ```\n/// # use a::b;\n///\n/// " + code + "\n/// ```\n///\n/// More.\n",
			"/// ```no_run\r\n/// " + code + "\r\n/// ```\r\n/// ~~~\n/// other();\n/// ~~~\n",
			"/// - A list\n///   ```\n///   " + code + "\n///   ```\n",
			"/// Prose.\n///\n///     " + code + "\n",
			"/**\n * ```\n * " + code + "\n * ```\n */\n",
			"#[doc = \"```\"]\n#[doc = \"" + code + "\"]\n#[doc = \"```\"]\n",
		}).Draw(t, "docs")
	}
	if rapid.Bool().Draw(t, "has inner docs") {
		fmt.Fprintf(&script, "//! ```\n//! inner(%d);\n//! ```\n", variant())
	}
	if depth == 0 && rapid.Bool().Draw(t, "configures doctests") {
		script.WriteString("#![doc(test(attr(deny(warnings))))]\n")
	}
	for _, i := range rapid.SliceOfDistinct(rapid.IntRange(0, 9), rapid.ID).Draw(t, "items") {
		switch i {
		case 0, 1:
			fmt.Fprintf(&script, "%s#[inline]\npub fn f%d() { %s() }\n", docs(), i, owner)
		case 2:
			fmt.Fprintf(&script, "#[cfg(test)]\nmod tests {\n    #[test]\n    fn t() { check(%d) }\n}\n", variant())
		case 3:
			fmt.Fprintf(&script, "/// About it.\n#[tokio::test]\nasync fn alone() { check(%d) }\n", variant())
		case 4:
			fmt.Fprintf(&script, "#[cfg(all(test, unix))]\nuse helper%d::*;\n", variant())
		case 5:
			fmt.Fprintf(&script, "impl Thing {\n%sfn method() { %s() }\n#[cfg(test)]\nfn helper() { help(%d) }\n}\n", docs(), owner, variant())
		case 6:
			fmt.Fprintf(&script, "proptest! {\n#[test]\nfn holds(n in 0..%d) {}\n}\n", variant())
		case 7:
			fmt.Fprintf(&script, "%sstruct Thing {\n%sfield: u8,\n}\n", docs(), docs())
		case 8:
			script.WriteString("#[cfg(any(test, feature = \"a\"))]\nmod shared;\n")
		case 9:
			if depth < 2 {
				fmt.Fprintf(&script, "mod inner {\n%s}\n", drawScript(t, owner, depth+1))
			}
		}
	}
	return script.String()
}

func TestGraftTakesAllTheTestsAndNothingElse(t *testing.T) {
	p := &project{}
	rapid.Check(t, func(t *rapid.T) {
		base, suite := drawScript(t, "ours", 0), drawScript(t, "theirs", 0)
		got := p.WithTestsOf("a.rs", []byte(base), []byte(suite))
		switch {
		case p.TestPart("a.rs", got) != p.TestPart("a.rs", []byte(suite)):
			t.Fatalf("the tests differ:\n%s\n--- base\n%s\n--- suite\n%s", got, base, suite)
		case strings.Contains(string(got), "theirs"), strings.Count(string(got), "ours") != strings.Count(base, "ours"):
			t.Fatalf("the product's code has changed:\n%s\n--- base\n%s", got, base)
		case seemsBroken(parse(got)):
			t.Fatalf("it does not parse:\n%s\n--- base\n%s\n--- suite\n%s", got, base, suite)
		}
	})
}

func TestWhatKeepsTheTests(t *testing.T) {
	const (
		doctest = "/// ```\n/// check(1);\n/// ```\n"
		test    = "#[test] fn t() { assert_eq!(f(), vec![0; 5]) }\n"
		macro   = "macro_rules! both { () => { fn made() { 1 } #[test] fn u() { check(2) } } }\n"
		frozen  = doctest + "fn f() {}\n" + test + macro
	)
	replaced := func(old, with string) string { return strings.Replace(frozen, old, with, 1) }
	for script, want := range map[string]bool{
		strings.ReplaceAll(frozen, "\n", "\r\n"):           true,
		test + macro + doctest + "fn renamed() {}":         true,
		frozen + "/// ```\n/// own();\n/// ```\nfn g() {}": true,
		frozen + "#[cfg_attr(test, derive(Eq))] struct S;": true,
		replaced("made() { 1 }", "made() { 2 }"):           true,
		replaced("check(2)", ""):                           false,
		replaced("0; 5", "0, 5"):                           false,
		replaced("check(1)", "// check(1)"):                false,
		replaced("```", "```ignore"):                       false,
		replaced("#[test]", "#[should_panic] #[test]"):     false,
		frozen + "#[cfg(test)] fn f() {}":                  false,
		frozen + "mod m { #![cfg(test)] pub fn f() {} }":   false,
		frozen + "#[cfg_attr(unix, test)] fn notices() {}": false,
		replaced(test, "const T: &str = r#\""+test+"\"#;"): false,
	} {
		if got := (&project{}).KeepsTestsOf("a.rs", []byte(script), []byte(frozen)); got != want {
			t.Errorf("got %v for:\n%s", got, script)
		}
	}
}

func TestWhichCodeBlocksAreDoctests(t *testing.T) {
	for tags, want := range map[string]int{"": 1, "rust,no_run": 1, "ignore,ignore-wasm32": 1, "ignore": 0, "text": 0, "custom,rust": 0} {
		if got := doctestsOf(readScript("README.md", []byte("```"+tags+"\nf();\n```\n")).docs); len(got) != want {
			t.Errorf("a block tagged %q is %d doctests", tags, len(got))
		}
	}
}
