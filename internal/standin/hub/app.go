package hub

import (
	"crypto/rand"
	"crypto/rsa"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// App is what an operator gets by registering the App.
type App struct {
	ID            int64
	Slug          string
	Login         string // the sender of the App's own actions
	PrivateKey    []byte // PEM
	WebhookSecret string
	ClientID      string
	ClientSecret  string
}

// App returns the one App that is registered.
func (h *Hub) App() App {
	defer h.read()()
	return h.app
}

// DefaultPermissions returns the App's permissions when Options names none.
func DefaultPermissions() map[string]string {
	return map[string]string{
		scopeChecks: "write", scopeContents: "write", scopeIssues: "write", scopePulls: "write",
		scopeMetadata: "read", "merge_queues": "read", scopeStatuses: "write", scopeActions: "read",
	}
}

// registerApp makes a new App, which has no installation yet.
func (h *Hub) registerApp(name string, owner *account) {
	slug := strings.Trim(notInSlug.ReplaceAllString(strings.ToLower(name), "-"), "-")
	h.bot, h.appName, h.appOwner, h.keys = h.account(slug+"[bot]", kindBot), name, owner, []*rsa.PrivateKey{firstKey()}
	h.app = App{
		ID: h.nextID(), Slug: slug, Login: h.bot.login, PrivateKey: keyPEM(firstKey()), WebhookSecret: rand.Text(),
		ClientID: "Iv23" + rand.Text()[:16], ClientSecret: rand.Text(),
	}
	h.installations = nil
	for _, r := range h.repos {
		r.installation = nil
	}
}

// installation is the App's presence in one account.
type installation struct {
	id          int64
	owner       *account
	suspendedBy *account
	suspended   time.Time
}

// grant is what an installation token allows.
type grant struct {
	installation *installation
	repos        []*Repo // nil for all of the installation's
	permissions  map[string]string
}

func (g *grant) covers(r *Repo) bool {
	return r.installation == g.installation && (g.repos == nil || slices.Contains(g.repos, r))
}

func (h *Hub) install(owner *account) *installation {
	in := find(h.installations, func(in *installation) bool { return in.owner == owner })
	if in == nil {
		in = &installation{id: h.nextID(), owner: owner}
		h.installations = append(h.installations, in)
	}
	return in
}

func (h *Hub) appJSON() object {
	page := h.url + "/apps/" + h.app.Slug
	return object{
		"id": h.app.ID, "node_id": nodeID("A", h.app.ID), "slug": h.app.Slug, "name": h.appName, "client_id": h.app.ClientID, "description": nil,
		"owner": h.userJSON(h.appOwner.orGhost()), "external_url": page, "html_url": page,
		"permissions": h.options.Permissions, "events": h.options.Events,
		"created_at": timestamp(h.started), "updated_at": timestamp(h.started),
	}
}

// appID is that of the App whose bot the account is, or 0 for a person.
func (h *Hub) appID(a *account) int64 {
	switch {
	case a == h.bot:
		return h.app.ID
	case a.kind == kindBot:
		return a.id
	}
	return 0
}

// botAppJSON describes the App behind any bot.
func (h *Hub) botAppJSON(bot *account) object {
	if bot == h.bot {
		return h.appJSON()
	}
	slug := strings.TrimSuffix(bot.login, "[bot]")
	page := h.url + "/apps/" + slug
	return h.appJSON().with(object{"id": bot.id, "node_id": nodeID("A", bot.id), "slug": slug, "name": slug, "client_id": "Iv1." + slug, "external_url": page, "html_url": page})
}

func (h *Hub) installationJSON(in *installation) object {
	return object{
		"id": in.id, "app_id": h.app.ID, "app_slug": h.app.Slug,
		"account": h.userJSON(in.owner), "target_id": in.owner.id, "target_type": in.owner.kind,
		"repository_selection": "selected", "permissions": h.options.Permissions, "events": h.options.Events,
		"access_tokens_url": fmt.Sprintf("%s/app/installations/%d/access_tokens", h.APIURL(), in.id),
		"repositories_url":  h.APIURL() + "/installation/repositories",
		"html_url":          fmt.Sprintf("%s/settings/installations/%d", h.url, in.id),
		"single_file_name":  nil, "suspended_by": h.userJSON(in.suspendedBy), "suspended_at": timestamp(in.suspended),
		"created_at": timestamp(h.started), "updated_at": timestamp(h.started),
	}
}

func getApp(c *call) (any, error) {
	return c.hub.appJSON().with(object{"installations_count": len(c.hub.installations)}), nil
}

func listInstallations(c *call) (any, error) {
	return each(page(c, c.hub.installations), c.hub.installationJSON), nil
}

func (c *call) installation() (*installation, error) {
	if in := find(c.hub.installations, func(in *installation) bool { return in.id == c.id("id") }); in != nil {
		return in, nil
	}
	return nil, errNotFound
}

func getInstallation(c *call) (any, error) {
	in, err := c.installation()
	if err != nil {
		return nil, err
	}
	return c.hub.installationJSON(in), nil
}

func getRepoInstallation(c *call) (any, error) {
	return c.hub.installationJSON(c.repo.installation), nil
}

func listInstallationRepos(c *call) (any, error) {
	if c.caller.grant == nil {
		return nil, errPerson
	}
	repos := filter(c.hub.repos, c.caller.grant.covers)
	return object{
		"total_count": len(repos), "repository_selection": "selected",
		"repositories": each(page(c, repos), (*Repo).json),
	}, nil
}

func createToken(c *call) (any, error) {
	in, err := c.installation()
	if err != nil {
		return nil, err
	}
	var ask struct {
		Names       []string          `json:"repositories"`
		IDs         []int64           `json:"repository_ids"`
		Permissions map[string]string `json:"permissions"`
	}
	if err := c.decode(&ask); err != nil {
		return nil, err
	}
	if in.suspendedBy != nil {
		return nil, errSuspended
	}
	h := c.hub
	g := &grant{installation: in, permissions: h.options.Permissions}

	g.repos = slices.Concat(
		each(ask.Names, func(name string) *Repo { return h.repo(in.owner.login, name) }),
		each(ask.IDs, func(id int64) *Repo { return find(h.repos, func(r *Repo) bool { return r.id == id }) }),
	)
	if slices.ContainsFunc(g.repos, func(r *Repo) bool { return r == nil || r.installation != in }) {
		return nil, unprocessable("There is at least one repository that does not exist or is not accessible to the parent installation.")
	}
	if len(ask.Permissions) > 0 {
		for scope, level := range ask.Permissions {
			if held := h.options.Permissions[scope]; held != level && (held != "write" || level != "read") {
				return nil, unprocessable("The permissions requested are not granted to this installation.")
			}
		}
		g.permissions = map[string]string{scopeMetadata: "read"}
		maps.Copy(g.permissions, ask.Permissions)
	}

	// Tokens vary in length, and may be far longer than the 40 characters they once had.
	token := "ghs_" + strings.Repeat(rand.Text(), 2+len(h.callers)%8)
	expires := time.Now().Add(h.options.TokenLife)
	h.callers[token] = &caller{account: h.bot, grant: g, expires: expires}
	reply := object{"token": token, "expires_at": timestamp(expires), "permissions": g.permissions, "repository_selection": "selected"}
	if g.repos != nil {
		reply["repositories"] = each(g.repos, (*Repo).json)
	}
	return reply, nil
}
