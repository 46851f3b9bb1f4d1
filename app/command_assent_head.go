package app

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/templates"
)

type assent struct {
	question
	By     string `json:"by"`
	Anchor string `json:"anchor"` // it lasts as long as that does; a job that follows has the changes in its suite
}

// question is the changes to fenced files that wait for assent.
type question struct {
	Digest  string       `json:"digest"`
	Changes []git.Change `json:"changes"`
}

// maxPatches is how many departures are shown line by line.
const maxPatches = 40

// question words the departures for the person who is to assent to them.
func (r *reading) question(ctx context.Context) (question, []templates.Departure, error) {
	var q question
	var undone []git.Change
	for _, d := range r.departures {
		q.Changes, undone = append(q.Changes, d.Change), append(undone, git.Change{Path: d.Path, After: d.Before})
	}
	q.Digest = digestOf(q.Changes)
	before, err := r.Mirror.Apply(ctx, r.Head, undone)
	shown := make([]templates.Departure, len(r.departures))
	for i, d := range r.departures {
		shown[i] = templates.Departure{Path: d.Path, What: d.Class.What, Added: d.Before.Mode == git.Absent, Removed: d.After.Mode == git.Absent}
		if blame, blamed := r.Blamed[d.Path]; blamed {
			shown[i].Blame = &blame
		}
		if i < maxPatches && err == nil {
			shown[i].Patch, err = r.Mirror.Hunks(ctx, before, r.Head, d.Path)
		}
	}
	return q, shown, err
}

// digestOf names a value in 128 bits, which is too many for anyone to find two with one name.
func digestOf(value any) string {
	data, _ := json.Marshal(value) // of plain data
	return fmt.Sprintf("%.16x", sha256.Sum256(data))
}

var digestLike = regexp.MustCompile(`^[0-9a-fA-F]{7,}$`)

// assentToHead lets the changes that a head's check asks about join the base. digest is the word after the command.
func (e *event) assentToHead(ctx context.Context, digest string) (reply string, handled bool, err error) {
	named := digestLike.MatchString(digest)
	pull, f, err := e.waitingHead(ctx)
	if err != nil || ((f == nil || f.Asks == nil) && !named) {
		return "", err != nil, err
	}
	if f == nil || f.Asks == nil {
		return "", true, fault.New("No change to a fenced file waits for assent here.").Then("If one does, a pull request's status comment shows it.")
	}
	again := "Read them in the status comment. If they are right, write `/fencepost assent " + f.Asks.Digest + "`."
	if named && !strings.EqualFold(digest, f.Asks.Digest) {
		return "", true, fault.New("That is not the digest of the changes that wait now.").Then("%s", again)
	}
	asked, err := e.docket(ctx, e.repo, f.Docket)
	if err != nil {
		return "", true, err
	}
	if !named && e.Run.HeadSHA == "" {
		dk, err := e.docket(ctx, e.repo, pull.Number)
		if err != nil {
			return "", true, err
		}
		if !e.surelyMeans(dk, asked, f.Asks.Digest) {
			return "", true, fault.New("The changes that wait may not be the ones that you read.").Then("%s", again)
		}
	}
	e.log.Info("assent to fenced changes", "pull", pull.Number, "digest", f.Asks.Digest, "by", e.Sender.Login)
	if err := e.note(ctx, e.repo, f.Docket, "assent "+e.guid, note{Assent: &assent{*f.Asks, e.Sender.Login, asked.anchor.ID}}); err != nil {
		return "", true, err
	}
	return "", true, e.lookAt(ctx, pull, false)
}

// readingTime is how long a person may still have an earlier question before them.
const readingTime = time.Hour

// surelyMeans reports whether a comment that names no digest can only be about the question that stands:
// it was written after that was shown, and no other that is still unanswered was shown just before.
func (e *event) surelyMeans(shownOn, asked *docket, digest string) bool {
	if !shownOn.wasAsked(digest, e.Comment.ID) {
		return false
	}
	n := len(shownOn.questions)
	return n == 1 || time.Since(shownOn.questions[n-1].At) > readingTime ||
		slices.ContainsFunc(asked.assents, func(a assent) bool { return a.Digest == shownOn.questions[n-2].Digest })
}

// wasAsked reports whether a question is the one that stands, and was shown before a comment was written.
func (dk *docket) wasAsked(digest string, comment int64) bool {
	n := len(dk.questions)
	return n > 0 && dk.questions[n-1].Digest == digest && comment > dk.questions[n-1].After
}
