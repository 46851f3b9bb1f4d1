package hub

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// noCommit stands for a ref that does not exist.
const noCommit = "0000000000000000000000000000000000000000"

// activity is one move of a branch, with who made it.
type activity struct {
	refMove
	id    int64
	actor *account
	kind  string // empty until it is known whether a push was forced
	at    time.Time
}

// noteActivity records how the branches differ between the repository's refs and the given ones.
func (r *Repo) noteActivity(actor *account, refs map[string]string, kind string) {
	all := maps.Clone(refs)
	maps.Copy(all, r.refs)
	for _, ref := range slices.Sorted(maps.Keys(all)) {
		move := refMove{ref: ref, before: r.refs[ref], after: refs[ref]}
		if !strings.HasPrefix(ref, branchPrefix) || move.before == move.after {
			continue
		}
		a := &activity{refMove: move, id: r.hub.nextID(), actor: actor, kind: kind, at: time.Now()}
		if move.before == "" {
			a.kind = "branch_creation"
		} else if move.after == "" {
			a.kind = "branch_deletion"
		}
		r.activity = append(r.activity, a)
	}
}

func (r *Repo) activityKind(a *activity) string {
	if a.kind == "" {
		if a.kind = "push"; r.mergeBase(a.before, a.after) != a.before {
			a.kind = "force_push"
		}
	}
	return a.kind
}

func listActivity(c *call) (any, error) {
	r := c.repo
	if err := c.caller.mayRead(r, scopeContents); err != nil {
		return nil, err
	}
	listed := filter(r.activity, func(a *activity) bool {
		ref := c.query("ref", a.ref)
		return (ref == a.ref || branchPrefix+ref == a.ref) && strings.EqualFold(c.query("actor", a.actor.login), a.actor.login) &&
			c.query("activity_type", r.activityKind(a)) == a.kind
	})
	if c.query("direction", "desc") == "desc" {
		slices.Reverse(listed)
	}
	return each(pageAfter(c, "after", listed, func(a *activity) int64 { return a.id }), func(a *activity) object {
		return object{
			"id": a.id, "node_id": nodeID("PSH", a.id), "ref": a.ref, "before": cmp.Or(a.before, noCommit), "after": cmp.Or(a.after, noCommit),
			"timestamp": timestamp(a.at), "activity_type": a.kind, "actor": r.hub.userJSON(a.actor),
		}
	}), nil
}
