package hub

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

func (i *issue) pullURL() string { return fmt.Sprintf("%s/pulls/%d", i.repo.apiURL(), i.number) }

func (r *Repo) pullEndJSON(branch, sha string) object {
	return object{
		"label": r.Owner() + ":" + branch, "ref": branch, "sha": sha,
		"user": r.hub.userJSON(r.owner.orGhost()), "repo": r.json(),
	}
}

// listedPullJSON is the short form. It has no "merged" and no counts.
func (i *issue) listedPullJSON() object {
	r, p := i.repo, i.pull
	o := i.sharedJSON().with(object{
		"id": p.id, "node_id": nodeID("PR", p.id), "user": r.hub.userJSON(i.author.orGhost()), "draft": p.draft,
		"head": p.headRepo.pullEndJSON(p.head, p.headSHA), "base": r.pullEndJSON(p.base, p.baseSHA),
		"labels":    each(i.labels, (*label).fullJSON),
		"merged_at": timestamp(i.mergedAt()), "merge_commit_sha": orNull(p.mergeSHA), "auto_merge": nil,
		"requested_reviewers": []object{}, "requested_teams": []object{},
		"url": i.pullURL(), "diff_url": i.htmlURL() + ".diff", "patch_url": i.htmlURL() + ".patch",
		"issue_url": i.apiURL(), "commits_url": i.pullURL() + "/commits", "statuses_url": r.apiURL() + "/statuses/" + p.headSHA,
		"review_comments_url": i.pullURL() + "/comments", "review_comment_url": r.apiURL() + "/pulls/comments{/number}",
	})
	links := object{"self": object{"href": o["url"]}}
	for _, name := range []string{"html", "issue", "comments", "commits", "statuses", "review_comments", "review_comment"} {
		links[name] = object{"href": o[name+"_url"]}
	}
	return o.with(object{"_links": links})
}

func (i *issue) pullJSON() object {
	p := i.pull
	var additions, deletions int
	for _, change := range p.changes {
		additions, deletions = additions+change.additions, deletions+change.deletions
	}
	return i.listedPullJSON().with(object{
		"merged": p.mergedBy != nil, "merged_by": i.repo.hub.userJSON(p.mergedBy),
		"mergeable": nil, "mergeable_state": "unknown", "maintainer_can_modify": false,
		"comments": len(i.comments), "review_comments": len(p.reviewComments()), "commits": len(p.commits),
		"additions": additions, "deletions": deletions, "changed_files": len(p.changes),
	})
}

func (c *call) pull() (*issue, error) {
	if err := c.caller.mayRead(c.repo, scopePulls); err != nil {
		return nil, err
	}
	return c.repo.pull(int(c.id("number")))
}

func listPulls(c *call) (any, error) {
	if err := c.caller.mayRead(c.repo, scopePulls); err != nil {
		return nil, err
	}
	// GitHub ignores a head filter that is not OWNER:BRANCH.
	owner, branch, byHead := strings.Cut(c.query("head", ""), ":")
	return each(c.listed(func(i *issue) bool {
		p := i.pull
		return p != nil && c.query("base", p.base) == p.base &&
			(!byHead || strings.EqualFold(owner, p.headRepo.Owner()) && branch == p.head)
	}), (*issue).listedPullJSON), nil
}

func getPull(c *call) (any, error) {
	i, err := c.pull()
	if err != nil {
		return nil, err
	}
	return i.pullJSON().with(i.mergeability()), nil
}

func listPullFiles(c *call) (any, error) {
	i, err := c.pull()
	if err != nil {
		return nil, err
	}
	changes := page(c, i.pull.changes)
	files := c.repo.changesJSON(changes, i.pull.headSHA)
	for n, file := range files {
		patch, err := c.repo.git("diff-tree", "-p", cmp.Or(i.pull.mergeBase, emptyTree), i.pull.headSHA, "--", changes[n].path)
		if err != nil {
			return nil, err
		}
		if _, hunks, isText := strings.Cut(patch, "\n@@"); isText {
			file["patch"] = "@@" + hunks
		}
	}
	return files, nil
}

func listPullCommits(c *call) (any, error) {
	i, err := c.pull()
	if err != nil {
		return nil, err
	}
	return c.repo.commitsJSON(page(c, i.pull.commits[:min(len(i.pull.commits), maxListedCommits)]))
}

// listPullsOfCommit lists the open and the merged pull requests that hold a commit.
func listPullsOfCommit(c *call, ref string) (any, error) {
	sha := c.repo.resolve(ref)
	if sha == "" {
		return nil, errNoCommit(ref)
	}
	return each(page(c, filter(c.repo.issues, func(i *issue) bool {
		p := i.pull
		return p != nil && (i.isOpen() || p.mergedBy != nil) && (p.mergeSHA == sha || slices.Contains(p.commits, sha))
	})), (*issue).listedPullJSON), c.caller.mayRead(c.repo, scopePulls)
}

func createPull(c *call) (any, error) {
	if err := c.caller.mayWrite(c.repo, scopePulls, Read); err != nil {
		return nil, err
	}
	if c.caller.mayRead(c.repo, scopeContents) != nil {
		return nil, brokenRule("PullRequest", "not all refs are readable")
	}
	var ask NewPull
	if err := c.decode(&ask); err != nil {
		return nil, err
	}
	i, err := c.repo.openPull(c.caller.account, ask)
	if err != nil {
		return nil, err
	}
	return i.pullJSON(), nil
}

func updatePull(c *call) (any, error) {
	i, err := c.pull()
	if err != nil {
		return nil, err
	}
	if err := c.caller.mayEdit(c.repo, scopePulls, Write, i.author); err != nil {
		return nil, err
	}
	ask := struct {
		issueUpdate
		Base string `json:"base"`
	}{i.noUpdate(), i.pull.base}
	if err := c.decode(&ask); err != nil {
		return nil, err
	}
	if err := i.setBase(c.caller.account, ask.Base); err != nil {
		return nil, err
	}
	if err := c.update(i, ask.issueUpdate); err != nil {
		return nil, err
	}
	return i.pullJSON(), nil
}
