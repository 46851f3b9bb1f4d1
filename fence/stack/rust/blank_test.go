package rust

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/fence/stack"
)

// returns pairs a type and a value of it with how its emptied function ends.
var returns = []struct{ kind, value, emptied string }{
	{"u8", "7", "0"},
	{"String", `String::from("a")`, `""`},
	{"&'static str", `"a"`, `""`},
	{"Option<Plain>", "Some(Plain)", "None"},
	{"Vec<(u8, Plain)>", "vec![(1, Plain)]", "[]"},
	{"(bool, // a comment\n f64)", "(true, 1.5)", "(false, 0.0)"},
	{"Result<u8, Plain>", "Err(Plain)", "Ok(0)"},
	{"::std::fmt::Result", "Err(::std::fmt::Error)", "Ok(())"},
	{"Result<Plain, u8>", "Ok(Plain)", "panic"},
	{"Plain", "Plain", "panic"},
	{"Box<dyn Debug + Send>", "Box::new(1)", "panic"},
	{"impl Debug", "1", "panic"},
	{"Option<impl Debug>", "Some(1)", "panic"},
}

// otherForms need only compile.
const otherForms = `
pub fn never() -> ! { ::std::process::exit(1) }
pub fn nothing(n: &mut u8) { #![allow(clippy::all)] *n += 1 }
pub fn borrowed<'a, T>(items: &'a [T], _: &str) -> &'a [T] { &items[1..] }
pub fn elided(text: &str) -> ::std::borrow::Cow<'_, str> { text.into() }
pub fn generic<T: Clone, E>(value: &T) -> Result<T, E> { Ok(value.clone()) }
pub fn bounded<T>(value: T) -> T where T: Default { value }
pub fn sized<const N: usize>() -> [u8; N] { [1; N] }
pub fn pointer() -> fn(u8) -> u8 { |n| n + 1 }
pub fn lazily(n: u8) -> impl Iterator<Item = u8> { 0..n }
pub extern "C" fn foreign(n: i32) -> i32 { n + 1 }
pub const fn constant(n: usize) -> usize { n + 1 }
pub const fn constant_text() -> &'static str { "a" }
pub const fn constant_option() -> Option<Plain> { Some(Plain) }
pub const fn constant_plain() -> Plain { Plain }
pub struct Builder<T>(pub T);
impl<T> Builder<T> {
    pub fn with(mut self, value: T) -> Self { self.0 = value; self }
    pub fn set(&mut self, value: T) -> &mut Self { self.0 = value; self }
}
impl Default for Builder<u8> { fn default() -> Self { Builder(1) } }
impl<T: Copy> Iterator for Builder<T> { type Item = T; fn next(&mut self) -> Option<Self::Item> { Some(self.0) } }
`

const asyncForms = `
pub async fn later(n: u8) -> Result<u8, Plain> { Ok(async { n }.await) }
pub fn sent() -> impl Future<Output = Result<u8, Plain>> + Send { later(1) }
`

func projectOf(edition string) *project {
	c := &crate{dir: ".", workspace: &workspace{}}
	if err := decodeManifest([]byte("[package]\nedition = \""+edition+"\""), &c.manifest); err != nil {
		panic(err)
	}
	return &project{crates: map[string]*crate{".": c}}
}

func TestEmptiedFunctionsCompileAndReturnZero(t *testing.T) {
	for edition, more := range map[string]string{"2015": "", "2024": asyncForms} {
		t.Run(edition, func(t *testing.T) {
			t.Parallel()
			source := "#![forbid(warnings)]\nuse std::fmt::Debug;\n#[derive(Debug)] pub struct Plain;\n" + otherForms + more
			var calls, want string
			for i, r := range returns {
				function := fmt.Sprintf("fn f%d() -> %s { let value = %s; value }", i, r.kind, r.value)
				source += fmt.Sprintf("pub %s\nimpl Plain { pub %s }\npub trait T%d { %s }\nimpl T%d for u8 {}\n", function, function, i, function, i)
				for _, callee := range []string{"", "Plain::", fmt.Sprintf("<u8 as T%d>::", i)} {
					calls += fmt.Sprintf(`println!("{}", std::panic::catch_unwind(|| format!("{:?}", %sf%d())).unwrap_or("panic".into()));`, callee, i)
					want += r.emptied + "\n"
				}
			}
			blank := projectOf(edition).Blank("src/lib.rs", nil, []byte(source))
			if functions := strings.Count(source, "fn "); len(blank.Bodies) != functions {
				t.Fatalf("%d of %d functions were emptied", len(blank.Bodies), functions)
			}
			var edits []stack.Edit
			for _, body := range blank.Bodies {
				edits = append(edits, body.Edits...)
			}
			dir := t.TempDir()
			if err := os.WriteFile(filepath.Join(dir, "main.rs"), append(stack.Apply([]byte(source), edits), "fn main() {"+calls+"}"...), 0o600); err != nil {
				t.Fatal(err)
			}
			compile := exec.CommandContext(t.Context(), "rustc", "--edition", edition, "main.rs")
			compile.Dir = dir
			if output, err := compile.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%.4000s", err, output)
			}
			run := exec.CommandContext(t.Context(), filepath.Join(dir, "main"))
			run.Env = []string{}
			if got, err := run.Output(); err != nil || string(got) != want {
				t.Errorf("got %v and\n%s\nwant\n%s", err, got, want)
			}
		})
	}
}

func TestAChangeToOnlyAnItemsTermsIsPutBack(t *testing.T) {
	const before = `use a::{self, B, c::D as E}; use g::*; mod m; #[derive(Clone, Debug)] struct S { #[cfg(unix)] x: u8 }
		#[cfg(feature = "f")] fn f() -> u8 { max(a::n(), m::N) } #[cfg(test)] mod tests { use t::T; fn g() { U } }`
	for _, c := range []struct {
		old, now string
		putBack  bool
	}{
		{"c::D as", "d::D as", true},
		{"use a::{self, B,", "use z::B; use a::{self,", true},
		{"g::*", "h::*", true},
		{"mod m;", "mod m; use cmp::max;", true},
		{"mod m;", "#[cfg(windows)] mod m;", true},
		{"mod m;", `#[cfg_attr(unix, path = "n.rs")] mod m;`, true},
		{`#[cfg(feature = "f")]`, "", true},
		{"#[cfg(unix)]", "#[cfg(windows)]", true},
		{"Debug", "Debug, Default", true},
		{"use a::{self, B, c::D as E};", "use a::B;\r\nuse a::c::{D as E};\r\nuse a;", false},
		{"mod m;", "mod m; pub mod n; pub use n::{*, N, U}; #[derive(Default)] struct New;", false},
		{"Clone, Debug", "Debug", false},
		{"use g::*;", "", false},
		{"t::T", "u::T", false},
		{`#[cfg(feature = "f")]`, `#[cfg( feature="f" )] #[cfg_attr(docsrs, doc(cfg(feature = "f")))]`, false},
	} {
		blank := projectOf("2021").Blank("src/lib.rs", []byte(before), []byte(strings.Replace(before, c.old, c.now, 1)))
		if blank.PutBack != c.putBack || len(blank.Bodies) > 0 {
			t.Errorf("%q to %q gives %+v", c.old, c.now, blank)
		}
	}
}

func TestWhatNeedsBlanking(t *testing.T) {
	const before = "fn f() -> Vec<u8> { vec![0; 5] }\n"
	for after, want := range map[string]string{
		"/// Docs.\n#[inline]\nfn f() -> Vec<u8> {\n    vec![0; 5] // why\n}":      "",
		before + "use a::b; pub mod c; #[derive(Debug)] enum E { A } type T = u8;": "",
		before + "#[cfg(test)] mod tests { #[test] fn t() { f(); } }":              "",
		"fn f() -> Vec<u8> { vec![0, 5] }":                                         "f",
		before + "impl<T> A for B<T> { fn g(&self) { self.h() } }":                 "B.g",
		before + "fn zero() -> bool { false }":                                     "put back",
		before + "const LIMIT: u8 = 3;":                                            "put back",
		before + "enum E { A = 2 }":                                                "put back",
		before + "macro_rules! m { () => { 1 } }":                                  "put back",
		before + `enum E { #[error("no")] A }`:                                     "put back",
	} {
		blank, got := projectOf("2021").Blank("src/lib.rs", []byte(before), []byte(after)), ""
		if blank.PutBack && len(blank.Bodies) == 0 {
			got = "put back"
		}
		for _, body := range blank.Bodies {
			got += body.Name
		}
		if got != want {
			t.Errorf("got %q, want %q, for:\n%s", got, want, after)
		}
	}
}
