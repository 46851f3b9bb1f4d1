package agent

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"path"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/runner/gateway"
	"github.com/fencepost/fencepost/runner/harness/toolbox"
)

// How a program reaches the host.
const (
	Server   = "fencepost" // the MCP server's name
	ToolsURL = "http://127.0.0.1:7412/mcp"
	// HookURL takes a hook's input by POST. A program with no such hooks calls HookTool, which is not listed.
	HookURL  = "http://127.0.0.1:7412/hook"
	HookTool = "hook"
	// PatienceSeconds is how long a program should wait for either. The wall clock ends the turn first.
	PatienceSeconds = 24 * 60 * 60

	hostPort     = 7412
	maxCallBytes = 32 << 20
)

// host answers one run of a program. Anything in its sandbox can call it, so it gives no more than the model may have.
type host struct {
	*work
	proxy *gateway.Proxy
	halt  func()

	mu     sync.Mutex // the toolbox's
	closed bool
	err    error // the host's own, which ended the turn
}

// use lends the toolbox, unless the run is over.
func (h *host) use(ctx context.Context, f func() error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.closed || ctx.Err() != nil {
		return
	}
	if err := f(); err != nil && ctx.Err() == nil {
		h.err = err
		h.halt()
	}
	if h.box.Ending() != nil {
		h.proxy.Close() // before the program hears of it, so that no further reply is paid for
	}
}

// close waits for the call in hand, and returns the error that halted the run, if one did.
func (h *host) close() error {
	h.halt()
	h.mu.Lock()
	defer h.mu.Unlock()
	h.closed = true
	return h.err
}

// handlers work under the run's context and not the request's: a check that has begun is finished.
func (h *host) handlers(ctx context.Context) map[int]http.Handler {
	server := mcp.NewServer(&mcp.Implementation{Name: Server, Version: "1"}, nil)
	for _, tool := range toolbox.Definitions(h.Role) {
		if h.lacks(tool.Name) {
			server.AddTool(&mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.Schema()},
				func(_ context.Context, req *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
					return h.perform(ctx, gateway.Call{Name: tool.Name, Arguments: string(req.Params.Arguments)}), nil
				})
		}
	}
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(reqCtx context.Context, method string, req mcp.Request) (mcp.Result, error) {
			if call, ok := req.(*mcp.CallToolRequest); ok && call.Params.Name == HookTool {
				return answer(toolbox.Result{Text: h.hook(ctx, call.Params.Arguments)}), nil
			}
			return next(reqCtx, method, req)
		}
	})
	mux := http.NewServeMux()
	mux.Handle("/mcp", mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{Stateless: true, MaxRequestBodyBytes: maxCallBytes}))
	mux.HandleFunc("POST /hook", func(w http.ResponseWriter, r *http.Request) {
		input, _ := io.ReadAll(io.LimitReader(r.Body, maxCallBytes)) // what is cut short names no file, and is refused
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, h.hook(ctx, input)) // the program may have gone
	})
	return map[int]http.Handler{hostPort: mux}
}

func (h *host) lacks(tool string) bool {
	if slices.Contains([]string{"list", "search", "read", "edit", "write"}, tool) {
		return !h.dialect.FileTools && !h.ownShell()
	}
	return tool != "run" || !h.ownShell()
}

func (h *host) perform(ctx context.Context, call gateway.Call) *mcp.CallToolResult {
	result := toolbox.TurnOver
	h.use(ctx, func() (err error) {
		result, err = h.box.Perform(ctx, call)
		return err
	})
	return answer(result)
}

func answer(result toolbox.Result) *mcp.CallToolResult {
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: result.Text}}, IsError: result.Failed}
}

// hook answers in the form that Claude Code and Codex share.
func (h *host) hook(ctx context.Context, input []byte) string {
	call := gjson.ParseBytes(input)
	event := call.Get("hook_event_name").Str
	said := map[string]string{"hookEventName": event}
	if event == "PreToolUse" {
		refusal := h.beforeWrite(ctx, call.Get("cwd").Str, h.dialect.Writes(call.Get("tool_input")))
		if refusal == "" {
			return h.dialect.Permit
		}
		h.log.add(record.HostEntry, refusal)
		said["permissionDecision"], said["permissionDecisionReason"] = "deny", refusal
	} else {
		var told string
		h.use(ctx, func() (err error) {
			told, err = h.box.AfterChange(ctx)
			return err
		})
		if told == "" {
			return "{}"
		}
		h.log.add(record.HostEntry, told)
		said["additionalContext"] = told
	}
	output, _ := json.Marshal(map[string]any{"hookSpecificOutput": said}) // strings alone cannot fail
	return string(output)
}

func (h *host) beforeWrite(ctx context.Context, dir string, files []string) string {
	refusal := "Refused: the call names no file."
	for _, file := range files {
		if !path.IsAbs(file) && dir != h.ws.Dir() {
			file = dir + "/" + file
		}
		refusal = toolbox.TurnOver.Text
		h.use(ctx, func() error {
			why, err := h.box.BeforeWrite(ctx, file, h.ownShell())
			if err == nil {
				refusal = why
			}
			return err
		})
		if refusal != "" {
			break
		}
	}
	return refusal
}
