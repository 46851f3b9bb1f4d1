package command

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/runner/harness"
)

const (
	commitEvent   = "commit_ready"
	conflictEvent = "conflict"

	maxReplyBytes  = 1 << 20
	maxQuotedBytes = 1000
)

// reply is the reply file. Other members, such as commit_ref, are the host's to work out.
type reply struct {
	Event      string           `json:"event"`
	Summary    string           `json:"summary"`
	Unsettled  []string         `json:"unsettled"`
	Test       string           `json:"test"`
	Why        string           `json:"why"`
	Dependency string           `json:"dependency"`
	Words      string           `json:"words"`
	Verdict    string           `json:"verdict"`
	Findings   []record.Finding `json:"findings"`
}

// readReply opens a path that the program controlled, so it follows no link and waits on no pipe.
func readReply(path string) (reply, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return reply{}, nil
	}
	if err != nil {
		return reply{}, badReply("is not a regular file that can be read")
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return reply{}, badReply("is not a regular file that can be read")
	}
	data, err := io.ReadAll(io.LimitReader(file, maxReplyBytes+1))
	if err != nil {
		return reply{}, fmt.Errorf("read the holder's reply: %w", err)
	}
	if len(data) > maxReplyBytes {
		return reply{}, badReply(fmt.Sprintf("is over %d MiB", maxReplyBytes>>20))
	}
	said, problem := parseReply(data)
	if problem != "" {
		return reply{}, badReply(problem).With(harness.Clip(string(data), maxQuotedBytes))
	}
	return said, nil
}

func parseReply(data []byte) (said reply, problem string) {
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\uFEFF")))
	if len(data) == 0 {
		return said, ""
	}
	err := json.Unmarshal(data, &said)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return said, fmt.Sprintf("has the wrong type of value for `%s`", wrong.Field)
	}
	said.Event = strings.ToLower(strings.TrimSpace(said.Event))
	switch {
	case err != nil:
		return said, "is not one JSON object"
	case said.Event != commitEvent && said.Event != conflictEvent && said.Event != "review":
		return said, "has no `event` of `commit_ready` or `conflict`"
	case said.Event == conflictEvent && strings.TrimSpace(said.Test+said.Why+said.Dependency) == "":
		return said, "reports a conflict with no `test` and no `why`"
	}
	return said, ""
}

func badReply(problem string) *fault.Fault {
	return fault.New("The reply file that the holder's command wrote %s.", problem).
		Then("Have it write `%s` or `%s` to `$FENCEPOST_REPLY`, or nothing at all.",
			`{"event":"commit_ready","summary":"…","unsettled":["…"]}`, `{"event":"conflict","test":"…","why":"…"}`)
}
