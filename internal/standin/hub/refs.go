package hub

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"
)

func (r *Repo) refJSON(ref string) object {
	sha, kind := r.refs[ref], "commit"
	if strings.HasPrefix(ref, "refs/tags/") && r.hasObject(sha, "tag") {
		kind = "tag"
	}
	return object{
		"ref": ref, "node_id": nodeID("REF", sha), "url": r.apiURL() + "/git/" + escapePath(ref),
		"object": object{"type": kind, "sha": sha, "url": r.apiURL() + "/git/" + kind + "s/" + sha},
	}
}

func getRef(c *call) (any, error) {
	if err := c.caller.mayRead(c.repo, scopeContents); err != nil {
		return nil, err
	}
	ref := "refs/" + c.PathValue("ref")
	if c.repo.refs[ref] == "" {
		return nil, errNotFound
	}
	return c.repo.refJSON(ref), nil
}

func listMatchingRefs(c *call) (any, error) {
	if err := c.caller.mayRead(c.repo, scopeContents); err != nil {
		return nil, err
	}
	refs := filter(slices.Sorted(maps.Keys(c.repo.refs)), func(ref string) bool {
		return strings.HasPrefix(ref, "refs/"+c.PathValue("ref"))
	})
	return each(refs, c.repo.refJSON), nil
}

type refChange struct {
	Ref   string `json:"ref"`
	SHA   string `json:"sha"`
	Force bool   `json:"force"`
}

// refChange reads a request to write the ref in the path, or else the one in the body.
func (c *call) refChange() (change refChange, err error) {
	if err := c.caller.mayWrite(c.repo, scopeContents, Write); err != nil {
		return change, err
	}
	if err := c.decode(&change); err != nil {
		return change, err
	}
	if c.Method != http.MethodPost {
		if change.Ref = "refs/" + c.PathValue("ref"); c.repo.refs[change.Ref] == "" {
			return change, unprocessable("Reference does not exist")
		}
	}
	switch {
	case strings.HasPrefix(change.Ref, "refs/pull/"):
		return change, unprocessable("refs/pull/* is read-only.")
	case c.Method != http.MethodDelete && !c.repo.hasObject(change.SHA, "commit"):
		return change, unprocessable("Object does not exist")
	case c.Method == http.MethodPost && c.repo.refs[change.Ref] != "":
		return change, unprocessable("Reference already exists")
	}
	old := c.repo.refs[change.Ref]
	if c.Method == http.MethodPatch && !change.Force && c.repo.mergeBase(old, change.SHA) != old {
		return change, unprocessable("Update is not a fast forward")
	}
	move := refMove{ref: change.Ref, before: old, after: change.SHA}
	return change, cmp.Or(c.guardWorkflows(move), c.repo.obey(c.caller.account, move, http.StatusUnprocessableEntity))
}

func createRef(c *call) (any, error) {
	change, err := c.refChange()
	switch {
	case err != nil:
		return nil, err
	case !strings.HasPrefix(change.Ref, "refs/") || strings.Count(change.Ref, "/") < 2:
		return nil, unprocessable("Reference name must start with 'refs/' and have at least two slashes.")
	case c.repo.setRef(c.caller.account, change.Ref, change.SHA) != nil:
		return nil, unprocessable("Reference update failed")
	}
	return c.repo.refJSON(change.Ref), nil
}

func updateRef(c *call) (any, error) {
	change, err := c.refChange()
	if err != nil {
		return nil, err
	}
	if err := c.repo.setRef(c.caller.account, change.Ref, change.SHA); err != nil {
		return nil, err
	}
	return c.repo.refJSON(change.Ref), nil
}

func deleteRef(c *call) (any, error) {
	change, err := c.refChange()
	if err != nil {
		return nil, err
	}
	if change.Ref == branchPrefix+c.repo.defaultBranch {
		return nil, unprocessable("Cannot delete the default branch")
	}
	c.status = http.StatusNoContent
	return nil, c.repo.setRef(c.caller.account, change.Ref, "")
}

func (r *Repo) isProtected(branch string) bool {
	return r.protected[branch] != nil || len(r.rulesetsOn(branchPrefix+branch)) > 0
}

func getBranch(c *call) (any, error) {
	if err := c.caller.mayRead(c.repo, scopeContents); err != nil {
		return nil, err
	}
	r, name := c.repo, c.PathValue("branch")
	sha := r.refs[branchPrefix+name]
	if sha == "" {
		return nil, refuse(http.StatusNotFound, "Branch not found")
	}
	tip, err := r.readCommit(sha)
	if err != nil {
		return nil, err
	}
	classic, level := r.protected[name], "off"
	if classic != nil {
		level = "everyone"
	}
	self := r.apiURL() + "/branches/" + escapePath(name)
	return object{
		"name": name, "commit": r.commitJSON(tip),
		"_links":    object{"self": self, "html": r.htmlURL() + "/tree/" + escapePath(name)},
		"protected": r.isProtected(name), "protection_url": self + "/protection",
		// This shows classic branch protection only, never what a ruleset requires.
		"protection": object{"enabled": classic != nil, "required_status_checks": object{
			"enforcement_level": level, "contexts": orEmpty(classic),
			"checks": each(classic, func(name string) object { return object{"context": name, "app_id": nil} }),
		}},
	}, nil
}
