package gh_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"testing"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/google/go-github/v62/github"

	"github.com/fencepost/fencepost/app/gh"
)

func TestARefusalDoesNotHideAnOutageBesideIt(t *testing.T) {
	reply := func(status int) error { return &github.ErrorResponse{Response: &http.Response{StatusCode: status}} }
	token := func(status int) error {
		return &url.Error{Err: &ghinstallation.HTTPError{Response: &http.Response{StatusCode: status}}}
	}
	refusals := []error{reply(http.StatusForbidden), token(http.StatusNotFound), &gh.RefusalError{}}
	outages := []error{reply(http.StatusBadGateway), token(http.StatusBadGateway), &gh.LimitError{}, &url.Error{Err: io.EOF}}
	for i, refusal := range refusals {
		if _, refused := gh.Refused(errors.Join(errors.New("a remark"), refusal, refusals[0])); !refused {
			t.Errorf("refusal %d is none", i)
		}
		for k, outage := range outages {
			for _, both := range []error{errors.Join(refusal, outage), errors.Join(fmt.Errorf("the check: %w", outage), refusal)} {
				if _, refused := gh.Refused(fmt.Errorf("a step: %w", both)); refused {
					t.Errorf("refusal %d hides outage %d", i, k)
				}
			}
		}
	}
}
