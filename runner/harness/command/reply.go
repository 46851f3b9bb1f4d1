package command

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/runner/harness"
)

const (
	commitEvent   = "commit_ready"
	conflictEvent = "conflict"
	reviewEvent   = "review"

	maxReplyBytes  = 1 << 20
	maxQuotedBytes = 1000
)

// events holds those with which each role may end its turn.
var events = map[harness.Role][]string{
	harness.Writer:   {commitEvent, conflictEvent},
	harness.Drafter:  {commitEvent},
	harness.Reviewer: {reviewEvent},
}

// reply is the reply file. Other members, such as commit_ref, are the host's to work out.
type reply struct {
	Event string `json:"event"`
	harness.Parting
	// Comments is the pair protocol's form of findings. To pass them over could turn a refusal into an approval.
	Comments []struct {
		record.Finding
		Comment string `json:"comment"`
	} `json:"comments"`
}

func (r reply) findings() []record.Finding {
	findings := r.Findings
	for _, c := range r.Comments {
		c.Claim = cmp.Or(c.Claim, c.Comment)
		findings = append(findings, c.Finding)
	}
	return findings
}

// review takes an approval only from a program that saw its turn through. Otherwise code under review
// that it ran could write one, and wait for the program to be stopped or make it fail.
func (r reply) review(checkout, mishap string, cutOff error) (harness.Reply, error) {
	if r.Event == "" {
		if cutOff != nil {
			return harness.Reply{}, cutOff
		}
		return harness.Reply{}, notAReviewer("its command wrote no reply").With(mishap)
	}
	r.Findings = r.findings()
	review, err := r.Review(checkout)
	switch {
	case err != nil:
		return harness.Reply{}, harness.NoReview(err.Error())
	case !review.Review.Approves():
	case cutOff != nil:
		return harness.Reply{}, cutOff
	case mishap != "":
		return harness.Reply{}, harness.NoReview("an approval counts only from a command that then exits with status 0").With(mishap)
	}
	return review, nil
}

// notAReviewer is for a program that may know only how to write.
func notAReviewer(why string) *fault.Fault {
	return harness.NoReview(why).Then("If the program only writes code, the operator should not name it as `reviewer`. "+
		"To review, it must write `%s` or its findings to `$FENCEPOST_REPLY` when `FENCEPOST_ROLE` is `reviewer`.", `{"event":"review","verdict":"approved"}`)
}

// readReply opens a path that the program controlled, so it follows no link and waits on no pipe.
func readReply(path string, role harness.Role) (reply, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return reply{}, nil
	}
	if err != nil {
		return reply{}, badReply(role, "is not a regular file that can be read")
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return reply{}, badReply(role, "is not a regular file that can be read")
	}
	data, err := io.ReadAll(io.LimitReader(file, maxReplyBytes+1))
	if err != nil {
		return reply{}, fmt.Errorf("read the holder's reply: %w", err)
	}
	if len(data) > maxReplyBytes {
		return reply{}, badReply(role, fmt.Sprintf("is over %d MiB", maxReplyBytes>>20))
	}
	said, problem := parseReply(data, role)
	if problem != "" {
		return reply{}, badReply(role, problem).With(harness.Clip(string(data), maxQuotedBytes))
	}
	return said, nil
}

func parseReply(data []byte, role harness.Role) (said reply, problem string) {
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\uFEFF")))
	if len(data) == 0 {
		return said, ""
	}
	err := json.Unmarshal(data, &said)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return said, fmt.Sprintf("has the wrong type of value for `%s`", harness.Member(wrong))
	}
	said.Event = strings.ToLower(strings.TrimSpace(said.Event))
	if said.Event == "" && said.Verdict != "" {
		said.Event = reviewEvent // as the pair protocol writes it
	}
	switch {
	case err != nil:
		return said, "is not one JSON object"
	case !slices.Contains(events[role], said.Event):
		return said, "has no `event` of `" + strings.Join(events[role], "` or `") + "`"
	case said.Event == conflictEvent && strings.TrimSpace(said.Test+said.Why+said.Dependency) == "":
		return said, "reports a conflict with no `test` and no `why`"
	}
	return said, ""
}

func badReply(role harness.Role, problem string) *fault.Fault {
	if role == harness.Reviewer {
		return notAReviewer("the reply file that its command wrote " + problem)
	}
	return fault.New("The reply file that the holder's command wrote %s.", problem).
		Then("Have it write `%s` or `%s` to `$FENCEPOST_REPLY`, or nothing at all.",
			`{"event":"commit_ready","summary":"…","unsettled":["…"]}`, `{"event":"conflict","test":"…","why":"…"}`)
}
