package rust_test

import (
	"testing"

	"github.com/fencepost/fencepost/fence/fencetest"
	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/rust"
	"github.com/fencepost/fencepost/fence/stack/stacktest"
	"github.com/fencepost/fencepost/internal/testbed"
)

func TestBlanksShareABuild(t *testing.T) {
	t.Parallel()
	changes := testbed.Files{
		"src/lib.rs":   "#![no_std]\nmod fixed; mod spare; pub fn answer() -> u8 { spare::spare(); fixed::fixed() }\n#[cfg(test)] mod tests;",
		"src/fixed.rs": "pub const fn fixed() -> u8 { 42 }",
		"src/spare.rs": "pub fn spare() -> u8 { 1 }",
	}
	base := fencetest.Load(t, "testdata/small.txtar")["base"]
	// The test fails too if it can leave a file for the next run.
	base["src/tests.rs"] = `#[test] fn answers() {
		extern crate std;
		assert!(std::fs::write(std::env::current_exe().unwrap().with_file_name("left"), "").is_err());
		assert_eq!(super::answer(), 42);
	}`
	project, checkOut := stacktest.Prepared(t, rust.Stack, base, changes)
	wanted := map[*stack.Emptied]stack.Status{nil: stack.Passed}
	var blanks []*stack.Emptied
	for script, want := range map[string]stack.Status{"src/lib.rs": stack.Failed, "src/spare.rs": stack.Passed, "src/fixed.rs": ""} {
		blank := stacktest.Emptied(project, script, changes[script])
		blanks, wanted[blank] = append(blanks, blank), want
	}
	switched, err := project.(stack.Switching).BuildSwitched(t.Context(), checkOut(), project.Units(), blanks)
	if switched == nil {
		t.Fatalf("no switched build: %v", err)
	}
	defer switched.Close()
	for blank, want := range wanted {
		if got := stacktest.StatusWith(t, switched, blank, project.Units()[0], "tests::answers"); got != want {
			t.Errorf("got %q, want %q, with %+v", got, want, blank)
		}
	}
}
