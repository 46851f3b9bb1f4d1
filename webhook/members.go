package webhook

import "time"

// Event holds the few members of a payload that Fencepost reads, so that a
// change anywhere else in it cannot break the intake.
type Event struct {
	Action       string       `json:"action"`
	Installation Installation `json:"installation"`
	Repository   Repository   `json:"repository"`
	Sender       User         `json:"sender"`
	Issue        Issue        `json:"issue,omitzero"`
	Label        Label        `json:"label,omitzero"`
	Comment      Comment      `json:"comment,omitzero"`
	Pull         Pull         `json:"pull_request,omitzero"`
	Review       Review       `json:"review,omitzero"`
	Group        Group        `json:"merge_group,omitzero"`
	Run          Run          `json:"check_run,omitzero"`
	Suite        Suite        `json:"check_suite,omitzero"`
	Button       Button       `json:"requested_action,omitzero"`

	// Before and After are the two ends of a push to a pull request.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`

	// Changes is what an edit changed. Base is set when that was a pull request's target branch.
	Changes struct {
		Base *struct{} `json:"base,omitempty"`
	} `json:"changes,omitzero"`

	// SHA and State are a commit status's.
	SHA   string `json:"sha,omitempty"`
	State string `json:"state,omitempty"`

	// The repositories of an installation, and those that joined or left it. They have no owner.
	Repositories []Repository `json:"repositories,omitempty"`
	Added        []Repository `json:"repositories_added,omitempty"`
	Removed      []Repository `json:"repositories_removed,omitempty"`
}

// Installation is the App on one account.
type Installation struct {
	ID      int64 `json:"id"`
	Account User  `json:"account,omitzero"` // only in the events about an installation
}

// Repository is where an event happened.
type Repository struct {
	ID            int64  `json:"id"`
	Name          string `json:"name"`
	Owner         User   `json:"owner"`
	DefaultBranch string `json:"default_branch"`
}

// User is an account. A deleted one is the zero User.
type User struct {
	Login string `json:"login"`
	Type  string `json:"type"` // "User", "Organization" or "Bot"
}

// Issue is an issue as it stood at the event. For a comment it may be a pull request.
type Issue struct {
	Number    int       `json:"number"`
	Title     string    `json:"title"`
	Body      string    `json:"body"`
	State     string    `json:"state"`
	Author    User      `json:"user"`
	UpdatedAt time.Time `json:"updated_at"`
	AsPull    *struct{} `json:"pull_request,omitempty"` // set when it is a pull request
}

// Label is the label that was set or removed.
type Label struct {
	Name string `json:"name"`
}

// Comment is a comment on an issue or a pull request.
type Comment struct {
	ID        int64     `json:"id"`
	Body      string    `json:"body"`
	CreatedAt time.Time `json:"created_at"`
}

// Pull is a pull request as it stood at the event.
type Pull struct {
	Number    int       `json:"number"`
	Author    User      `json:"user"`
	Head      Tip       `json:"head"`
	Base      Tip       `json:"base"`
	Title     string    `json:"title,omitempty"`
	Body      string    `json:"body,omitempty"`
	State     string    `json:"state,omitempty"`
	Labels    []Label   `json:"labels,omitempty"`
	UpdatedAt time.Time `json:"updated_at,omitzero"`
}

// Tip is one end of a pull request.
type Tip struct {
	SHA string `json:"sha"`
	Ref string `json:"ref"`
}

// Group is a merge queue's trial commit.
type Group struct {
	HeadSHA string `json:"head_sha"`
	HeadRef string `json:"head_ref"`
	BaseSHA string `json:"base_sha"`
	BaseRef string `json:"base_ref"`
}

// Review is a review that was submitted on a pull request.
type Review struct {
	State       string    `json:"state"`
	Body        string    `json:"body"`
	SubmittedAt time.Time `json:"submitted_at"`
}

// Run is a check run, of any App.
type Run struct {
	ID         int64  `json:"id"`
	Name       string `json:"name"`
	HeadSHA    string `json:"head_sha"`
	ExternalID string `json:"external_id"`
	Conclusion string `json:"conclusion"`
	Pulls      []Pull `json:"pull_requests"` // with a number and two ends; none from a fork
}

// Suite is one App's check runs on a commit.
type Suite struct {
	HeadSHA string `json:"head_sha"`
	App     struct {
		ID int64 `json:"id"`
	} `json:"app"`
	Pulls []Pull `json:"pull_requests"`
}

// Button is one that someone pressed on a check run.
type Button struct {
	Identifier string `json:"identifier"`
}
