package writ

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/fencepost/fencepost/internal/yamlfile"
)

const (
	defaultHolder = "default"
	maxGranted    = 1000 // patterns
)

var defaultBounds = Bounds{Rounds: 25, Cost: 1, WallClock: 15 * time.Minute}

// reader makes a Writ of a file that fits the schema, and keeps its first
// error. With no values, it leaves the placeholders as they are written.
type reader struct {
	values   map[string]string
	seen     map[string]bool // the placeholders' keys
	filled   int             // bytes of values put in so far
	warnings []error
	err      error
}

func (r *reader) check(err error) { r.err = cmp.Or(r.err, err) }

func (r *reader) decode(at *yamlfile.Node, out any) {
	if at.Present() {
		r.check(at.Decode(out))
	}
}

func (r *reader) writ(root *yamlfile.Node) Writ {
	w := Writ{
		Name:              root.Get("writ").Text(),
		Holder:            cmp.Or(root.Get("holder").Text(), defaultHolder),
		Mandate:           r.prose(root.Get("mandate")),
		Bounds:            r.bounds(root.Get("bounds")),
		OnBoundBreach:     r.remedy(root.At("remedies", "on_bound_breach")),
		OnInvariantBreach: r.remedy(root.At("remedies", "on_invariant_breach")),
	}
	patterns := 0
	for _, at := range grantsIn(root) {
		grant := r.grant(at)
		if patterns += len(grant.Patterns); patterns > maxGranted {
			r.check(at.KeyFault("takes the grants past %d patterns.", maxGranted).Then("Combine some of them."))
			break
		}
		w.Grants = append(w.Grants, grant)
	}
	for _, at := range root.Get("invariants").Children() {
		w.Invariants = append(w.Invariants, r.invariant(at))
	}
	for _, at := range root.Get("obligations").Children() {
		w.Obligations = append(w.Obligations, r.finalClause(at.Get("require")))
	}
	if at := root.Get("satisfaction"); at.JSON() != nil && (!at.IsList() || len(at.Children()) > 0) {
		w.Satisfaction = new(r.proof(at))
	}
	return w
}

// grantsIn returns a node for each grant: the value under an action, or a lone `open_pr`.
func grantsIn(root *yamlfile.Node) (grants []*yamlfile.Node) {
	for _, item := range root.Get("grants").Children() {
		if item.Text() != "" {
			grants = append(grants, item)
		}
		grants = append(grants, item.Children()...)
	}
	return grants
}

func (r *reader) grant(at *yamlfile.Node) Grant {
	g := Grant{Action: Action(cmp.Or(at.Key(), at.Text())), Assent: at.Get("requires").Present(), Patterns: r.paths(at.Get("paths"))}
	for _, command := range at.Get("commands").Children() {
		g.Patterns = append(g.Patterns, r.commandPattern(command))
	}
	return g
}

func (r *reader) bounds(at *yamlfile.Node) Bounds {
	b := defaultBounds
	r.decode(at.Get("iterations"), &b.Rounds)
	r.decode(at.Get("cost"), &b.Cost)
	r.decode(at.Get("wall_clock"), &b.WallClock)
	r.decode(at.At("edits", "max_files"), &b.Files)
	r.decode(at.At("edits", "max_changed_lines"), &b.ChangedLines)
	if b.WallClock == 0 {
		r.check(at.Get("wall_clock").Fault("is zero, which leaves no time for any work.").Then("Write it as in `20m`."))
	}
	return b
}

func (r *reader) remedy(at *yamlfile.Node) Remedy {
	informed := []string{at.Get("inform").Text()}
	for _, party := range at.Get("inform").Children() {
		informed = append(informed, party.Text())
	}
	remedy := Remedy{
		Revert:       at.Get("do").Text() == "revert",
		InformIssuer: slices.Contains(informed, "issuer"),
		InformHolder: slices.Contains(informed, "holder"),
	}
	r.decode(at.Get("strikes"), &remedy.Strikes)
	return remedy
}

func (r *reader) proof(at *yamlfile.Node) Proof {
	each := func(list *yamlfile.Node) (proofs []Proof) {
		for _, item := range list.Children() {
			proofs = append(proofs, r.proof(item))
		}
		return proofs
	}
	switch {
	case at.IsList():
		return Proof{All: each(at)}
	case at.Get("all").Present():
		return Proof{All: each(at.Get("all"))}
	case at.Get("any").Present():
		return Proof{Any: each(at.Get("any"))}
	}
	return Proof{Clause: new(r.finalClause(at))}
}

func (r *reader) invariant(at *yamlfile.Node) Clause {
	c, usual := r.clause(at), EachEdit
	if c.Run != nil || c.Judgment != "" {
		usual = EachRound
	}
	c.Checkpoint = cmp.Or(Checkpoint(at.Get("checkpoint").Text()), usual)
	return c
}

// finalClause reads an obligation or a part of the satisfaction.
func (r *reader) finalClause(at *yamlfile.Node) Clause {
	if checkpoint := at.Get("checkpoint"); checkpoint.Present() {
		r.check(checkpoint.KeyFault("applies only to an invariant.").Then("Remove it, or move the clause to `invariants`."))
	}
	return r.clause(at)
}

func (r *reader) clause(at *yamlfile.Node) Clause {
	kinds := []string{"run", "clause", "no_edits_outside", "untouched"}
	conditions := slices.DeleteFunc(slices.Clone(at.Children()), func(n *yamlfile.Node) bool { return !slices.Contains(kinds, n.Key()) })
	switch {
	case len(conditions) == 0:
		r.check(at.Fault("states no condition.").Then("Give it one of `%s`.", strings.Join(kinds, "`, `")))
		return Clause{}
	case len(conditions) > 1:
		r.check(conditions[1].KeyFault("is a second condition, beside `%s`.", conditions[0].Key()).Then("Give each a clause of its own."))
	}
	var c Clause
	condition, layer := conditions[0], "letter"
	switch condition.Key() {
	case "run":
		c.Run = r.command(condition)
		r.decode(at.Get("exit"), &c.Run.Exit)
	case "clause":
		c.Judgment, layer = r.prose(condition), "judgment"
	case "no_edits_outside":
		c.NoEditsOutside = r.paths(condition)
	case "untouched":
		c.Untouched = r.paths(condition)
	}
	if written := at.Get("layer"); written.Present() && written.Text() != layer {
		r.check(written.Fault("does not fit `%s`, whose layer is `%s`.", condition.Key(), layer).Then("A `judgment` has a `clause`; a `letter` has `run`, `no_edits_outside` or `untouched`."))
	}
	if exit := at.Get("exit"); exit.Present() && c.Run == nil {
		r.check(exit.KeyFault("applies only to `run`.").Then("Remove it."))
	}
	return c
}
