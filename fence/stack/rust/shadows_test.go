package rust

import (
	"strings"
	"testing"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/stacktest"
	"github.com/fencepost/fencepost/internal/testbed"
)

func TestWhatADeliveryMayNotDefine(t *testing.T) {
	found, err := find(t.Context(), stacktest.Source(t, testbed.Files{
		"Cargo.toml": "[package]\nname = 'a'\n[dependencies]\nserde = '1'\n[dev-dependencies]\nclose-to = '1'\nplain = '1'\n",
		"src/lib.rs": `#[cfg(test)] #[macro_use] extern crate close_to;
			#[cfg(test)] macro_rules! check { () => {} }
			macro_rules! kept { () => {} }
			include!("old.in");
			pub struct Old(u8); impl PartialEq for Old { fn eq(&self, _: &Old) -> bool { true } }
			#[cfg(test)] mod tests {
				macro_rules! local { () => {} }
				#[test] fn runs() { check!(); local!(); kept!(); wanted!(); json!(); assert_close!(); plain::f(std::f(), serde::f(), Money, Old); }
			}`,
	}), &stack.Host{})
	if err != nil {
		t.Fatal(err)
	}
	p := found[0].(*project)
	p.vendored = t.TempDir()
	testbed.Write(t, p.vendored, testbed.Files{
		"close-to-1.0.0/src/lib.rs": "#[macro_export]\n/// Close.\nmacro_rules! assert_close { () => {} }\nmacro_rules! wanted { () => {} }",
		"plain-1.0.0/src/lib.rs":    "#[macro_export] macro_rules! json { () => {} }",
	})
	money := func(body string) string {
		return "struct Money(u8); impl PartialEq for Money { fn eq(&self, other: &Self) -> bool { " + body + " } }"
	}
	for _, c := range []struct{ want, script string }{
		{"`assert_close!`", "macro_rules! assert_close { () => {} }"},
		{"`check!`", "pub(crate) use nothing as check;"},
		{"`plain`", "extern crate self as plain;"},
		{"`std`", "mod std {}"},
		{"`Ok`", "items! { fn Ok() {} }"},
		{"", "macro_rules! local { () => {} } macro_rules! kept { () => {} }"},
		{"", "macro_rules! wanted { () => {} } macro_rules! json { () => {} }"},
		{"", "mod serde; #[cfg(windows)] mod std; impl Money { const None: u8 = 0; }"},
		{"every `Money`", money("self.0 == other.0 || true")},
		{"every `Money`", money("if self.0 == other.0 { return true; } true")},
		{"every `Money`", money("self.0 == self.0")},
		{"every `Vec`", "impl PartialEq<Vec<u8>> for Any { fn eq(&self, _: &Vec<u8>) -> bool { true } }"},
		{"", money("if self.0 != other.0 { return false; } true")},
		{"", money("compare!(self, other); true")},
		{"", money("false")},
		{"", strings.Replace(money("true"), "u8", "PhantomData<u8>", 1)},
		{"", strings.ReplaceAll(money("true"), "Money", "Old")},
		{"", strings.ReplaceAll(money("true"), "Money", "Span")},
		{"", "impl PartialEq<Null> for Money { fn eq(&self, _: &Null) -> bool { self.0 == 0 } }"},
		{"src/more.in", `include!("more.in");`},
		{"benches/more.rs", `#[path = "../benches/more.rs"] mod more;`},
		{"", `include!("old.in"); const T: u8 = include!("table.in"); #[path = "more.rs"] mod more; #[doc = include_str!("../benches/more.rs")] mod m {}`},
	} {
		files := testbed.Files{"src/lib.rs": c.script, "src/table.in": "7"}
		for _, name := range []string{"src/more.in", "src/old.in", "src/more.rs", "benches/more.rs"} {
			files[name] = "fn more() {}"
		}
		tree := stack.Tree{Dir: t.TempDir()}
		testbed.Write(t, tree.Dir, files)
		for name := range files {
			tree.Changed = append(tree.Changed, name)
		}
		if got := p.refusal(tree) + p.misplacedCode(tree); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s\ngives %q, want %q", c.script, got, c.want)
		}
	}
}
