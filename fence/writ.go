package fence

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/internal/writ"
)

// Judge gives an opinion on whether a judgment clause holds of a diff.
type Judge func(ctx context.Context, clause, diff string) (Opinion, error)

// Opinion is a judge's answer. The zero value is no answer, and no pass.
type Opinion struct {
	Given, Holds bool
	Reason       string
}

// maxJudgedDiff is the most that a judge is shown. It is never shown a part.
const maxJudgedDiff = 400 << 10

// checkClauses checks the conditions that are due and still unchecked: paths
// first, and judgments last, since they cost money and any failure settles the outcome.
func (j *judgement) checkClauses(ctx context.Context, due func(condition) bool) (Outcome, error) {
	for _, stage := range []func(condition) bool{
		condition.binding,
		func(c condition) bool { return c.exceeds != nil },
		func(c condition) bool { return c.Section == Invariant && !isJudgment(c) },
		func(c condition) bool { return c.Section == Obligation && !isJudgment(c) },
		func(c condition) bool { return c.Section != Satisfaction },
		func(condition) bool { return true },
	} {
		var outcome Outcome
		for i, c := range j.conditions {
			if !stage(c) || !due(c) || j.Clauses[i].State != Unchecked {
				continue
			}
			if err := j.weigh(ctx, c, &j.Clauses[i]); err != nil {
				return "", err
			}
			switch {
			case !c.binding() && j.Verdict.Fence.State == Unmet:
				return BrokenFence, nil
			case j.Clauses[i].State == Met:
			case c.binding():
				outcome = j.breach(append(j.Verdict.Fence.Breaches, j.forbidden(c)...))
			default:
				outcome = Failed
			}
		}
		if outcome != "" {
			return outcome, nil
		}
	}
	return "", nil
}

func (j *judgement) checkPaths(ctx context.Context) (Outcome, error) {
	return j.checkClauses(ctx, func(c condition) bool { return c.binding() && c.when != writ.AtSatisfaction })
}

func (j *judgement) checkInvariants(ctx context.Context) (Outcome, error) {
	if _, err := j.Survey(ctx); err != nil {
		return "", err
	}
	return j.checkClauses(ctx, func(c condition) bool { return c.when != writ.AtSatisfaction })
}

func (j *judgement) checkEdit(ctx context.Context) (Outcome, error) {
	return j.checkClauses(ctx, func(c condition) bool { return c.when == writ.EachEdit })
}

func (j *judgement) checkProof(ctx context.Context) (Outcome, error) {
	return j.checkClauses(ctx, func(condition) bool { return true })
}

// forbidden returns the changes that a clause about paths does not allow, less those already listed.
func (j *judgement) forbidden(c condition) []Breach {
	var breaches []Breach
	listed := map[string]bool{}
	for _, breach := range j.Verdict.Fence.Breaches {
		listed[breach.Path] = true
	}
	for _, change := range j.permitted {
		if why := c.forbids(change.Path); why != "" && !listed[change.Path] {
			breaches = append(breaches, Breach{Path: change.Path, What: "it was " + verbs[statusOf(change)] + ", and is " + why, OfWrit: true})
		}
	}
	return breaches
}

// weigh fills in one clause's result.
func (j *judgement) weigh(ctx context.Context, c condition, result *Clause) (err error) {
	holds := false
	switch {
	case c.forbids != nil:
		paths := slices.DeleteFunc(j.paths(), func(name string) bool { return c.forbids(name) == "" })
		holds, result.Detail = len(paths) == 0, strings.Join(paths[:min(len(paths), maxFailureOutputs)], "\n")
	case c.exceeds != nil:
		result.Detail = c.exceeds(len(j.permitted), j.lines())
		holds = result.Detail == ""
	case c.source.Run != nil:
		result.Detail, err = j.runClause(ctx, *c.source.Run)
		holds = result.Detail == ""
	case isJudgment(c):
		var opinion Opinion
		opinion, err = j.ask(ctx, c)
		holds, result.Detail, result.Unanswered = opinion.Given && opinion.Holds, opinion.Reason, !opinion.Given
	default:
		holds, err = j.weighGroup(ctx, c, result)
	}
	if result.State = Unmet; holds && err == nil {
		result.State = Met
	}
	return err
}

// weighGroup asks no judge once the group is settled.
func (j *judgement) weighGroup(ctx context.Context, group condition, result *Clause) (bool, error) {
	settling := Unmet
	if group.Kind == "any" {
		settling = Met
	}
	for _, judged := range []bool{false, true} {
		for i, part := range group.parts {
			if part.has(isJudgment) != judged {
				continue
			}
			if err := j.weigh(ctx, part, &result.Parts[i]); err != nil {
				return false, err
			}
			if result.Parts[i].State == settling {
				return settling == Met, nil
			}
		}
	}
	return settling == Unmet, nil
}

// ask gets one answer for a clause and a tree: asking again until it suits would make the judge pointless.
func (j *judgement) ask(ctx context.Context, c condition) (Opinion, error) {
	if len(j.permitted) == 0 {
		return Opinion{Given: true, Holds: c.Section == Invariant, Reason: "Nothing was changed, so the judge was not asked."}, nil
	}
	key := [2]string{c.Text, j.tree}
	if opinion := j.opinions[key]; opinion.Given || j.terms.Judge == nil {
		return opinion, nil
	}
	diff, err := j.terms.Repo.Patch(ctx, j.frozen, j.tree)
	if err != nil {
		return Opinion{}, err
	}
	if len(diff) > maxJudgedDiff {
		return Opinion{Reason: fmt.Sprintf("The diff is over %d KiB, which is too large to be judged.", maxJudgedDiff>>10)}, nil
	}
	j.host.Progress("Asking the judge: " + c.Text)
	opinion, err := j.terms.Judge(ctx, c.Text, diff)
	j.opinions[key] = opinion
	return opinion, err
}

// HasOtherProof reports whether the writ's satisfaction is still to be earned on
// the frozen tree, so that a job can show something even if its suite is green.
func (f *Fence) HasOtherProof(ctx context.Context) (bool, error) {
	if f.terms.Writ.Satisfaction == nil {
		return false, nil
	}
	j := &judgement{Fence: f, delivery: &delivery{tree: f.frozen}, tried: variant{tree: f.visible.tree}}
	proof := f.conditions[len(f.conditions)-1]
	result := proof.unchecked()
	err := j.weigh(ctx, proof, &result)
	return result.State == Unmet, err
}
