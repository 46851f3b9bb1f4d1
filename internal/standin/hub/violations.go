package hub

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// refMove is a change to one ref. An empty SHA stands for a ref that does not exist.
type refMove struct {
	ref, before, after string
	// For a merge, the commit whose checks count. A push has none, and its own count.
	mergedHead string
}

// violations words, as GitHub does, each rule that a move would break.
func (r *Repo) violations(who *account, move refMove) ([]string, error) {
	var found []string
	creates, deletes := move.before == "", move.after == ""
	updates := !creates && !deletes
	for _, rule := range r.rulesFor(who, move.ref) {
		switch kind := rule.Type; {
		case kind == RestrictCreations.Type && creates:
			found = append(found, "Cannot create ref due to creations being restricted.")
		case kind == RestrictDeletions.Type && deletes:
			found = append(found, "Cannot delete this branch")
		case kind == RestrictUpdates.Type && updates:
			found = append(found, "Cannot update this protected ref.")
		case kind == BlockForcePushes.Type && updates && r.mergeBase(move.before, move.after) != move.before:
			found = append(found, "Cannot force-push to this branch")
		case kind == RequirePullRequest.Type && updates && move.mergedHead == "":
			found = append(found, "Changes must be made through a pull request.")
		case kind == ruleChecks && !deletes:
			found = append(found, r.unmetChecks(rule, cmp.Or(move.mergedHead, move.after))...)
		case kind == RequireSignatures.Type && !deletes:
			unsigned, err := r.unsignedCommits(move)
			if err != nil {
				return nil, err
			}
			if len(unsigned) > 0 {
				found = append(found, fmt.Sprintf("Commits must have verified signatures.\n  Found %d violation%s:\n\n  %s",
					len(unsigned), strings.Repeat("s", min(1, len(unsigned)-1)), strings.Join(unsigned, "\n  ")))
			}
		}
	}
	return slices.Compact(found), nil
}

// unsignedCommits looks at what an update adds, or at what no other branch has of a new one.
func (r *Repo) unsignedCommits(move refMove) ([]string, error) {
	out, err := r.git("rev-list", move.after, "--not", cmp.Or(move.before, "--branches"))
	return filter(strings.Fields(out), func(sha string) bool { return r.hub.signatures[sha] == nil }), err
}

func (r *Repo) unmetChecks(rule Rule, sha string) []string {
	var unmet []string
	for _, check := range rule.checks() {
		if state := r.shortfall(check, sha); state != "" {
			unmet = append(unmet, fmt.Sprintf("Required status check %q %s.", check.Name, state))
		}
	}
	return unmet
}

// shortfall says how a commit falls short of a required check, or is empty. Where a check run
// and a status share the name, both must pass.
func (r *Repo) shortfall(check requiredCheck, sha string) string {
	var results []string
	var fromOthers bool
	counted := map[*account]bool{}
	count := func(source *account, result string) {
		switch {
		case check.App != 0 && r.hub.appID(source) != check.App:
			fromOthers = true
		case !counted[source]:
			counted[source], results = true, append(results, result)
		}
	}
	for _, run := range slices.Backward(r.checkRuns) {
		if run.HeadSHA == sha && run.Name == check.Name {
			count(run.bot, cmp.Or(run.Conclusion, "pending"))
		}
	}
	for _, s := range r.latestStatuses(sha) {
		if s.Context == check.Name {
			count(s.creator, s.State)
		}
	}
	switch {
	case results == nil && fromOthers:
		return "was not set by the expected GitHub app"
	case results == nil:
		return "is expected"
	case slices.Contains(results, "pending"):
		return "is in progress"
	case slices.ContainsFunc(results, func(result string) bool { return !slices.Contains([]string{"success", "neutral", "skipped"}, result) }):
		return "is failing"
	}
	return ""
}

// obey refuses, with the given status, a move that breaks a rule.
func (r *Repo) obey(who *account, move refMove, status int) error {
	found, err := r.violations(who, move)
	if err == nil && len(found) > 0 {
		return refuse(status, "Repository rule violations found\n\n%s\n\n", strings.Join(found, "\n\n"))
	}
	return err
}
