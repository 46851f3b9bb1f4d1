package git

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
)

// Remote is a repository reached over HTTP.
type Remote struct {
	URL   string
	Token string // travels in git's environment, never in its arguments or a file
}

// ErrMoved means that a ref was not where a push expected it.
var ErrMoved = errors.New("the ref has moved")

func (remote Remote) env() []string {
	credential := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + remote.Token))
	settings := [][2]string{
		{"http.extraHeader", "Authorization: Basic " + credential},
		{"http.lowSpeedLimit", "1"}, {"http.lowSpeedTime", "120"}, // a stalled transfer fails
		{"maintenance.auto", "false"}, // a collection could remove a running job's objects
	}
	env := []string{"GIT_ALLOW_PROTOCOL=http:https", fmt.Sprint("GIT_CONFIG_COUNT=", len(settings))}
	for i, setting := range settings {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, setting[0]), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, setting[1]))
	}
	return env
}

// Fetch brings in refspecs. It returns ErrNotFound when the remote lacks one.
// Two fetches must not update the same local ref at once.
func (r *Repo) Fetch(ctx context.Context, remote Remote, refspecs ...string) error {
	args := []string{"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--end-of-options", remote.URL}
	_, err := r.run(ctx, call{args: append(args, refspecs...), env: remote.env()})
	if failed, ok := errors.AsType[*Error](err); ok && strings.Contains(failed.Stderr, "couldn't find remote ref") {
		return fmt.Errorf("%w: %w", ErrNotFound, err)
	}
	return err
}

// Update moves one fully named ref on a remote.
type Update struct {
	Ref    string
	Commit string
	Expect string // where the ref must be now; empty when it must not exist
}

// Push makes all of the updates or none. A ref that already holds its commit is
// fine, so a push can be repeated; one that is neither there nor where it was
// expected gives ErrMoved.
func (r *Repo) Push(ctx context.Context, remote Remote, updates ...Update) error {
	args := []string{"push", "--porcelain", "--atomic"}
	var refspecs []string
	for _, update := range updates {
		args = append(args, "--force-with-lease="+update.Ref+":"+update.Expect)
		refspecs = append(refspecs, update.Commit+":"+update.Ref)
	}
	args = append(append(args, "--end-of-options", remote.URL), refspecs...)
	report, err := r.run(ctx, call{args: args, env: remote.env()})
	if err != nil && strings.Contains(report, "(stale info)") {
		return ErrMoved
	}
	if err != nil {
		return fmt.Errorf("%w\n%s", err, report)
	}
	return nil
}
