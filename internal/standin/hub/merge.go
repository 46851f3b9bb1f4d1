package hub

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
)

// Merge merges a pull request by "merge", "squash" or "rebase", and returns the base branch's
// new tip. Unlike a person's other methods, it obeys the repository's rules.
func (p *Person) Merge(number int, method string) (sha string, err error) {
	err = p.act(p.repo.pull, number, func(i *issue) error {
		sha, err = i.merge(p.account, mergeRequest{Method: method})
		return err
	})
	return sha, err
}

// UpdateBranch merges the base branch into a pull request's, as the button does, and returns the new head.
func (p *Person) UpdateBranch(number int) (sha string, err error) {
	err = p.act(p.repo.pull, number, func(i *issue) error {
		if sha, err = i.mergeBaseIn(p.account); err != nil {
			return err
		}
		return i.moveHead(p.account, sha)
	})
	return sha, err
}

// RebaseBranch rebases a pull request on its base branch, as the button does, and returns the new head.
func (p *Person) RebaseBranch(number int) (sha string, err error) {
	err = p.act(p.repo.pull, number, func(i *issue) error {
		if sha, err = i.replay(p.account); err != nil {
			return err
		}
		return i.moveHead(p.account, sha)
	})
	return sha, err
}

// mergeTree is "" if the commits conflict. It needs git 2.38.
func (r *Repo) mergeTree(ours, theirs string) string {
	tree, _ := r.git("merge-tree", "--write-tree", ours, theirs) // failing means a conflict
	return tree
}

// webCommit writes a commit that GitHub makes, and signs, for someone.
func (r *Repo) webCommit(author *account, tree, message string, parents ...string) (gitCommit, error) {
	return r.writeCommit(gitCommit{Tree: tree, Parents: parents, Message: message, Author: author.identity(), Committer: webFlow, signed: true})
}

func (i *issue) mergeBaseIn(who *account) (string, error) {
	r, p := i.repo, i.pull
	if r.mergeBase(i.baseTip(), p.headSHA) == i.baseTip() {
		return "", unprocessable("There are no new commits on the base branch.")
	}
	tree := r.mergeTree(p.headSHA, i.baseTip())
	if tree == "" {
		return "", unprocessable("merge conflict between base and head")
	}
	commit, err := r.webCommit(who, tree, fmt.Sprintf("Merge branch '%s' into %s", p.base, p.head), p.headSHA, i.baseTip())
	return commit.sha, err
}

func (i *issue) moveHead(who *account, sha string) error {
	if err := i.pull.headRepo.fetch(i.repo, sha); err != nil {
		return err
	}
	return i.pull.headRepo.setRef(who, branchPrefix+i.pull.head, sha)
}

// replay copies the pull request's commits, but for merges, onto its base branch. GitHub does not sign the copies.
func (i *issue) replay(who *account) (string, error) {
	r := i.repo
	tip, err := r.readCommit(i.baseTip())
	if err != nil {
		return "", err
	}
	out, err := r.git("rev-list", "--reverse", "--topo-order", "--no-merges", tip.sha+".."+i.pull.headSHA)
	if err != nil {
		return "", err
	}
	for sha := range strings.FieldsSeq(out) {
		commit, err := r.readCommit(sha)
		if err != nil {
			return "", err
		}
		// Giving the tip's tree the commit's parent makes a merge of the two a cherry-pick.
		sibling, err := r.webCommit(who, tip.Tree, "", commit.Parents...)
		if err != nil {
			return "", err
		}
		if commit.Tree = r.mergeTree(sibling.sha, sha); commit.Tree == "" {
			return "", refuse(http.StatusMethodNotAllowed, "This branch can't be rebased")
		}
		commit.Parents, commit.Committer = []string{tip.sha}, who.identity()
		if tip, err = r.writeCommit(commit); err != nil {
			return "", err
		}
	}
	return tip.sha, nil
}

type mergeRequest struct {
	Title   string `json:"commit_title"`
	Message string `json:"commit_message"`
	Head    string `json:"sha"`
	Method  string `json:"merge_method"`
}

func (i *issue) mergeTitle() string {
	return fmt.Sprintf("Merge pull request #%d from %s/%s", i.number, i.pull.headRepo.Owner(), i.pull.head)
}

func (i *issue) squashTitle() string { return fmt.Sprintf("%s (#%d)", i.title, i.number) }

func (i *issue) merge(who *account, ask mergeRequest) (string, error) {
	r, p := i.repo, i.pull
	switch {
	case cmp.Or(ask.Head, p.headSHA) != p.headSHA:
		return "", refuse(http.StatusConflict, "Head branch was modified. Review and try the merge again.")
	case p.draft:
		return "", refuse(http.StatusMethodNotAllowed, "Pull Request is still a draft")
	}
	tree := r.mergeTree(i.baseTip(), p.headSHA)
	if tree == "" || !i.isOpen() {
		return "", refuse(http.StatusMethodNotAllowed, "Pull Request is not mergeable")
	}
	var commit gitCommit
	var err error
	switch ask.Method {
	case "rebase":
		commit.sha, err = i.replay(who)
	case "squash":
		title := cmp.Or(ask.Title, i.squashTitle())
		commit, err = r.webCommit(i.author.orGhost(), tree, title+"\n\n"+ask.Message, i.baseTip())
	default:
		commit, err = r.webCommit(who, tree, cmp.Or(ask.Title, i.mergeTitle())+"\n\n"+cmp.Or(ask.Message, i.title), i.baseTip(), p.headSHA)
	}
	if err != nil {
		return "", err
	}
	move := refMove{ref: branchPrefix + p.base, before: i.baseTip(), after: commit.sha, mergedHead: p.headSHA}
	if err := r.obey(who, move, http.StatusMethodNotAllowed); err != nil {
		return "", err
	}
	if err := i.markMerged(who, commit.sha); err != nil {
		return "", err
	}
	return commit.sha, r.setRefBy(who, move.ref, commit.sha, "pr_merge")
}

var closingKeyword = regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? #(\d+)\b`)

// markMerged closes the pull request, and the issues that it says it closes.
func (i *issue) markMerged(who *account, sha string) error {
	i.pull.mergedBy, i.pull.mergeSHA = who, sha
	if err := i.setState(who, stateClosed); err != nil || i.pull.base != i.repo.defaultBranch {
		return err
	}
	for _, match := range closingKeyword.FindAllStringSubmatch(i.body, -1) {
		number, _ := strconv.Atoi(match[1]) // too long a number is no issue's
		if fixed, err := i.repo.issue(number); err == nil && fixed.pull == nil {
			if err := fixed.setState(who, stateClosed); err != nil {
				return err
			}
		}
	}
	return nil
}

// mergeability is worked out only for a request for the one pull request, as on GitHub.
func (i *issue) mergeability() object {
	p, state := i.pull, "clean"
	switch {
	case !i.isOpen():
		return nil
	case i.baseTip() != p.mergeBase && i.repo.mergeTree(i.baseTip(), p.headSHA) == "":
		state = "dirty"
	case p.draft:
		state = "draft"
	default:
		for _, rule := range i.repo.rulesFor(ghost, branchPrefix+p.base) {
			if i.repo.unmetChecks(rule, p.headSHA) != nil {
				state = "blocked"
			}
		}
	}
	return object{"mergeable": state != "dirty", "mergeable_state": state}
}

func mergePull(c *call) (any, error) {
	i, err := c.pull()
	if err != nil {
		return nil, err
	}
	var ask mergeRequest
	if err := cmp.Or(c.caller.mayWrite(c.repo, scopeContents, Write), c.decode(&ask)); err != nil {
		return nil, err
	}
	sha, err := i.merge(c.caller.account, ask)
	return object{"sha": sha, "merged": true, "message": "Pull Request successfully merged"}, err
}

func updateBranch(c *call) (any, error) {
	i, err := c.pull()
	if err != nil {
		return nil, err
	}
	p, who := i.pull, c.caller.account
	var ask struct {
		Head string `json:"expected_head_sha"`
	}
	if err := cmp.Or(c.caller.mayWrite(p.headRepo, scopeContents, Write), c.decode(&ask)); err != nil {
		return nil, err
	}
	if cmp.Or(ask.Head, p.headSHA) != p.headSHA {
		return nil, unprocessable("expected head sha didn't match current head ref.")
	}
	sha, err := i.mergeBaseIn(who)
	if err != nil {
		return nil, err
	}
	if p.headRepo == i.repo {
		if err := i.repo.obey(who, refMove{ref: branchPrefix + p.head, before: p.headSHA, after: sha}, http.StatusUnprocessableEntity); err != nil {
			return nil, err
		}
	}
	c.status = http.StatusAccepted
	return object{"message": "Updating pull request branch.", "url": i.htmlURL()}, i.moveHead(who, sha)
}
