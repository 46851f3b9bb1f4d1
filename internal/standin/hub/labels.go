package hub

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"
)

const maxLabel = 50

type label struct {
	repo        *Repo
	id          int64
	name        string
	color       string
	description string
}

func (l *label) json() object {
	return object{
		"id": l.id, "node_id": nodeID("LA", l.id), "name": l.name, "url": l.repo.apiURL() + "/labels/" + url.PathEscape(l.name),
		"color": cmp.Or(l.color, "ededed"), "default": false, "description": orNull(l.description),
	}
}

// fullJSON is the form for label and pull request routes. Issues and webhooks have the short one.
func (l *label) fullJSON() object {
	return l.json().with(object{"archived_at": nil, "archived_by": nil})
}

// labelNames reads each of the ways in which a request may list labels:
// names or {"name": ...} objects, bare or under "labels".
type labelNames []string

func (names *labelNames) UnmarshalJSON(data []byte) error {
	var wrapped struct{ Labels labelNames }
	var objects []struct{ Name string }
	switch {
	case data[0] == '{':
		err := json.Unmarshal(data, &wrapped)
		*names = wrapped.Labels
		return err
	case json.Unmarshal(data, &objects) == nil:
		*names = each(objects, func(o struct{ Name string }) string { return o.Name })
		return nil
	}
	return json.Unmarshal(data, (*[]string)(names))
}

func findLabel(labels []*label, name string) *label {
	return find(labels, func(l *label) bool { return strings.EqualFold(l.name, name) })
}

// labelsNamed finds labels in any letter case, and makes those that are new.
func (r *Repo) labelsNamed(names []string) ([]*label, error) {
	var labels []*label
	for _, name := range names {
		if name == "" || utf8.RuneCountInString(name) > maxLabel {
			return nil, badField("Label", "name", "invalid")
		}
		if findLabel(r.labels, name) == nil {
			r.labels = append(r.labels, &label{repo: r, id: r.hub.nextID(), name: name})
		}
		if findLabel(labels, name) == nil {
			labels = append(labels, findLabel(r.labels, name))
		}
	}
	return labels, nil
}

// addLabels sends no event for a label that the issue already has.
func (i *issue) addLabels(sender *account, names []string) error {
	labels, err := i.repo.labelsNamed(names)
	for _, l := range labels {
		if !slices.Contains(i.labels, l) {
			i.labels = append(i.labels, l)
			i.emit(sender, "labeled", object{"label": l.json()})
		}
	}
	return err
}

func (i *issue) removeLabel(sender *account, name string) error {
	l := findLabel(i.labels, name)
	if l == nil {
		return refuse(http.StatusNotFound, "Label does not exist")
	}
	i.labels = filter(i.labels, func(other *label) bool { return other != l })
	i.emit(sender, "unlabeled", object{"label": l.json()})
	return nil
}

func (i *issue) setLabels(sender *account, names []string) error {
	wanted, err := i.repo.labelsNamed(names)
	if err != nil {
		return err
	}
	for _, l := range i.labels {
		if !slices.Contains(wanted, l) {
			if err := i.removeLabel(sender, l.name); err != nil {
				return err
			}
		}
	}
	return i.addLabels(sender, names)
}

func listLabels(c *call) (any, error) {
	i, err := c.issue()
	if err != nil {
		return nil, err
	}
	return each(page(c, i.labels), (*label).fullJSON), nil
}

func addLabels(c *call) (any, error) {
	i, err := c.writableIssue(Triage)
	if err != nil {
		return nil, err
	}
	var names labelNames
	if err := c.decode(&names); err != nil {
		return nil, err
	}
	c.status = http.StatusOK
	err = i.addLabels(c.caller.account, names)
	return each(i.labels, (*label).fullJSON), err
}

func removeLabel(c *call) (any, error) {
	i, err := c.writableIssue(Triage)
	if err != nil {
		return nil, err
	}
	err = i.removeLabel(c.caller.account, c.PathValue("name"))
	return each(i.labels, (*label).fullJSON), err
}

// Labels lists the names of the repository's labels.
func (r *Repo) Labels() []string {
	defer r.hub.read()()
	return each(r.labels, func(l *label) string { return l.name })
}

func listRepoLabels(c *call) (any, error) {
	return each(page(c, c.repo.labels), (*label).fullJSON), c.caller.mayRead(c.repo, scopeIssues)
}

func getLabel(c *call) (any, error) {
	l := findLabel(c.repo.labels, c.PathValue("name"))
	if l == nil {
		return nil, errNotFound
	}
	return l.fullJSON(), c.caller.mayRead(c.repo, scopeIssues)
}

func createLabel(c *call) (any, error) {
	var ask struct {
		Name        string `json:"name"`
		Color       string `json:"color"`
		Description string `json:"description"`
	}
	switch err := cmp.Or(c.caller.mayWrite(c.repo, scopeIssues, Write), c.decode(&ask)); {
	case err != nil:
		return nil, err
	case findLabel(c.repo.labels, ask.Name) != nil:
		return nil, badField("Label", "name", "already_exists")
	case utf8.RuneCountInString(ask.Description) > 100:
		return nil, brokenRule("Label", "description is too long (maximum is 100 characters)")
	}
	made, err := c.repo.labelsNamed([]string{ask.Name})
	if err != nil {
		return nil, err
	}
	made[0].color, made[0].description = ask.Color, ask.Description
	return made[0].fullJSON(), nil
}
