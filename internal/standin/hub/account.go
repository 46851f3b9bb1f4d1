package hub

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"strings"
)

const (
	kindUser         = "User"
	kindBot          = "Bot"
	kindOrganization = "Organization"
)

type account struct {
	id      int64
	login   string
	kind    string
	token   string
	deleted bool
}

// ghost is the account that GitHub shows in place of a deleted one.
var ghost = &account{id: 10137, login: "ghost", kind: kindUser}

// account finds a login, or signs it up as the given kind.
func (h *Hub) account(login, kind string) *account {
	if a := h.accounts[strings.ToLower(login)]; a != nil {
		return a
	}
	if strings.HasSuffix(login, "[bot]") {
		kind = kindBot
	}
	a := &account{id: h.nextID(), login: login, kind: kind, token: "ghp_" + rand.Text()}
	h.accounts[strings.ToLower(login)] = a
	h.callers[a.token] = &caller{account: a}
	return a
}

// DeleteUser deletes an account. Its issues and comments then have a null
// author. Where GitHub allows no null, as in a pull request, it is "ghost".
func (h *Hub) DeleteUser(login string) {
	defer h.change()()
	a := h.account(login, kindUser)
	a.deleted = true
	delete(h.accounts, strings.ToLower(login))
	delete(h.callers, a.token)
}

func (a *account) orGhost() *account {
	if a.deleted {
		return ghost
	}
	return a
}

func (a *account) email() string {
	return fmt.Sprintf("%d+%s@users.noreply.github.com", a.id, a.login)
}

// userJSON is null for a deleted account.
func (h *Hub) userJSON(a *account) object {
	if a == nil || a.deleted {
		return nil
	}
	login := url.PathEscape(a.login)
	api := h.APIURL() + "/users/" + login
	return object{
		"id": a.id, "node_id": nodeID("U", a.id), "login": a.login, "type": a.kind, "site_admin": false,
		"url": api, "html_url": h.url + "/" + login, "avatar_url": h.url + "/avatars/" + login, "gravatar_id": "",
		"events_url": api + "/events{/privacy}", "received_events_url": api + "/received_events",
		"followers_url": api + "/followers", "following_url": api + "/following{/other_user}",
		"gists_url": api + "/gists{/gist_id}", "starred_url": api + "/starred{/owner}{/repo}",
		"organizations_url": api + "/orgs", "repos_url": api + "/repos", "subscriptions_url": api + "/subscriptions",
	}
}

func getUser(c *call) (any, error) {
	switch {
	case c.caller.account == nil:
		return nil, errAnonymous
	case c.caller.grant != nil:
		return nil, errIntegration
	}
	return c.hub.userJSON(c.caller.account).with(object{
		"user_view_type": "public",
		"name":           nil, "company": nil, "blog": "", "location": nil, "email": nil, "hireable": nil, "bio": nil,
		"public_repos": 0, "public_gists": 0, "followers": 0, "following": 0,
		"created_at": timestamp(c.hub.started), "updated_at": timestamp(c.hub.started),
	}), nil
}
