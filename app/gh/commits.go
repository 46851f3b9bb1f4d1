package gh

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/google/go-github/v62/github"
)

// Sign has GitHub make a commit of a tree that it already holds. GitHub signs
// one for which an App names no author and no committer.
func (r *Repo) Sign(ctx context.Context, tree, message string, parents ...string) (string, error) {
	ask := &github.Commit{Message: &message, Tree: &github.Tree{SHA: &tree}}
	for _, parent := range parents {
		ask.Parents = append(ask.Parents, &github.Commit{SHA: &parent})
	}
	made, _, err := r.client().Git.CreateCommit(ctx, r.Owner, r.Name, ask, nil)
	if err != nil {
		return "", err
	}
	sameParents := slices.EqualFunc(made.Parents, parents, func(c *github.Commit, id string) bool { return c.GetSHA() == id })
	if made.GetTree().GetSHA() != tree || !sameParents {
		return "", &RefusalError{fmt.Sprintf("GitHub's commit %s does not have the tree %s on the parents that were asked for.", made.GetSHA(), tree)}
	}
	return made.GetSHA(), nil
}

// CreateRef points a new, fully named ref at a commit. One that is already there is fine if it holds that commit.
func (r *Repo) CreateRef(ctx context.Context, ref, commit string) error {
	_, _, err := r.client().Git.CreateRef(ctx, r.Owner, r.Name, &github.Reference{Ref: &ref, Object: &github.GitObject{SHA: &commit}})
	if HasStatus(err, http.StatusUnprocessableEntity) {
		if now, _, again := r.client().Git.GetRef(ctx, r.Owner, r.Name, ref); !notFound(again) && (again != nil || now.GetObject().GetSHA() == commit) {
			return again
		}
	}
	return err
}

// BlocksForcePushes reports whether a rule forbids them on a branch. Where GitHub will not say, it reports false.
// Classic protection counts: it forbids them by default, and only an administrator can read whether it does.
func (r *Repo) BlocksForcePushes(ctx context.Context, branch string) (bool, error) {
	var rules []rule
	var classic struct{ Protection struct{ Enabled bool } }
	for path, reply := range map[string]any{
		fmt.Sprint("/rules/branches/", url.PathEscape(branch), "?per_page=", pageSize): &rules,
		"/branches/" + url.PathEscape(branch):                                          &classic,
	} {
		err := r.send(ctx, http.MethodGet, path, nil, reply)
		if _, refused := Refused(err); err != nil && !refused {
			return false, err
		}
	}
	return classic.Protection.Enabled || slices.ContainsFunc(rules, func(r rule) bool { return r.Type == "non_fast_forward" }), nil
}

// Push is one move of a branch, from GitHub's own log.
type Push struct {
	Before string  `json:"before"`
	After  string  `json:"after"`
	Actor  Account `json:"actor"`
}

const maxPushes = 300

// PushesSince returns the moves of a branch since it first came to a commit, the oldest first.
// It returns none if that is not among its last 300, or if GitHub will not say.
func (r *Repo) PushesSince(ctx context.Context, branch, commit string) ([]Push, error) {
	var pushes []Push
	query := url.Values{"ref": {"refs/heads/" + branch}, "per_page": {fmt.Sprint(pageSize)}}
	for len(pushes) < maxPushes {
		var page []Push
		reply, err := send(ctx, r.client(), http.MethodGet, fmt.Sprintf("repos/%s/%s/activity?%s", r.Owner, r.Name, query.Encode()), nil, &page)
		if _, refused := Refused(err); refused {
			return nil, nil
		} else if err != nil {
			return nil, err
		}
		if pushes = append(pushes, page...); reply.After == "" || len(page) == 0 {
			break
		}
		query.Set("after", reply.After)
	}
	slices.Reverse(pushes)
	if i := slices.IndexFunc(pushes, func(p Push) bool { return p.After == commit }); i >= 0 {
		return pushes[i+1:], nil
	}
	return nil, nil
}
