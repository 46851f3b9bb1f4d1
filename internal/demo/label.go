package demo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/manifest"
	"github.com/fencepost/fencepost/internal/papers"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/standin/hub"
)

// Result is a job as the maintainer finds it on GitHub.
type Result struct {
	Pull    hub.Pull
	Reviews []hub.Review
	Check   hub.CheckRun
	Record  record.Record
	// Manifest is a delivery's, once it has been verified with the server's key and the pull request's head traced to it.
	Manifest *manifest.Manifest
}

// Label opens an issue, labels it, and waits for the check to end.
func (s *Stage) Label(issue Issue) (result Result, err error) {
	number, err := s.maintainer.OpenIssue(issue.Title, issue.Body)
	if err != nil {
		return result, err
	}
	earlier := s.repo.Refs()
	if err := s.maintainer.Label(number, "fencepost"); err != nil {
		return result, err
	}
	var recordRef string
	var refusals []hub.Comment
	if err := s.hub.Wait(s.serving, func() bool {
		for ref := range s.repo.Refs() {
			if earlier[ref] == "" && strings.HasSuffix(ref, "/record") {
				recordRef = ref
			}
		}
		result.Pull = s.repo.PullFrom(fmt.Sprint("fencepost/issue-", number))
		result.Check, refusals = s.repo.Check(result.Pull.HeadSHA, gh.CheckName), s.repo.Issue(number).Comments
		stillHead := s.repo.Pull(result.Pull.Number).HeadSHA == result.Pull.HeadSHA // the check on one that was replaced ends too
		return recordRef != "" && result.Check.Conclusion != "" && stillHead || len(refusals) > 0
	}); err != nil {
		return result, errors.Join(err, context.Cause(s.serving))
	}
	if len(refusals) > 0 {
		return result, fault.New("The demo's job was refused.").With(refusals[0].Body).Then("`fencepost doctor` shows what this machine lacks.")
	}
	result.Pull, result.Reviews = s.repo.Pull(result.Pull.Number), s.repo.Reviews(result.Pull.Number)
	data, err := s.repo.File(recordRef, papers.RecordFile)
	if err == nil {
		err = json.Unmarshal([]byte(data), &result.Record)
	}
	if err == nil && result.Record.Delivered() != nil {
		result.Manifest, err = s.verify(recordRef, result.Pull.HeadSHA)
	}
	return result, err
}

// verify does what `fencepost manifest verify --agent KEY --repo DIR` does.
func (s *Stage) verify(recordRef, head string) (*manifest.Manifest, error) {
	file, err := s.repo.File(recordRef, papers.ManifestFile)
	if err != nil {
		return nil, err
	}
	agent, err := s.servedKey()
	if err != nil {
		return nil, err
	}
	signed, err := manifest.Verify([]byte(file), agent)
	if err != nil {
		return nil, err
	}
	trace, err := papers.Clone{Dir: s.repo.GitDir(), Rev: head}.Trace(s.serving, signed)
	if err == nil && !trace.Exact {
		err = fmt.Errorf("the pull request's head is not the signed delivery: %v", trace.Gaps)
	}
	return signed, err
}

func (s *Stage) servedKey() (string, error) {
	request, err := http.NewRequestWithContext(s.serving, http.MethodGet, s.Access.AgentURL, nil)
	if err != nil {
		return "", err
	}
	reply, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = reply.Body.Close() }()
	body, err := io.ReadAll(reply.Body)
	key := strings.TrimSpace(string(body))
	if err == nil && !manifest.IsAgent(key) {
		err = fmt.Errorf("%s gave no key: %s", s.Access.AgentURL, reply.Status)
	}
	return key, err
}
