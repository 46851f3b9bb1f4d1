package hub

import (
	"slices"
	"strings"
	"time"
)

// issue finds the issue or pull request in the path, if the caller may read it.
func (c *call) issue() (*issue, error) {
	i, err := c.repo.issue(int(c.id("number")))
	if err != nil {
		return nil, err
	}
	return i, c.caller.mayRead(c.repo, i.scope())
}

// writableIssue is issue for a write that takes the given role of a person.
func (c *call) writableIssue(role Permission) (*issue, error) {
	i, err := c.issue()
	if err != nil {
		return nil, err
	}
	return i, c.caller.mayWrite(c.repo, i.scope(), role)
}

// since reports whether a time passes the call's "since" filter.
func (c *call) since(t time.Time) bool {
	from, _ := time.Parse(time.RFC3339, c.query("since", "")) // the zero time passes all
	return !t.Before(from)
}

// listed applies the state, order and page that the lists of issues and of pull requests share.
func (c *call) listed(keep func(*issue) bool) []*issue {
	state := c.query("state", stateOpen)
	issues := filter(c.repo.issues, func(i *issue) bool { return (state == "all" || state == i.state()) && keep(i) })
	if c.query("sort", "") == "updated" {
		slices.SortStableFunc(issues, func(a, b *issue) int { return a.updated.Compare(b.updated) })
	}
	if c.query("direction", "desc") == "desc" {
		slices.Reverse(issues)
	}
	return page(c, issues)
}

// listIssues lists pull requests too, as GitHub does.
func listIssues(c *call) (any, error) {
	if err := c.caller.mayRead(c.repo, scopeIssues); err != nil {
		return nil, err
	}
	wanted := strings.FieldsFunc(c.query("labels", ""), func(r rune) bool { return r == ',' })
	return each(c.listed(func(i *issue) bool {
		lacks := func(name string) bool { return findLabel(i.labels, name) == nil }
		return !slices.ContainsFunc(wanted, lacks) && c.since(i.updated) &&
			strings.EqualFold(c.query("creator", i.author.login), i.author.login)
	}), (*issue).json), nil
}

func getIssue(c *call) (any, error) {
	i, err := c.issue()
	if err != nil {
		return nil, err
	}
	return c.rendered(i.json()), nil
}

func createIssue(c *call) (any, error) {
	if err := c.caller.mayWrite(c.repo, scopeIssues, Read); err != nil {
		return nil, err
	}
	var ask struct {
		Title  string     `json:"title"`
		Body   string     `json:"body"`
		Labels labelNames `json:"labels"`
	}
	if err := c.decode(&ask); err != nil {
		return nil, err
	}
	if !c.mayLabel(scopeIssues) {
		ask.Labels = nil
	}
	i, err := c.repo.openIssue(c.caller.account, ask.Title, ask.Body, ask.Labels)
	if err != nil {
		return nil, err
	}
	return i.json(), nil
}

// mayLabel is false for those whose "labels" field GitHub drops without a word.
func (c *call) mayLabel(scope string) bool { return c.caller.mayWrite(c.repo, scope, Triage) == nil }

// issueUpdate holds the fields that issues and pull requests both take.
type issueUpdate struct {
	Title string `json:"title"`
	Body  string `json:"body"`
	State string `json:"state"`
}

func (i *issue) noUpdate() issueUpdate {
	return issueUpdate{Title: i.title, Body: i.body, State: i.state()}
}

func (c *call) update(i *issue, ask issueUpdate) error {
	role := Triage
	if ask.Title != i.title || ask.Body != i.body {
		role = Write
	}
	if err := c.caller.mayEdit(c.repo, i.scope(), role, i.author); err != nil {
		return err
	}
	if err := i.edit(c.caller.account, ask.Title, ask.Body); err != nil {
		return err
	}
	return i.setState(c.caller.account, ask.State)
}

func updateIssue(c *call) (any, error) {
	i, err := c.issue()
	if err != nil {
		return nil, err
	}
	ask := struct {
		issueUpdate
		Labels *labelNames `json:"labels"`
	}{issueUpdate: i.noUpdate()}
	if err := c.decode(&ask); err != nil {
		return nil, err
	}
	if err := c.update(i, ask.issueUpdate); err != nil {
		return nil, err
	}
	if ask.Labels != nil && c.mayLabel(i.scope()) {
		if err := i.setLabels(c.caller.account, *ask.Labels); err != nil {
			return nil, err
		}
	}
	return i.json(), nil
}
