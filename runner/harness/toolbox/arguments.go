package toolbox

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/runner/gateway"
	"github.com/fencepost/fencepost/runner/harness"
)

// arguments has a field for each parameter of any tool.
type arguments struct {
	Path           string `json:"path"`
	Glob           string `json:"glob"`
	Pattern        string `json:"pattern"`
	ContextLines   int    `json:"context_lines"`
	StartLine      int    `json:"start_line"`
	EndLine        int    `json:"end_line"`
	OldText        string `json:"old_text"`
	NewText        string `json:"new_text"`
	ReplaceAll     bool   `json:"replace_all"`
	Content        string `json:"content"`
	Command        string `json:"command"`
	TimeoutSeconds int    `json:"timeout_seconds"`
	harness.Parting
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
		return args, fmt.Sprintf("%q has the wrong type", harness.Member(wrong))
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
