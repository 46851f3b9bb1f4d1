// Package pin turns the refs that an issue names into the commits that they stood at when it was labelled.
package pin

import (
	"cmp"
	"context"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/app/shown"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/yamlfile"
	"github.com/fencepost/fencepost/templates"
)

// pinned is the commit that a field's branch or pull request stood at.
type pinned struct {
	commit  string // empty when there is no such branch
	forked  bool
	outside bool // someone without write access may have written it
}

// Sources are what a job works from.
type Sources struct {
	BaseBranch     string    `json:"base_branch"`
	Base           string    `json:"base"`
	Suite          string    `json:"suite,omitempty"`
	SuiteManifests bool      `json:"suite_manifests,omitempty"`
	Hidden         string    `json:"hidden,omitempty"`
	Prototype      Prototype `json:"prototype,omitzero"`
	// Outside says what came from someone without write access. If anything did, the delivery waits for assent.
	Outside templates.Outside `json:"outside"`
}

type pinner struct {
	Sources
	repo       *gh.Repo
	details    gh.Details
	labelledAt time.Time
}

// Fields turns each of an issue's fields into a commit. It refuses a ref that has moved since the label was set.
func Fields(ctx context.Context, repo *gh.Repo, details gh.Details, labelledAt time.Time, fields shown.Fields) (Sources, error) {
	p := pinner{repo: repo, details: details, labelledAt: labelledAt}
	err := p.pin(ctx, fields)
	return p.Sources, err
}

func (p *pinner) pin(ctx context.Context, fields shown.Fields) (err error) {
	p.BaseBranch = p.details.DefaultBranch
	if fields.Base != "" {
		if p.BaseBranch = p.branchIn(fields.Base); p.BaseBranch == "" || p.pullIn(fields.Base) != 0 {
			return notARef("Base", fields.Base, "a branch's name")
		}
	}
	if p.Base, err = p.repo.Branch(ctx, p.BaseBranch); err != nil {
		return err
	} else if p.Base == "" {
		return noBranch("Base", p.BaseBranch)
	}

	suite, err := p.pinTests(ctx, "Suite", fields.Suite)
	if err != nil {
		return err
	}
	p.Suite, p.SuiteManifests, p.Outside.Suite = suite.commit, suite.commit != "" && !suite.forked, suite.outside
	hidden, err := p.pinTests(ctx, "Hidden", fields.Hidden)
	if err != nil {
		return err
	}
	p.Hidden = hidden.commit

	p.Prototype.Code = fields.PrototypeCode
	if folder := strings.Trim(strings.TrimPrefix(fields.Prototype, "./"), "/"); folder != "" {
		source, err := p.pinRef(ctx, "Prototype", folder)
		if err != nil {
			return err
		}
		if p.Prototype.Commit, p.Outside.Prototype = source.commit, source.outside; source.commit == "" {
			p.Prototype.Folder = folder
		}
	}
	return nil
}

func (p *pinner) pinTests(ctx context.Context, field, value string) (pinned, error) {
	if value == "" {
		return pinned{}, nil
	}
	source, err := p.pinRef(ctx, field, value)
	if err == nil && source.commit == "" {
		return source, noBranch(field, value)
	}
	return source, err
}

func (p *pinner) pinRef(ctx context.Context, field, value string) (pinned, error) {
	number := p.pullIn(value)
	if number == 0 {
		branch := p.branchIn(value)
		if branch == "" {
			return pinned{}, notARef(field, value, "a branch's name or a pull request's number")
		}
		commit, err := p.repo.Branch(ctx, branch)
		if commit == "" {
			return pinned{}, err
		}
		moved, err := p.repo.BranchMoved(ctx, branch, p.labelledAt)
		return pinned{commit: commit}, cmp.Or(err, movedSinceLabel(moved, field, value))
	}
	pull, err := p.repo.Pull(ctx, number)
	if err != nil {
		return pinned{}, err
	}
	if pull == nil {
		return pinned{}, fault.New("`%s:` is `#%d`, which is not a pull request of this repository.", field, number).
			Then("Give a pull request's number or a branch's name.")
	}
	// Asked after the commit is read, so that a push in between is seen.
	if moved, err := p.repo.PullMoved(ctx, number, p.labelledAt); moved || err != nil {
		return pinned{}, cmp.Or(err, movedSinceLabel(moved, field, value))
	}
	trusted, err := p.repo.CanWrite(ctx, pull.Author.Login)
	// Whoever opened it, people without write access here may be able to push to a fork.
	forked := pull.Head.Repo.ID != p.repo.ID
	return pinned{commit: pull.Head.SHA, forked: forked, outside: forked || !trusted}, err
}

func movedSinceLabel(moved bool, field, value string) error {
	if !moved {
		return nil
	}
	return fault.New("`%s:` is %s, which was pushed to after the label was set.", field, yamlfile.Quote(value)).Then("Read it as it is now.")
}

func notARef(field, value, wanted string) error {
	return fault.New("`%s:` is %s, which is not %s.", field, yamlfile.Quote(value), wanted).
		Then("Put nothing else on that line, or reword it if it is not meant for Fencepost.")
}

func noBranch(field, branch string) error {
	return fault.New("`%s:` is %s, and this repository has no such branch.", field, yamlfile.Quote(branch)).
		Then("Push that branch, or correct its name in the issue; letter case counts.")
}

var (
	pullNumber = regexp.MustCompile(`(?i)^(?:(?:PR ?)?#|/pull/)([1-9][0-9]{0,8})(?:/(?:files|commits|changes)?)?$`)
	// notABranch holds git's rules for a ref's name. They also keep a name from climbing out of an API path.
	notABranch = regexp.MustCompile(`[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|^[/.]|/\.|[/.]$|\.lock(/|$)`)
)

// pullIn returns the number in `#12`, `owner/name#12` or a link to this repository's pull request, or zero.
func (p *pinner) pullIn(value string) int {
	match := pullNumber.FindStringSubmatch(trimPrefixFold(trimPrefixFold(value, p.details.HTMLURL), p.repo.Owner+"/"+p.repo.Name))
	if match == nil {
		return 0
	}
	number, _ := strconv.Atoi(match[1])
	return number
}

// branchIn returns the branch that a name, a full ref or a link to this repository's branch stands for, or "".
func (p *pinner) branchIn(value string) string {
	if linked := trimPrefixFold(value, p.details.HTMLURL+"/tree/"); linked != value {
		value, _ = url.PathUnescape(linked)
	}
	if value = strings.TrimPrefix(value, "refs/heads/"); len(value) > 255 || notABranch.MatchString(value) {
		return ""
	}
	return value
}

func trimPrefixFold(s, prefix string) string {
	if len(s) >= len(prefix) && strings.EqualFold(s[:len(prefix)], prefix) {
		return s[len(prefix):]
	}
	return s
}
