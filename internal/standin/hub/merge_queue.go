package hub

import (
	"fmt"
	"net/http"
)

// MergeGroup is one entry of a merge queue.
type MergeGroup struct {
	HeadRef string // in full, under refs/heads/gh-readonly-queue/
	HeadSHA string
	BaseSHA string // the base branch's tip, or the group ahead of this one

	baseRef string
}

// Enqueue adds a pull request to its base branch's merge queue and asks for
// checks. The group's commit merges it onto those already queued, so it may
// hold more pull requests than its ref names. It needs git 2.38.
func (p *Person) Enqueue(number int) (MergeGroup, error) {
	r := p.repo
	defer r.hub.change()()
	i, err := r.pull(number)
	if err != nil {
		return MergeGroup{}, err
	}
	base := i.baseTip()
	if tip := r.queueTips[i.pull.base]; tip != "" && r.mergeBase(base, tip) == base {
		base = tip
	}
	tree := r.mergeTree(base, i.pull.headSHA)
	if tree == "" {
		return MergeGroup{}, fmt.Errorf("pull request %d does not merge", number)
	}
	message, parents := i.mergeTitle()+"\n\n"+i.title, []string{base, i.pull.headSHA}
	if r.squashQueue {
		message, parents = i.squashTitle(), parents[:1]
	}
	commit, err := r.webCommit(p.account, tree, message, parents...)
	if err != nil {
		return MergeGroup{}, err
	}
	group := MergeGroup{
		HeadRef: fmt.Sprintf("%sgh-readonly-queue/%s/pr-%d-%s", branchPrefix, i.pull.base, number, base),
		HeadSHA: commit.sha, BaseSHA: base, baseRef: branchPrefix + i.pull.base,
	}
	if err := r.setRef(p.account, group.HeadRef, commit.sha); err != nil {
		return MergeGroup{}, err
	}
	r.queueTips[i.pull.base], i.pull.queuedAs = commit.sha, commit.sha
	r.emit(p.account, "merge_group", "checks_requested", object{"merge_group": object{
		"head_ref": group.HeadRef, "head_sha": group.HeadSHA, "base_ref": group.baseRef, "base_sha": base, "head_commit": commit.eventJSON(),
	}})
	return group, nil
}

// Land moves the base branch to a group's commit, as the queue does once that commit has its required checks.
func (p *Person) Land(group MergeGroup) error {
	r := p.repo
	defer r.hub.change()()
	move := refMove{ref: group.baseRef, before: r.refs[group.baseRef], after: group.HeadSHA, mergedHead: group.HeadSHA}
	if r.mergeBase(move.before, move.after) != move.before {
		return fmt.Errorf("%s has moved since the group was made", move.ref)
	}
	if err := r.obey(p.account, move, http.StatusMethodNotAllowed); err != nil {
		return err
	}
	if err := r.setRefBy(p.account, move.ref, move.after, "merge_queue_merge"); err != nil {
		return err
	}
	return r.setRef(p.account, group.HeadRef, "")
}
