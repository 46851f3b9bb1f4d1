package hub

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// Status is a commit status, which is how some CI services report.
type Status struct {
	Context     string `json:"context"`
	State       string `json:"state"` // pending, success, failure or error
	Description string `json:"description"`
	TargetURL   string `json:"target_url"`
}

type status struct {
	Status
	id      int64
	sha     string
	creator *account
	created time.Time
}

// SetStatus sets a status on a commit, given as a SHA or a ref.
func (p *Person) SetStatus(rev string, ask Status) error {
	defer p.repo.hub.change()()
	_, err := p.repo.setStatus(p.account, rev, ask)
	return err
}

func (r *Repo) setStatus(creator *account, rev string, ask Status) (*status, error) {
	ask.Context = cmp.Or(ask.Context, "default")
	s := &status{Status: ask, id: r.hub.nextID(), sha: r.resolve(rev), creator: creator, created: time.Now()}
	switch {
	case s.sha == "":
		return nil, errNoCommit(rev)
	case !slices.Contains([]string{"pending", "success", "failure", "error"}, ask.State):
		return nil, badField("Status", "state", "invalid")
	}
	commit, err := r.readCommit(s.sha)
	if err != nil {
		return nil, err
	}
	r.statuses = append(r.statuses, s)
	branches := []object{}
	for _, ref := range slices.Sorted(maps.Keys(r.refs)) {
		if name, ok := strings.CutPrefix(ref, branchPrefix); ok && r.refs[ref] == s.sha {
			branches = append(branches, object{
				"name": name, "protected": r.isProtected(name), "commit": object{"sha": s.sha, "url": r.apiURL() + "/commits/" + s.sha},
			})
		}
	}
	r.emit(creator, "status", "", s.sharedJSON().with(object{"sha": s.sha, "name": r.FullName(), "commit": r.commitJSON(commit), "branches": branches}))
	return s, nil
}

// statusesOf lists a commit's statuses, newest first.
func (r *Repo) statusesOf(sha string) []*status {
	statuses := filter(r.statuses, func(s *status) bool { return s.sha == sha })
	slices.Reverse(statuses)
	return statuses
}

func (r *Repo) latestStatuses(sha string) []*status {
	seen := map[string]bool{}
	return filter(r.statusesOf(sha), func(s *status) bool {
		defer func() { seen[s.Context] = true }()
		return !seen[s.Context]
	})
}

func (s *status) sharedJSON() object {
	return object{
		"id": s.id, "context": s.Context, "state": s.State, "description": orNull(s.Description), "target_url": orNull(s.TargetURL),
		"avatar_url": nil, "created_at": timestamp(s.created), "updated_at": timestamp(s.created),
	}
}

func (r *Repo) shortStatusJSON(s *status) object {
	return s.sharedJSON().with(object{"node_id": nodeID("SC", s.id), "url": r.apiURL() + "/statuses/" + s.sha})
}

func (r *Repo) statusJSON(s *status) object {
	return r.shortStatusJSON(s).with(object{"creator": r.hub.userJSON(s.creator)})
}

func createStatus(c *call) (any, error) {
	var ask Status
	if err := cmp.Or(c.caller.mayWrite(c.repo, scopeStatuses, Write), c.decode(&ask)); err != nil {
		return nil, err
	}
	s, err := c.repo.setStatus(c.caller.account, c.PathValue("sha"), ask)
	if err != nil {
		return nil, err
	}
	return c.repo.statusJSON(s), nil
}

func listStatuses(c *call, ref string) (any, error) {
	return each(page(c, c.repo.statusesOf(c.repo.resolve(ref))), c.repo.statusJSON), c.caller.mayRead(c.repo, scopeStatuses)
}

func getCombinedStatus(c *call, ref string) (any, error) {
	r := c.repo
	sha := r.resolve(ref)
	if sha == "" {
		return nil, errNotFound
	}
	latest, state := r.latestStatuses(sha), "success"
	switch states := each(latest, func(s *status) string { return s.State }); {
	case slices.Contains(states, "failure") || slices.Contains(states, "error"):
		state = "failure"
	case len(states) == 0 || slices.Contains(states, "pending"):
		state = "pending"
	}
	self := r.apiURL() + "/commits/" + sha
	return object{
		"state": state, "sha": sha, "total_count": len(latest), "statuses": each(page(c, latest), r.shortStatusJSON),
		"repository": r.json(), "commit_url": self, "url": self + "/status",
	}, c.caller.mayRead(r, scopeStatuses)
}
