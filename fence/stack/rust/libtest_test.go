package rust

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fencepost/fencepost/fence/stack"
)

func TestResultsSurviveNoiseAndAnyBreaksInTheStream(t *testing.T) {
	noises := rapid.SliceOfN(rapid.SampledFrom([]string{
		"ok", "FAILED", "\n", "ignored", "test other ... ok\n", "test result: ok.", "running 1 test\n", "\xff", "text ",
	}), 0, 5)
	rapid.Check(t, func(t *rapid.T) {
		var order []string
		var printed, failures string
		want := map[string]outcome{}
		for i, word := range rapid.SliceOf(rapid.SampledFrom([]string{"ok", "FAILED", "ignored"})).Draw(t, "results") {
			o := outcome{name: fmt.Sprint("tests::t", i), status: statuses[word]}
			switch order = append(order, o.name); word {
			case "ignored":
				word += rapid.SampledFrom([]string{"", ", it is not ok"}).Draw(t, "reason")
			case "FAILED":
				o.output = "why " + o.name
				failures += "---- " + o.name + " stdout ----\n\n" + o.output + "\n\n"
				fallthrough
			default:
				word = strings.Join(noises.Draw(t, "noise"), "") + word
			}
			printed, want[o.name] = printed+"test "+o.name+" ... "+word+"\n", o
		}
		order, want["canary"] = append(order, "canary"), outcome{name: "canary", status: stack.Failed}
		printed = "\nrunning 9 tests\n" + printed + "test canary ... FAILED\n\nfailures:\n\n" + failures + "\nfailures:\n    canary\n\ntest result: FAILED.\n\n"

		got := map[string]outcome{}
		reader := newLibtestReader(order, func(o outcome) { got[o.name] = o })
		for printed != "" {
			size := rapid.IntRange(1, len(printed)).Draw(t, "size")
			_, _ = reader.Write([]byte(printed[:size]))
			printed = printed[size:]
		}
		if !maps.Equal(got, want) || reader.finished != 1 {
			t.Fatalf("got %v, finished %d, want %v", got, reader.finished, want)
		}
	})
}
