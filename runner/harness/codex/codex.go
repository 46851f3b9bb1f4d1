// Package codex is the harness for OpenAI's Codex.
package codex

import (
	"regexp"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tidwall/gjson"

	"github.com/fencepost/fencepost/runner/gateway"
	"github.com/fencepost/fencepost/runner/harness/agent"
	"github.com/fencepost/fencepost/runner/harness/program"
)

// Kind is the harness.
var Kind = Dialect.Kind()

// Dialect is how the program is started and read.
var Dialect = agent.Dialect{
	Title: "Codex", Provider: "openai", Conversation: "sessions/**",
	Install: agent.Install{Command: "codex", Package: "@openai/codex", Tested: "0.177.4", Native: "vendor/*/bin/codex", Marker: "codex-package.json"},
	Launch:  launch, Read: read, Writes: patched, Permit: "{}",
}

type table = map[string]any

func launch(s agent.Start) (program.Launch, error) {
	var l program.Launch
	l.Args = []string{s.Executable, "exec"}
	if s.Resume {
		l.Args = append(l.Args, "resume", "--last")
	}
	for _, image := range l.AddImages(s.Images) {
		l.Args = append(l.Args, "--image="+image)
	}
	// Its own sandbox cannot start inside this one, and is not needed there.
	l.Args = append(l.Args, "--json", "--ignore-user-config", "--ignore-rules", "--dangerously-bypass-approvals-and-sandbox", "-")
	l.Env, l.Stdin = []string{"CODEX_HOME=" + program.StateDir}, strings.NewReader(s.Prompt)
	// Hooks from this file run without being trusted first, and the repository's do not.
	config, err := toml.Marshal(configuration(s))
	l.AddFile("/etc/codex/config.toml", config)
	return l, err
}

func configuration(s agent.Start) table {
	hook := func(tools string, input table) []table {
		return []table{{"matcher": tools, "hooks": []table{{
			"type": "mcp_tool", "server": agent.Server, "tool": agent.HookTool, "input": input, "timeout": agent.PatienceSeconds, "onFailure": "block",
		}}}}
	}
	return table{
		"model": s.Model.Name(), "model_context_window": s.Model.ContextTokens(), "developer_instructions": s.System,
		"model_provider":  agent.Server,
		"model_providers": table{agent.Server: table{"name": "Fencepost", "base_url": program.Gateway + "/v1", "wire_api": "responses"}},
		"mcp_servers": table{agent.Server: table{
			"url": agent.ToolsURL, "required": true, "startup_timeout_sec": agent.PatienceSeconds, "tool_timeout_sec": agent.PatienceSeconds,
			"omit_tools_from": []string{"deferred", "code_mode"}, // so that the model sees them without searching
		}},
		"hooks": table{
			"PreToolUse":  hook("apply_patch", table{"hook_event_name": "PreToolUse", "cwd": "${cwd}", "tool_input": "${tool_input}"}),
			"PostToolUse": hook("apply_patch|Bash", table{"hook_event_name": "PostToolUse"}),
		},
		// Nothing of the repository's is loaded: no configuration, hooks, servers or skills. The brief has its guidance.
		"projects":              table{s.Checkout: table{"trust_level": "untrusted"}},
		"project_doc_max_bytes": 0,
		"skills":                table{"include_instructions": false, "bundled": table{"enabled": false}},

		// Commands get the toolchain's variables, and no profile resets its PATH.
		"shell_environment_policy": table{"inherit": "all", "ignore_default_excludes": true},
		"allow_login_shell":        false,

		"web_search": "disabled", "agents": table{"enabled": false}, "analytics": table{"enabled": false},
		"features": table{
			"shell_tool": s.OwnShell, "shell_snapshot": false,
			"apps": false, "goals": false, "image_generation": false, "plugins": false, "unbounded_connection_retries": false,
		},
	}
}

// Codex trims any of Unicode's spaces from a header.
var patchHeader = regexp.MustCompile(`(?m)^[\s\v\x{85}\p{Z}]*\*\*\* (?:Add File|Update File|Delete File|Move to): (.*)$`)

func patched(input gjson.Result) []string {
	var files []string
	for _, header := range patchHeader.FindAllStringSubmatch(input.Get("command").Str, -1) {
		files = append(files, strings.TrimSpace(header[1]))
	}
	return files
}

func read(line gjson.Result) []agent.Event {
	item := line.Get("item")
	call := func(name, arguments string) []agent.Event {
		return []agent.Event{{Call: &gateway.Call{Name: name, Arguments: arguments}}}
	}
	switch strings.TrimSpace(line.Get("type").Str + " " + item.Get("type").Str) {
	case "turn.completed":
		return []agent.Event{{Over: true, Answered: true}}
	case "turn.failed":
		return []agent.Event{{Over: true}}
	case "item.completed agent_message":
		return []agent.Event{{Said: item.Get("text").Str}}
	case "item.started command_execution":
		return append(call("shell", item.Get("{command}").Raw), agent.Event{Shell: true})
	case "item.completed command_execution":
		return []agent.Event{{Result: item.Get("aggregated_output").Str}}
	case "item.completed file_change":
		return call("apply_patch", item.Get(`{"path":changes.0.path,changes,status}`).Raw)
	case "item.started mcp_tool_call":
		return call(item.Get("tool").Str, item.Get("arguments").Raw)
	case "item.completed mcp_tool_call":
		return []agent.Event{{Result: item.Get("result.content.0.text").Str + item.Get("error.message").Str}}
	}
	return nil
}
