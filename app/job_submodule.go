package app

import (
	"context"
	"errors"
	"net/url"
	"path"
	"regexp"
	"strings"

	"github.com/fencepost/fencepost/internal/git"
)

// fetchSubmodule brings in a submodule from the same GitHub, and from nowhere
// else. The token opens only the job's repository, so the submodule must be
// public: a private one's files could otherwise reach a public comment.
func (j *job) fetchSubmodule(ctx context.Context, submodule git.SubmoduleAt) error {
	release, err := j.locks.take(ctx, mirrorKey(j.Place.ID))
	if err != nil {
		return err
	}
	defer release()
	mirror, err := j.mirror(ctx)
	if err != nil {
		return err
	}
	return j.repo.Fetch(ctx, func(remote git.Remote) error {
		if remote.URL = siblingURL(remote.URL, submodule.URL); remote.URL == "" {
			return errors.New("the submodule is on another host")
		}
		return mirror.Fetch(ctx, remote, submodule.Commit+":"+git.PinRef(submodule.Commit))
	})
}

var (
	scpForm      = regexp.MustCompile(`^\w+@([^:/]+):`)
	ownerAndName = regexp.MustCompile(`^/[\w-]+/[\w.-]+$`)
)

// siblingURL returns the clone URL that a submodule's address means, if it is a repository on own's host.
func siblingURL(own, address string) string {
	clone, err := url.Parse(own)
	if err != nil {
		return ""
	}
	target := path.Join(clone.Path, address)
	if !strings.HasPrefix(address, "../") {
		given, err := url.Parse(scpForm.ReplaceAllString(address, "ssh://$1/"))
		if err != nil || !strings.EqualFold(given.Hostname(), clone.Hostname()) {
			return ""
		}
		target = path.Clean(given.Path)
	}
	if clone.Path = strings.TrimSuffix(target, ".git") + ".git"; !ownerAndName.MatchString(target) {
		return ""
	}
	return clone.String()
}
