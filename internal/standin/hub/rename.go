package hub

import (
	"net/http"
	"strings"
)

// Rename renames the repository. Its old name leads to it until another repository takes that.
func (p *Person) Rename(name string) {
	r := p.repo
	defer r.hub.change()()
	r.formerName, r.name = r.name, name
	r.emit(p.account, "repository", "renamed", object{"changes": object{"repository": object{"name": object{"from": r.formerName}}}})
}

func (h *Hub) renamedFrom(owner, name string) *Repo {
	return find(h.repos, func(r *Repo) bool { return strings.EqualFold(r.Owner()+"/"+r.formerName, owner+"/"+name) })
}

// redirectTo sends a call on to a repository's new name, in a way that keeps its method.
func (c *call) redirectTo(r *Repo) object {
	if c.status = http.StatusTemporaryRedirect; c.Method == http.MethodGet {
		c.status = http.StatusMovedPermanently
	}
	address := r.apiURL() + strings.TrimPrefix(c.URL.RequestURI(), "/repos/"+c.PathValue("owner")+"/"+c.PathValue("repo"))
	c.header.Set("Location", address)
	return object{"message": "Moved Permanently", "url": address}
}
