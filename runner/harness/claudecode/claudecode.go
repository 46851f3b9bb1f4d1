// Package claudecode is the harness for Anthropic's Claude Code.
package claudecode

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/fencepost/fencepost/runner/gateway"
	"github.com/fencepost/fencepost/runner/harness/agent"
	"github.com/fencepost/fencepost/runner/harness/program"
)

// Kind is the harness.
var Kind = Dialect.Kind()

// Dialect is how the program is started and read.
var Dialect = agent.Dialect{
	Title: "Claude Code", Provider: "anthropic", FileTools: true, Conversation: "projects/*/*.jsonl",
	Install: agent.Install{Command: "claude", Package: "@anthropic-ai/claude-code", Tested: "2.1.358", Native: "claude"},
	Launch:  launch, Read: read,
	Writes: func(input gjson.Result) []string { return []string{input.Get("file_path").Str} },
	Permit: `{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "allow"}}`,
}

const hostTools = "mcp__" + agent.Server

var (
	servers = fmt.Sprintf(`{"mcpServers": {%q: {"type": "http", "url": %q, "alwaysLoad": true, "timeout": %d000}}}`,
		agent.Server, agent.ToolsURL, agent.PatienceSeconds)
	settings = fmt.Sprintf(`{"hooks": {
		"PreToolUse": [{"matcher": "Edit|Write", "hooks": [%[1]s]}],
		"PostToolUse": [{"matcher": "Edit|Write|Bash", "hooks": [%[1]s]}],
		"PostToolUseFailure": [{"matcher": "Bash", "hooks": [%[1]s]}]}}`,
		fmt.Sprintf(`{"type": "http", "url": %q, "timeout": %d}`, agent.HookURL, agent.PatienceSeconds))
)

func launch(s agent.Start) (program.Launch, error) {
	tools := "Read,Glob,Grep"
	if s.OwnShell {
		tools += ",Bash"
	}
	// An edit is not among what is allowed, so it is made only when the host's hook permits it.
	allowed := tools + "," + hostTools
	if s.Edits {
		tools += ",Edit,Write"
	}
	var l program.Launch
	l.Args = []string{
		s.Executable, "--print", "--verbose", "--input-format=stream-json", "--output-format=stream-json",
		"--model=" + s.Model.Name(), "--append-system-prompt", s.System,
		"--tools=" + tools, "--allowed-tools=" + allowed, "--permission-mode=dontAsk",
		// The gateway must set aside a whole context's price for a PDF, which could end the job.
		"--disallowed-tools=Read(//**/*.pdf)",
		// Nothing of the repository's is loaded: no settings, hooks, servers, skills or commands.
		"--setting-sources", "", "--strict-mcp-config", "--disable-slash-commands",
		"--settings=" + settings, "--mcp-config=" + servers,
	}
	if s.Resume {
		l.Args = append(l.Args, "--continue")
	}
	l.Env = append(s.Model.Variables(program.Gateway),
		"CLAUDE_CONFIG_DIR="+program.StateDir,
		"ANTHROPIC_SMALL_FAST_MODEL="+s.Model.Name(), "ANTHROPIC_DEFAULT_HAIKU_MODEL="+s.Model.Name(),
		fmt.Sprint("CLAUDE_CODE_AUTO_COMPACT_WINDOW=", s.Model.ContextTokens()),
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "CLAUDE_CODE_DISABLE_AUTO_MEMORY=1", "CLAUDE_CODE_DISABLE_CLAUDE_MDS=1",
		"CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS=1", "FORCE_PROMPT_CACHING_5M=1", "ENABLE_TOOL_SEARCH=false",
		// A model that stopped to wait for one would have ended its turn.
		"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1",
	)

	type object = map[string]any
	var content []object
	for _, image := range s.Images {
		content = append(content, object{"type": "image", "source": object{"type": "base64", "media_type": image.MediaType, "data": image.Data}})
	}
	content = append(content, object{"type": "text", "text": s.Prompt})
	var input bytes.Buffer
	l.Stdin = &input
	return l, json.NewEncoder(&input).Encode(object{"type": "user", "message": object{"role": "user", "content": content}})
}

func read(line gjson.Result) []agent.Event {
	if line.Get("type").Str == "result" {
		return []agent.Event{{Over: true, Answered: line.Get("subtype").Str == "success" && !line.Get("is_error").Bool()}}
	}
	if line.Get("subtype").Str == "init" && line.Get(`tools.#(=="Bash")`).Exists() {
		return []agent.Event{{Shell: true}}
	}
	if line.Get("message.model").Str == "<synthetic>" { // its own report of an error, in the provider's words
		return nil
	}
	var events []agent.Event
	for _, block := range line.Get("message.content").Array() {
		switch line.Get("type").Str + " " + block.Get("type").Str {
		case "assistant text":
			events = append(events, agent.Event{Said: block.Get("text").Str})
		case "assistant tool_use":
			name := strings.TrimPrefix(block.Get("name").Str, hostTools+"__")
			events = append(events, agent.Event{Call: &gateway.Call{Name: name, Arguments: block.Get("input").Raw}})
		case "user tool_result":
			events = append(events, agent.Event{Result: block.Get("content").Str + block.Get("content.0.text").Str})
		}
	}
	return events
}
