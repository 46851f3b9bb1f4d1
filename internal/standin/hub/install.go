package hub

import (
	"errors"
	"maps"
	"net/http"
	"time"
)

var (
	errNotInstalled = errors.New("the App is not installed on the repository")
	errSuspended    = refuse(http.StatusForbidden, "This installation has been suspended")
)

// Install gives the App the repository, and installs it in the owner's account if it is not there.
// An App that a manifest registered as private can be installed in its owner's account alone.
func (p *Person) Install() error {
	r, h := p.repo, p.repo.hub
	defer h.change()()
	switch {
	case r.installation != nil:
		return errors.New("the App is already installed on the repository")
	case !h.appIsPublic && r.owner != h.appOwner:
		return errors.New("the App is private to another account")
	}
	before := len(h.installations)
	if r.installation = h.install(r.owner); len(h.installations) > before {
		h.emitInstallation(p.account, r.installation, "created")
	} else {
		h.emitSelection(p.account, r.installation, "added", []*Repo{r}, nil)
	}
	return nil
}

func (p *Person) changeInstallation(do func(*Hub, *installation)) error {
	defer p.repo.hub.change()()
	if p.repo.installation == nil {
		return errNotInstalled
	}
	do(p.repo.hub, p.repo.installation)
	return nil
}

// Deselect takes the repository away from the App, which stays installed in the account.
func (p *Person) Deselect() error {
	return p.changeInstallation(func(h *Hub, in *installation) {
		p.repo.installation = nil
		h.emitSelection(p.account, in, "removed", nil, []*Repo{p.repo})
	})
}

// Uninstall removes the App from the account that owns the repository.
func (p *Person) Uninstall() error {
	return p.changeInstallation(func(h *Hub, in *installation) { h.uninstall(p.account, in) })
}

// Suspend suspends the App in the account that owns the repository, or lets it work again.
func (p *Person) Suspend(suspended bool) error {
	return p.changeInstallation(func(h *Hub, in *installation) { h.suspend(p.account, in, suspended) })
}

func (h *Hub) uninstall(sender *account, in *installation) {
	h.emitInstallation(sender, in, "deleted")
	for _, r := range h.reposOf(in) {
		r.installation = nil
	}
	h.installations = filter(h.installations, func(other *installation) bool { return other != in })
	maps.DeleteFunc(h.callers, func(_ string, c *caller) bool { return c.grant != nil && c.grant.installation == in })
}

func (h *Hub) suspend(sender *account, in *installation, suspended bool) {
	action := "unsuspend"
	in.suspendedBy, in.suspended = nil, time.Time{}
	if suspended {
		action, in.suspendedBy, in.suspended = "suspend", sender, time.Now()
	}
	h.emitInstallation(sender, in, action)
}

func (h *Hub) reposOf(in *installation) []*Repo {
	return filter(h.repos, func(r *Repo) bool { return r.installation == in })
}

// shortJSON is the form in an installation's events, which has no owner and no default branch.
func (r *Repo) shortJSON() object {
	return object{"id": r.id, "node_id": nodeID("R", r.id), "name": r.name, "full_name": r.FullName(), "private": !r.public}
}

// emitInstallation lists no repositories for a suspension or its end, as GitHub does not.
func (h *Hub) emitInstallation(sender *account, in *installation, action string) {
	payload := object{"installation": h.installationJSON(in)}
	if action == "created" || action == "deleted" {
		payload["repositories"] = each(h.reposOf(in), (*Repo).shortJSON)
	}
	h.emit(sender, Delivery{Event: "installation", Action: action, installation: in.id}, payload)
}

func (h *Hub) emitSelection(sender *account, in *installation, action string, added, removed []*Repo) {
	h.emit(sender, Delivery{Event: "installation_repositories", Action: action, installation: in.id}, object{
		"installation": h.installationJSON(in), "repository_selection": "selected", "requester": nil,
		"repositories_added": each(added, (*Repo).shortJSON), "repositories_removed": each(removed, (*Repo).shortJSON),
	})
}

// changeInstallation lets the App delete, suspend or unsuspend an installation.
func changeInstallation(c *call) (any, error) {
	in, err := c.installation()
	switch {
	case err != nil:
		return nil, err
	case c.Pattern == "DELETE /app/installations/{id}":
		c.hub.uninstall(c.hub.bot, in)
	default:
		c.hub.suspend(c.hub.bot, in, c.Method == http.MethodPut)
	}
	c.status = http.StatusNoContent
	return nil, nil
}
