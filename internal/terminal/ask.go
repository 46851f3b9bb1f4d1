package terminal

import (
	"context"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/templates"
)

// order is what a person wants of the next job.
type order struct {
	assent bool // to the draft
	draft  bool
	text   string
}

// choice is one way to go on, taken by its word or that word's first letter.
type choice struct {
	templates.Choice
	order  order
	prompt string // asks for the order's text
}

func offer(word, does string, o order, prompt string) choice {
	return choice{templates.Choice{Word: word, Does: does}, o, prompt}
}

// choicesAfter returns none for an ending that a word could not mend.
func choicesAfter(rec record.Record) []choice {
	switch outcome := rec.Ending.Outcome; {
	case outcome == record.Drafted:
		return []choice{
			offer("assent", "freeze these tests as the suite, and go on to the scripts", order{assent: true}, ""),
			offer("change", "answer the questions or ask for changes, and get a new draft", order{draft: true}, "What should the drafter know or change?"),
		}
	case outcome == fence.Unnoticed:
		return []choice{offer("draft", "have the missing test drafted", order{draft: true}, "")}
	case outcome == record.Conflict && rec.Rounds[len(rec.Rounds)-1].Conflict.Dependency == "":
		return []choice{
			offer("draft", "the test is wrong: have it amended", order{draft: true}, ""),
			offer("revise", "the test is right: amend the statement, and resume the writer", order{}, "What should the statement say?"),
		}
	}
	return nil
}

// ask reports false when there is nothing to ask or nobody to ask, or the person quits.
func (f *Front) ask(ctx context.Context, rec record.Record) (order, bool) {
	choices := choicesAfter(rec)
	if len(choices) == 0 || !f.Console.Interactive() {
		return order{}, false
	}
	var menu []templates.Choice
	for _, c := range choices {
		menu = append(menu, c.Choice)
	}
	for {
		f.Console.Warn("\n" + templates.MenuText(rec, menu))
		said, answered := f.Console.Ask(ctx, "> ")
		is := func(word string) bool { return strings.EqualFold(said, word) || strings.EqualFold(said, word[:1]) }
		if !answered || is("quit") {
			return order{}, false
		}
		i := slices.IndexFunc(choices, func(c choice) bool { return is(c.Word) })
		if i < 0 {
			continue
		}
		chosen := choices[i]
		if chosen.prompt == "" {
			return chosen.order, true
		}
		if chosen.order.text, answered = f.paragraph(ctx, chosen.prompt); !answered || chosen.order.text != "" {
			return chosen.order, answered
		}
	}
}

// paragraph reads lines up to an empty one.
func (f *Front) paragraph(ctx context.Context, prompt string) (string, bool) {
	f.Console.Warn(prompt + " End with an empty line.")
	var lines []string
	for {
		line, answered := f.Console.Ask(ctx, "| ")
		if line == "" {
			return strings.Join(lines, "\n"), answered || len(lines) > 0 && ctx.Err() == nil
		}
		lines = append(lines, line)
	}
}
