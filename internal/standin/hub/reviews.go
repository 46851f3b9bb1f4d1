package hub

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// The states of a submitted review.
const (
	Approved         = "APPROVED"
	ChangesRequested = "CHANGES_REQUESTED"
	Commented        = "COMMENTED"
)

// Review is a review to submit, or a snapshot of one.
type Review struct {
	ID       int64
	Author   string
	State    string // default: Commented
	Body     string
	Commit   string // default: the pull request's head
	Comments []ReviewComment
}

// ReviewComment is a review's comment on a line of the diff, or on the lines from StartLine.
type ReviewComment struct {
	Path      string `json:"path"`
	Line      int    `json:"line"`
	StartLine int    `json:"start_line"`
	Side      string `json:"side"`     // default: RIGHT
	Position  int    `json:"position"` // the older way to name a line: how far below the file's first hunk header it is
	Body      string `json:"body"`
}

type review struct {
	issue     *issue
	id        int64
	author    *account
	state     string
	body      string
	commit    string
	submitted time.Time
	comments  []*reviewComment
}

type reviewComment struct {
	ReviewComment
	review *review
	id     int64
	hunk   string // down to the line
}

// Review submits a review.
func (p *Person) Review(number int, ask Review) error {
	return p.act(p.repo.pull, number, func(i *issue) error {
		_, err := i.addReview(p.account, ask)
		return err
	})
}

// Reviews lists a pull request's reviews, oldest first.
func (r *Repo) Reviews(number int) []Review {
	defer r.hub.read()()
	i, err := r.pull(number)
	if err != nil {
		return nil
	}
	return each(i.pull.reviews, func(v *review) Review {
		return Review{
			ID: v.id, Author: v.author.orGhost().login, State: v.state, Body: v.body, Commit: v.commit,
			Comments: each(v.comments, func(m *reviewComment) ReviewComment { return m.ReviewComment }),
		}
	})
}

// badReview is a refusal whose "errors" are plain strings.
func badReview(cause string) error {
	return &refusal{status: http.StatusUnprocessableEntity, message: "Unprocessable Entity", detail: cause}
}

func (i *issue) addReview(author *account, ask Review) (*review, error) {
	p := i.pull
	v := &review{
		issue: i, id: i.repo.hub.nextID(), author: author, body: ask.Body, submitted: time.Now(),
		state: cmp.Or(ask.State, Commented), commit: cmp.Or(ask.Commit, p.headSHA),
	}
	switch {
	case author == i.author && v.state == Approved:
		return nil, badReview("Review Can not approve your own pull request")
	case author == i.author && v.state == ChangesRequested:
		return nil, badReview("Review Can not request changes on your own pull request")
	case v.state != Approved && v.body == "" && len(ask.Comments) == 0:
		return nil, badReview("Review You need to leave a comment indicating the requested changes.")
	case checkBody("", v.body) != nil:
		return nil, badReview("Body is too long (maximum is 65536 characters)")
	case !p.everHeld[v.commit]:
		return nil, badReview("The commitOID is not part of the pull request")
	}
	for _, comment := range ask.Comments {
		m := &reviewComment{ReviewComment: comment, review: v, id: i.repo.hub.nextID()}
		if err := m.place(); err != nil {
			return nil, err
		}
		v.comments = append(v.comments, m)
	}
	p.reviews = append(p.reviews, v)
	i.updated = v.submitted
	pull := i.listedPullJSON().with(object{"labels": each(i.labels, (*label).json)})
	for _, m := range v.comments {
		comment := m.json().with(object{"start_side": nil, "reactions": object{
			"url": m.json()["url"], "total_count": 0, "+1": 0, "-1": 0, "laugh": 0, "confused": 0, "heart": 0, "hooray": 0, "eyes": 0, "rocket": 0,
		}})
		i.repo.emit(author, "pull_request_review_comment", "created", object{"comment": comment, "pull_request": pull})
	}
	i.repo.emit(author, "pull_request_review", "submitted", object{
		"review":       v.json().with(object{"state": strings.ToLower(v.state), "body": orNull(v.body)}),
		"pull_request": pull,
	})
	return v, nil
}

// place finds the comment's line in the diff, and fills in the other way of naming it.
func (m *reviewComment) place() error {
	r, commit := m.review.issue.repo, m.review.commit
	if checkComment(m.Body) != nil {
		return badReview("Body is blank or too long (maximum is 65536 characters)")
	}
	patch, err := r.git("diff-tree", "-p", cmp.Or(r.mergeBase(m.review.issue.pull.baseSHA, commit), emptyTree), commit, "--", m.Path)
	_, hunks, found := strings.Cut(patch, "\n@@")
	if err != nil || !found {
		return badReview("Path could not be resolved")
	}
	m.Side = cmp.Or(m.Side, "RIGHT")
	sign, otherSide := "+", "-"
	if m.Side == "LEFT" {
		sign, otherSide = otherSide, sign
	}
	lines := strings.Split("@@"+hunks, "\n")
	var header, first, line int
	for position, text := range lines {
		switch {
		case strings.HasPrefix(text, "@@"):
			_, start, _ := strings.Cut(text, sign)
			_, _ = fmt.Sscanf(start, "%d", &first) // git wrote it
			header, line = position, first-1
		case strings.HasPrefix(text, otherSide), strings.HasPrefix(text, `\`):
		default:
			if line++; line == m.Line && cmp.Or(m.StartLine, first) >= first && m.StartLine < line || position == m.Position {
				m.Line, m.Position, m.hunk = line, position, strings.Join(lines[header:position+1], "\n")
				return nil
			}
		}
	}
	return badReview("Line could not be resolved")
}

func (v *review) json() object {
	i := v.issue
	page := fmt.Sprintf("%s#pullrequestreview-%d", i.htmlURL(), v.id)
	return object{
		"id": v.id, "node_id": nodeID("PRR", v.id), "user": i.repo.hub.userJSON(v.author), "author_association": i.repo.association(v.author),
		"state": v.state, "body": v.body, "commit_id": v.commit, "submitted_at": timestamp(v.submitted),
		"html_url": page, "pull_request_url": i.pullURL(),
		"_links": object{"html": object{"href": page}, "pull_request": object{"href": i.pullURL()}},
	}
}

// legacyJSON is the form in the list of one review's comments, which has no line numbers.
func (m *reviewComment) legacyJSON() object {
	v, i := m.review, m.review.issue
	self, page := fmt.Sprintf("%s/pulls/comments/%d", i.repo.apiURL(), m.id), fmt.Sprintf("%s#discussion_r%d", i.htmlURL(), m.id)
	return object{
		"id": m.id, "node_id": nodeID("PRRC", m.id), "pull_request_review_id": v.id, "body": m.Body,
		"user": i.repo.hub.userJSON(v.author), "author_association": i.repo.association(v.author),
		"path": m.Path, "diff_hunk": m.hunk, "position": m.Position, "original_position": m.Position,
		"commit_id": v.commit, "original_commit_id": v.commit, "created_at": timestamp(v.submitted), "updated_at": timestamp(v.submitted),
		"url": self, "html_url": page, "pull_request_url": i.pullURL(),
		"_links": object{"self": object{"href": self}, "html": object{"href": page}, "pull_request": object{"href": i.pullURL()}},
	}
}

func (m *reviewComment) json() object {
	return m.legacyJSON().with(object{
		"line": m.Line, "original_line": m.Line, "side": m.Side, "subject_type": "line",
		"start_line": orNull(m.StartLine), "original_start_line": orNull(m.StartLine),
	})
}

func (p *pull) reviewComments() []*reviewComment {
	return slices.Concat(each(p.reviews, func(v *review) []*reviewComment { return v.comments })...)
}

func createReview(c *call) (any, error) {
	i, err := c.pull()
	var ask struct {
		Commit   string          `json:"commit_id"`
		Body     string          `json:"body"`
		Event    string          `json:"event"`
		Comments []ReviewComment `json:"comments"`
	}
	if err := cmp.Or(err, c.caller.mayWrite(c.repo, scopePulls, Read), c.decode(&ask)); err != nil {
		return nil, err
	}
	state := map[string]string{"APPROVE": Approved, "REQUEST_CHANGES": ChangesRequested, "COMMENT": Commented}[ask.Event]
	if state == "" {
		return nil, badReview("The GitHub stand-in keeps no pending reviews: give an event.")
	}
	v, err := i.addReview(c.caller.account, Review{State: state, Body: ask.Body, Commit: ask.Commit, Comments: ask.Comments})
	if err != nil {
		return nil, err
	}
	c.status = http.StatusOK
	return v.json(), nil
}

func (c *call) review() (*review, error) {
	i, err := c.pull()
	if err != nil {
		return nil, err
	}
	if v := find(i.pull.reviews, func(v *review) bool { return v.id == c.id("id") }); v != nil {
		return v, nil
	}
	return nil, errNotFound
}

func listReviews(c *call) (any, error) {
	i, err := c.pull()
	if err != nil {
		return nil, err
	}
	return each(page(c, i.pull.reviews), (*review).json), nil
}

func getReview(c *call) (any, error) {
	v, err := c.review()
	if err != nil {
		return nil, err
	}
	return v.json(), nil
}

func listCommentsOfReview(c *call) (any, error) {
	v, err := c.review()
	if err != nil {
		return nil, err
	}
	return each(page(c, v.comments), (*reviewComment).legacyJSON), nil
}

func listReviewComments(c *call) (any, error) {
	i, err := c.pull()
	if err != nil {
		return nil, err
	}
	comments := filter(i.pull.reviewComments(), func(m *reviewComment) bool { return c.since(m.review.submitted) })
	if c.query("sort", "") != "" && c.query("direction", "desc") == "desc" {
		slices.Reverse(comments)
	}
	return each(page(c, comments), (*reviewComment).json), nil
}
