package hub

import "strings"

// Permission is a person's role in a repository.
type Permission int

// Each role includes those before it.
const (
	None Permission = iota
	Read
	Triage
	Write
	Maintain
	Admin
)

func (p Permission) String() string {
	return [...]string{"none", "read", "triage", "write", "maintain", "admin"}[p]
}

// The App permissions that the stand-in enforces.
const (
	scopeActions   = "actions"
	scopeStatuses  = "statuses"
	scopeChecks    = "checks"
	scopeContents  = "contents"
	scopeIssues    = "issues"
	scopeMetadata  = "metadata"
	scopePulls     = "pull_requests"
	scopeWorkflows = "workflows"
)

// SetPermission gives a person a role in the repository.
func (r *Repo) SetPermission(login string, permission Permission) {
	defer r.hub.change()()
	r.people[r.hub.account(login, kindUser)] = permission
}

// SetPublic makes the repository public or private.
func (r *Repo) SetPublic(public bool) {
	defer r.hub.change()()
	r.public = public
}

func (r *Repo) permission(a *account) Permission {
	switch {
	case a == r.owner:
		return Admin
	case r.public:
		return max(Read, r.people[a])
	}
	return r.people[a]
}

func (r *Repo) association(a *account) string {
	switch {
	case a == r.owner:
		return "OWNER"
	case r.people[a] > None && !a.deleted:
		return "COLLABORATOR"
	}
	return "NONE"
}

// sees reports whether the repository exists as far as the caller can tell.
func (c *caller) sees(r *Repo) bool {
	switch {
	case c.isJWT:
		return r.installation != nil
	case c.grant != nil:
		return r.public || c.grant.covers(r)
	case c.viaApp && r.installation == nil:
		return r.public
	}
	return r.permission(c.account) >= Read
}

// mayRead and mayWrite take it that the caller sees the repository.
func (c *caller) mayRead(r *Repo, scope string) error {
	if c.grant != nil && !r.public && c.grant.permissions[scope] == "" {
		return errIntegration
	}
	return nil
}

// mayWrite asks the scope of an installation, and the role of a person.
func (c *caller) mayWrite(r *Repo, scope string, role Permission) error {
	switch {
	case c.account == nil:
		return errAnonymous
	case c.grant != nil:
		if !c.grant.covers(r) || c.grant.permissions[scope] != "write" {
			return errIntegration
		}
	case c.viaApp && (r.installation == nil || r.hub.options.Permissions[scope] != "write" && scope != scopeMetadata):
		return errIntegration
	case r.permission(c.account) < role:
		return errPerson
	}
	return nil
}

// mayEdit is mayWrite, except that an author needs no role.
func (c *caller) mayEdit(r *Repo, scope string, role Permission, author *account) error {
	if c.account == author {
		role = Read
	}
	return c.mayWrite(r, scope, role)
}

func getPermission(c *call) (any, error) {
	if c.caller.grant == nil {
		if err := c.caller.mayWrite(c.repo, scopeMetadata, Write); err != nil {
			return nil, err
		}
	} else if !c.caller.grant.covers(c.repo) {
		return nil, errIntegration
	}
	a := c.hub.accounts[strings.ToLower(c.PathValue("login"))]
	if a == nil {
		return nil, errNotFound
	}
	role := c.repo.permission(a)
	if a.kind == kindBot {
		role = c.repo.people[a]
	}
	// "permission" predates the triage and maintain roles, and rounds them down.
	legacy := role
	if role == Triage || role == Maintain {
		legacy--
	}
	name := role.String()
	if role == None {
		name = ""
	}
	return object{
		"permission": legacy.String(), "role_name": name,
		"user": c.hub.userJSON(a).with(object{"role_name": name, "permissions": role.json()}),
	}, nil
}

func (p Permission) json() object {
	return object{"pull": p >= Read, "triage": p >= Triage, "push": p >= Write, "maintain": p >= Maintain, "admin": p >= Admin}
}
