package runner

import (
	"context"
	"crypto/rand"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/record"
)

// maxPatch is how much of a round's diff the record keeps, in bytes.
const maxPatch = 128 << 10

// settle fills in the host's side of a round, and returns the tree that was offered.
func (j *run) settle(ctx context.Context, round *record.Round, dispute *record.Dispute, warn func(fence.Verdict)) (tree string, err error) {
	if dispute != nil {
		if err := j.hear(ctx, round, *dispute); err != nil {
			return "", err
		}
	}
	if round.Conflict != nil {
		round.Outcome = record.Conflict
		tree, err = j.workspace.Offered(ctx)
	} else {
		round.Verdict, tree, err = j.verdict(ctx, warn)
		round.Outcome = round.Verdict.Outcome
	}
	if err != nil {
		return "", err
	}
	if round.Patch, err = j.recordedPatch(ctx, tree); err != nil {
		return "", err
	}
	round.At, round.Spend = time.Now().UTC(), j.spend()
	round.Commit, err = j.Repo.Commit(ctx, tree, j.commitMessage(*round), j.parent())
	return tree, err
}

// recordedPatch returns as much of a tree's diff as the record keeps.
func (j *run) recordedPatch(ctx context.Context, tree string) (string, error) {
	patch, err := j.fence.Patch(ctx, tree)
	if len(patch) > maxPatch {
		patch = firstLines(patch, maxPatch) + "[the rest of the diff is left out]\n"
	}
	return patch, err
}

// firstLines returns as many whole lines of text as fit in so many bytes.
func firstLines(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	return text[:strings.LastIndexByte(text[:maxBytes], '\n')+1]
}

var statementEdited = fence.Breach{Path: "statement", What: "the statement was edited during the job"}

// verdict adds to the fence's own what only the runner knows.
func (j *run) verdict(ctx context.Context, warn func(fence.Verdict)) (*fence.Verdict, string, error) {
	if j.Halt != nil {
		return j.Halt, j.Halt.Tree, nil
	}
	verdict, tree, err := j.workspace.JudgeForewarning(ctx, warn)
	if err != nil || verdict.Outcome != fence.Done {
		return &verdict, tree, err
	}
	marked, err := j.fence.StillMarked(ctx, j.carried, tree)
	if err != nil || len(marked) > 0 {
		verdict.Outcome = fence.Unpackable
		verdict.Package = fence.PackageFinding{State: fence.Unmet, Output: "A merge's conflict is still marked in " + strings.Join(marked, ", ") + "."}
		return &verdict, tree, err
	}
	now, err := j.Restate(ctx)
	if err == nil && now != j.Statement {
		verdict.Outcome, verdict.Fence = fence.BrokenFence, fence.FenceFinding{State: fence.Unmet, Breaches: []fence.Breach{statementEdited}}
	}
	return &verdict, tree, err
}

func commitReady(round record.Round) *record.CommitReady {
	ready := &record.CommitReady{CommitRef: round.Commit, Summary: round.Account.Summary, FilesChanged: []string{}, Iteration: round.Number}
	for _, change := range round.Verdict.Changes {
		ready.FilesChanged = append(ready.FilesChanged, change.Path)
	}
	return ready
}

// plainSubject matches a title that cannot mention, close or skip anything once it is in a commit.
var plainSubject = regexp.MustCompile("^[\\pL\\pN ,.'\"`()_:;!?+=<>*/-]+$")

func (j *run) commitMessage(round record.Round) string {
	subject := j.Statement.Title
	lower := strings.ToLower(subject)
	if utf8.RuneCountInString(subject) > 100 || !plainSubject.MatchString(subject) || strings.Contains(lower, "gh-") || strings.Contains(lower, "github.com") || strings.Contains(lower, "//") || strings.Contains(lower, "skip-checks") {
		subject = "Write the scripts for the statement"
	}
	// Without the nonce, someone could build this very commit first and get it an ordinary check.
	return fmt.Sprintf("%s\n\nFencepost job %s, round %d: %s.\n\nFencepost-Nonce: %s", subject, j.ID, round.Number, round.Outcome, rand.Text())
}
