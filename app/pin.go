package app

import (
	"cmp"
	"context"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/fencepost/fencepost/app/gh"
	"github.com/fencepost/fencepost/app/shown"
	"github.com/fencepost/fencepost/internal/fault"
)

// pinned is the commit that a field's branch or pull request stood at.
type pinned struct {
	commit  string // empty when there is no such branch
	forked  bool
	outside bool // someone without write access may have written it
}

// pin turns each of the fields into a commit.
func (t *terms) pin(ctx context.Context, repo *gh.Repo, fields shown.Fields) (err error) {
	t.BaseBranch = t.Details.DefaultBranch
	if fields.Base != "" {
		if t.BaseBranch = t.branchIn(fields.Base); t.BaseBranch == "" || t.pullIn(fields.Base) != 0 {
			return notARef("Base", fields.Base, "a branch's name")
		}
	}
	if t.Base, err = repo.Branch(ctx, t.BaseBranch); err != nil {
		return err
	} else if t.Base == "" {
		return noBranch("Base", t.BaseBranch)
	}

	suite, err := t.pinTests(ctx, repo, "Suite", fields.Suite)
	if err != nil {
		return err
	}
	t.Suite, t.SuiteManifests, t.Outside.Suite = suite.commit, suite.commit != "" && !suite.forked, suite.outside
	hidden, err := t.pinTests(ctx, repo, "Hidden", fields.Hidden)
	if err != nil {
		return err
	}
	t.Hidden = hidden.commit

	t.Prototype.Code = fields.PrototypeCode
	if folder := strings.Trim(strings.TrimPrefix(fields.Prototype, "./"), "/"); folder != "" {
		source, err := t.pinRef(ctx, repo, "Prototype", folder)
		if err != nil {
			return err
		}
		if t.Prototype.Commit, t.Outside.Prototype = source.commit, source.outside; source.commit == "" {
			t.Prototype.Folder = folder
		}
	}
	return nil
}

func (t *terms) pinTests(ctx context.Context, repo *gh.Repo, field, value string) (pinned, error) {
	if value == "" {
		return pinned{}, nil
	}
	source, err := t.pinRef(ctx, repo, field, value)
	if err == nil && source.commit == "" {
		return source, noBranch(field, value)
	}
	return source, err
}

func (t *terms) pinRef(ctx context.Context, repo *gh.Repo, field, value string) (pinned, error) {
	number := t.pullIn(value)
	if number == 0 {
		branch := t.branchIn(value)
		if branch == "" {
			return pinned{}, notARef(field, value, "a branch's name or a pull request's number")
		}
		commit, err := repo.Branch(ctx, branch)
		if commit == "" {
			return pinned{}, err
		}
		moved, err := repo.BranchMoved(ctx, branch, t.LabelledAt)
		return pinned{commit: commit}, cmp.Or(err, movedSinceLabel(moved, field, value))
	}
	pull, err := repo.Pull(ctx, number)
	if err != nil {
		return pinned{}, err
	}
	if pull == nil {
		return pinned{}, fault.New("`%s:` is `#%d`, which is not a pull request of this repository.", field, number).
			Then("Give a pull request's number or a branch's name.")
	}
	// Asked after the commit is read, so that a push in between is seen.
	if moved, err := repo.PullMoved(ctx, number, t.LabelledAt); moved || err != nil {
		return pinned{}, cmp.Or(err, movedSinceLabel(moved, field, value))
	}
	trusted, err := repo.CanWrite(ctx, pull.Author.Login)
	// Whoever opened it, people without write access here may be able to push to a fork.
	forked := pull.Head.Repo.ID != repo.ID
	return pinned{commit: pull.Head.SHA, forked: forked, outside: forked || !trusted}, err
}

func movedSinceLabel(moved bool, field, value string) error {
	if !moved {
		return nil
	}
	return fault.New("`%s:` is %s, which was pushed to after the label was set.", field, quote(value)).Then("Read it as it is now.")
}

func notARef(field, value, wanted string) error {
	return fault.New("`%s:` is %s, which is not %s.", field, quote(value), wanted).
		Then("Put nothing else on that line, or reword it if it is not meant for Fencepost.")
}

func noBranch(field, branch string) error {
	return fault.New("`%s:` is %s, and this repository has no such branch.", field, quote(branch)).
		Then("Push that branch, or correct its name in the issue; letter case counts.")
}

var (
	pullNumber = regexp.MustCompile(`(?i)^(?:(?:PR ?)?#|/pull/)([1-9][0-9]{0,8})(?:/(?:files|commits|changes)?)?$`)
	// notABranch holds git's rules for a ref's name. They also keep a name from climbing out of an API path.
	notABranch = regexp.MustCompile(`[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|^[/.]|/\.|[/.]$|\.lock(/|$)`)
)

// pullIn returns the number in `#12`, `owner/name#12` or a link to this repository's pull request, or zero.
func (t *terms) pullIn(value string) int {
	match := pullNumber.FindStringSubmatch(trimPrefixFold(trimPrefixFold(value, t.Details.HTMLURL), t.Place.Owner+"/"+t.Place.Name))
	if match == nil {
		return 0
	}
	number, _ := strconv.Atoi(match[1])
	return number
}

// branchIn returns the branch that a name, a full ref or a link to this repository's branch stands for, or "".
func (t *terms) branchIn(value string) string {
	if linked := trimPrefixFold(value, t.Details.HTMLURL+"/tree/"); linked != value {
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
