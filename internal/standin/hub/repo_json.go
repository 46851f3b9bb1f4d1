package hub

import "strings"

// repoLinks maps each NAME_url of a repository to its path below the repository's own.
var repoLinks = map[string]string{
	"archive": "{archive_format}{/ref}", "assignees": "assignees{/user}", "blobs": "git/blobs{/sha}",
	"branches": "branches{/branch}", "collaborators": "collaborators{/collaborator}", "comments": "comments{/number}",
	"commits": "commits{/sha}", "compare": "compare/{base}...{head}", "contents": "contents/{+path}",
	"contributors": "contributors", "deployments": "deployments", "downloads": "downloads", "events": "events",
	"forks": "forks", "git_commits": "git/commits{/sha}", "git_refs": "git/refs{/sha}", "git_tags": "git/tags{/sha}",
	"hooks": "hooks", "issue_comment": "issues/comments{/number}", "issue_events": "issues/events{/number}",
	"issues": "issues{/number}", "keys": "keys{/key_id}", "labels": "labels{/name}", "languages": "languages",
	"merges": "merges", "milestones": "milestones{/number}", "notifications": "notifications{?since,all,participating}",
	"pulls": "pulls{/number}", "releases": "releases{/id}", "stargazers": "stargazers", "statuses": "statuses/{sha}",
	"subscribers": "subscribers", "subscription": "subscription", "tags": "tags", "teams": "teams", "trees": "git/trees{/sha}",
}

func (r *Repo) json() object {
	visibility := "private"
	if r.public {
		visibility = "public"
	}
	open := len(filter(r.issues, (*issue).isOpen))
	forks := len(filter(r.hub.repos, func(other *Repo) bool { return other.parent == r }))
	address := strings.TrimPrefix(r.CloneURL(), "http://")
	o := object{
		"id": r.id, "node_id": nodeID("R", r.id), "name": r.name, "full_name": r.FullName(),
		"owner": r.hub.userJSON(r.owner.orGhost()), "private": !r.public, "visibility": visibility, "fork": r.parent != nil,
		"default_branch": r.defaultBranch, "archived": false, "disabled": false,
		"url": r.apiURL(), "html_url": r.htmlURL(), "clone_url": r.CloneURL(), "svn_url": r.htmlURL(),
		"git_url": "git://" + address, "ssh_url": "ssh://git@" + address, "mirror_url": nil,
		"description": nil, "homepage": nil, "language": nil, "license": nil, "topics": []string{}, "size": 0,
		"has_issues": true, "has_projects": false, "has_downloads": false, "has_wiki": false, "has_pages": false, "has_discussions": false,
		"forks": forks, "forks_count": forks, "open_issues": open, "open_issues_count": open,
		"watchers": 0, "watchers_count": 0, "stargazers_count": 0,
		"created_at": timestamp(r.created), "updated_at": timestamp(r.created), "pushed_at": timestamp(r.pushed),
	}
	for name, path := range repoLinks {
		o[name+"_url"] = r.apiURL() + "/" + path
	}
	return o
}

func (r *Repo) fullJSON() object {
	o := r.json()
	return o.with(object{"network_count": o["forks"], "subscribers_count": 0})
}

func getRepo(c *call) (any, error) {
	o := c.repo.fullJSON()
	if c.caller.account != nil && c.caller.grant == nil {
		o["permissions"] = c.repo.permission(c.caller.account).json()
	}
	return o, nil
}
