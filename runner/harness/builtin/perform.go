package builtin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/runner/gateway"
	"github.com/fencepost/fencepost/runner/harness"
	"github.com/fencepost/fencepost/templates/prompts"
)

const (
	maxOutputBytes = 30_000
	maxLabelRunes  = 100
)

// mistake is a failure that the writer is told of and can correct.
type mistake string

func (m mistake) Error() string { return string(m) }

func mistakef(format string, args ...any) error { return mistake(fmt.Sprintf(format, args...)) }

// outputLimit is how many bytes one result may hold: about a ninth of a small context.
func (w *work) outputLimit() int { return int(min(maxOutputBytes, w.model.ContextTokens()/3)) }

// perform runs one call and answers it. A fresh call was well formed and no repeat.
func (w *work) perform(ctx context.Context, call gateway.Call) (fresh bool, err error) {
	t, args, err := parse(w.tools, call)
	line := label(call.Name + " " + cmp.Or(args.Command, args.Pattern, args.Path, args.Glob, args.Test))
	w.progress(line)
	w.transcript.Add(record.CallEntry, call.Name+" "+call.Arguments)

	var text string
	repeated := false
	if err == nil {
		repeated = w.seen.repeats(call)
		fresh = !repeated
		text, err = t.run(w, ctx, args)
	}
	if err == nil && t.edits && w.role != harness.Reviewer {
		var reverted string
		if reverted, err = w.ws.Checkpoint(ctx); reverted != "" && err == nil {
			err = mistake(reverted)
		}
	}
	failed := err != nil
	if slip, ok := errors.AsType[mistake](err); ok {
		text, err = harness.Clip(string(slip), w.outputLimit()), nil
		line += " (failed)"
	}
	if repeated {
		text += "\n\n" + prompts.Repeated
	}
	w.remember(line)
	w.transcript.Add(record.ResultEntry, text)
	w.conversation.Answer(call, text, failed)
	return fresh, err
}

func parse(tools []tool, call gateway.Call) (tool, arguments, error) {
	i := slices.IndexFunc(tools, func(t tool) bool { return t.name == call.Name })
	if i < 0 {
		var names []string
		for _, t := range tools {
			names = append(names, t.name)
		}
		return tool{}, arguments{}, mistakef("There is no tool %q. The tools are: %s.", call.Name, strings.Join(names, ", "))
	}
	t := tools[i]
	args, problem := t.decode([]byte(cmp.Or(strings.TrimSpace(call.Arguments), "{}")))
	if problem != "" {
		return t, arguments{}, mistakef("Not run: %s. Call it as %s %s.", problem, t.name, shape(t.parameters))
	}
	return t, args, nil
}

func (t tool) decode(raw []byte) (args arguments, problem string) {
	var given map[string]any
	if err := json.Unmarshal(raw, &given); err != nil {
		return args, "the arguments are not one JSON object"
	}
	for _, p := range t.parameters {
		if p.Required && given[p.Name] == nil {
			return args, fmt.Sprintf("%q is missing", p.Name)
		}
		delete(given, p.Name)
	}
	if len(given) > 0 {
		return args, fmt.Sprintf("%s takes no %q", t.name, slices.Sorted(maps.Keys(given))[0])
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(raw, &args)); ok {
		return args, fmt.Sprintf("%q has the wrong type", wrong.Field)
	}
	return args, ""
}

func shape(parameters []gateway.Parameter) string {
	var parts []string
	for _, p := range parameters {
		kind := strings.Replace(p.Type, "array", "array of strings", 1)
		if p.Items != nil {
			kind = "array of " + shape(p.Items)
		}
		part := fmt.Sprintf("%q: %s", p.Name, kind)
		if !p.Required {
			part += " (optional)"
		}
		parts = append(parts, part)
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

// label makes one short, printable line of a model's text.
func label(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	return shorten(strings.Join(words, " "), maxLabelRunes)
}

func shorten(line string, maxRunes int) string {
	if short := fmt.Sprintf("%.*s", maxRunes, line); len(short) < len(line) {
		return short + "…"
	}
	return line
}
