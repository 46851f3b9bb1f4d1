package hub

import (
	"fmt"
	"strings"
	"time"
)

type comment struct {
	issue     *issue
	id        int64
	author    *account
	body      string
	reactions reactions
	created   time.Time
	updated   time.Time
}

func checkComment(body string) error {
	if strings.TrimSpace(body) == "" {
		return brokenRule("IssueComment", "Body cannot be blank")
	}
	return checkBody("IssueComment", body)
}

func (i *issue) addComment(author *account, body string) (*comment, error) {
	if err := checkComment(body); err != nil {
		return nil, err
	}
	now := time.Now()
	m := &comment{issue: i, id: i.repo.hub.nextID(), author: author, body: body, created: now, updated: now}
	i.comments = append(i.comments, m)
	m.emit(author, "created", nil)
	return m, nil
}

func (m *comment) emit(sender *account, action string, more object) {
	i := m.issue
	i.updated = m.updated
	// This event never has a null author.
	issue := i.json().with(object{"user": i.repo.hub.userJSON(i.author.orGhost())})
	i.repo.emit(sender, "issue_comment", action, object{"issue": issue, "comment": m.json()}.with(more))
}

func (m *comment) json() object {
	r := m.issue.repo
	self := fmt.Sprintf("%s/issues/comments/%d", r.apiURL(), m.id)
	var app object
	if m.author.kind == kindBot {
		app = r.hub.botAppJSON(m.author)
	}
	return object{
		"id": m.id, "node_id": nodeID("IC", m.id), "body": m.body, "reactions": m.reactions.json(self),
		"user": r.hub.userJSON(m.author), "author_association": r.association(m.author), "performed_via_github_app": app,
		"url": self, "issue_url": m.issue.apiURL(), "html_url": fmt.Sprintf("%s#issuecomment-%d", m.issue.htmlURL(), m.id),
		"created_at": timestamp(m.created), "updated_at": timestamp(m.updated),
	}
}

// comment finds the comment in the path, if the caller may read it.
func (c *call) comment() (*comment, error) {
	id := c.id("id")
	for _, i := range c.repo.issues {
		if m := find(i.comments, func(m *comment) bool { return m.id == id }); m != nil {
			return m, c.caller.mayRead(c.repo, i.scope())
		}
	}
	return nil, errNotFound
}

func (c *call) commentBody() (string, error) {
	var ask struct {
		Body string `json:"body"`
	}
	if err := c.decode(&ask); err != nil {
		return "", err
	}
	return ask.Body, checkComment(ask.Body)
}

func listComments(c *call) (any, error) {
	i, err := c.issue()
	if err != nil {
		return nil, err
	}
	comments := filter(i.comments, func(m *comment) bool { return c.since(m.updated) })
	return each(page(c, comments), func(m *comment) object { return c.rendered(m.json()) }), nil
}

func getComment(c *call) (any, error) {
	m, err := c.comment()
	if err != nil {
		return nil, err
	}
	return c.rendered(m.json()), nil
}

func createComment(c *call) (any, error) {
	i, err := c.writableIssue(Read)
	if err != nil {
		return nil, err
	}
	body, err := c.commentBody()
	if err != nil {
		return nil, err
	}
	m, err := i.addComment(c.caller.account, body)
	if err != nil {
		return nil, err
	}
	return m.json(), nil
}

func updateComment(c *call) (any, error) {
	m, err := c.comment()
	if err != nil {
		return nil, err
	}
	if err := c.caller.mayEdit(c.repo, m.issue.scope(), Write, m.author); err != nil {
		return nil, err
	}
	body, err := c.commentBody()
	if err != nil {
		return nil, err
	}
	if old := m.body; body != old {
		m.body, m.updated = body, time.Now()
		m.emit(c.caller.account, "edited", object{"changes": object{"body": object{"from": old}}})
	}
	return m.json(), nil
}
