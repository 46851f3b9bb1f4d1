package rust

import (
	"context"
	"io"
	"strings"

	"github.com/fencepost/fencepost/fence/stack"
	"github.com/fencepost/fencepost/fence/stack/syntax"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// mainTest is the one test of a target that has no harness.
const mainTest = "main"

// exitID is the id in the receipt that such a test leaves where it ends the process itself.
const exitID = "exit"

// lastLines is how much of such a program's output says why it failed.
const lastLines = 30

// runWithoutHarness runs a program that reports only by how it ends. Its canary
// is a second run, in which `main` fails at once. Where a macro writes `main`
// there can be none, so the program can withhold a pass but counts as no test.
func (r *run) runWithoutHarness(ctx context.Context) error {
	if r.unit.hasMain {
		r.env = []string{r.canary + "=1"}
		result, err := r.start(ctx, io.Discard, io.Discard)
		if err != nil {
			return err
		}
		if r.env, r.process.Canary = nil, stack.Failed; result.ExitCode == 0 {
			r.process.Canary = stack.Passed
		}
		r.report(stack.Event{Test: mainTest, Status: stack.Running})
	}
	capture := sandbox.NewCapture(stack.MaxStepOutput)
	result, err := r.start(ctx, capture, capture)
	r.process.Output, r.process.BadExit = capture.String(), result.ExitCode != 0
	if err != nil || ctx.Err() != nil || result.Exceeded != "" {
		return err
	}
	switch lines := strings.Split(r.process.Output, "\n"); {
	case !r.unit.hasMain:
	case r.process.BadExit:
		r.report(stack.Event{Test: mainTest, Status: stack.Failed, Output: strings.Join(lines[max(0, len(lines)-lastLines):], "\n")})
	case r.unit.exits || r.readReceipts().returned(r.unit.declared[mainTest].id, exitID):
		r.report(stack.Event{Test: mainTest, Status: stack.Passed})
	default:
		return nil // something ended the process before `main` did
	}
	r.process.Completed = true
	return nil
}

// exits has each call of `exit` leave a receipt, once all that leads up to it has been evaluated.
func (in *instrumenter) exits(body *syntax.Node) {
	body.Walk(func(call *syntax.Node) bool {
		function, arguments := call.Field("function"), call.Field("arguments").Named()
		last := function.Field("value")
		switch {
		case function.Field("field").Text() == "exit" && last.Kind() != "call_expression":
			in.insert(call.Start(), "({ %s::leaving(%s, ()); ", in.witness, in.receipt(exitID, false))
			in.insert(call.End(), " })")
			return false
		case function.Field("field").Text() == "exit":
		case len(arguments) == 1 && strings.HasSuffix("::"+function.Text(), "::exit"):
			last = arguments[0]
		default:
			return true
		}
		in.insert(last.Start(), "%s::leaving(%s, ", in.witness, in.receipt(exitID, false))
		in.insert(last.End(), ")")
		return false
	})
}

func exitsInMacro(root *syntax.Node) (found bool) {
	root.Walk(func(node *syntax.Node) bool {
		found = found || node.Kind() == "identifier" && node.Parent().Kind() == "token_tree" && node.Text() == "exit"
		return !found
	})
	return found
}
