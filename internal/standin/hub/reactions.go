package hub

import (
	"net/http"
	"slices"
	"time"
)

var reactionKinds = []string{"+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes"}

type reaction struct {
	id      int64
	author  *account
	content string
	created time.Time
}

type reactions []*reaction

func (all reactions) json(subjectURL string) object {
	o := object{"url": subjectURL + "/reactions", "total_count": len(all)}
	for _, kind := range reactionKinds {
		o[kind] = len(filter(all, func(r *reaction) bool { return r.content == kind }))
	}
	return o
}

func (all reactions) contents() []string {
	return each(all, func(r *reaction) string { return r.content })
}

// react adds a reaction, or answers 200 with the caller's earlier one.
func (c *call) react(all *reactions, scope string) (any, error) {
	if err := c.caller.mayWrite(c.repo, scope, Read); err != nil {
		return nil, err
	}
	var ask struct {
		Content string `json:"content"`
	}
	if err := c.decode(&ask); err != nil {
		return nil, err
	}
	if !slices.Contains(reactionKinds, ask.Content) {
		return nil, badField("Reaction", "content", "invalid")
	}
	r := find(*all, func(r *reaction) bool { return r.author == c.caller.account && r.content == ask.Content })
	if r != nil {
		c.status = http.StatusOK
	} else {
		r = &reaction{id: c.hub.nextID(), author: c.caller.account, content: ask.Content, created: time.Now()}
		*all = append(*all, r)
	}
	return object{
		"id": r.id, "node_id": nodeID("REA", r.id), "user": c.hub.userJSON(r.author),
		"content": r.content, "created_at": timestamp(r.created),
	}, nil
}

func reactToIssue(c *call) (any, error) {
	i, err := c.issue()
	if err != nil {
		return nil, err
	}
	return c.react(&i.reactions, i.scope())
}

func reactToComment(c *call) (any, error) {
	m, err := c.comment()
	if err != nil {
		return nil, err
	}
	return c.react(&m.reactions, m.issue.scope())
}
