package hub

import "fmt"

// MergeGroup is one entry of a merge queue.
type MergeGroup struct {
	HeadRef string // in full, under refs/heads/gh-readonly-queue/
	HeadSHA string
	BaseSHA string // the base branch's tip, or the group ahead of this one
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
	tree, err := r.git("merge-tree", "--write-tree", base, i.pull.headSHA)
	if err != nil {
		return MergeGroup{}, fmt.Errorf("pull request %d does not merge: %w", number, err)
	}
	commit, err := r.writeCommit(gitCommit{
		Tree: tree, Parents: []string{base, i.pull.headSHA}, Author: p.account.identity(), Committer: webFlow,
		Message: fmt.Sprintf("Merge pull request #%d from %s/%s\n\n%s", number, i.pull.headRepo.Owner(), i.pull.head, i.title),
	})
	if err != nil {
		return MergeGroup{}, err
	}
	group := MergeGroup{
		HeadRef: fmt.Sprintf("%sgh-readonly-queue/%s/pr-%d-%s", branchPrefix, i.pull.base, number, base),
		HeadSHA: commit.sha, BaseSHA: base,
	}
	if err := r.setRef(p.account, group.HeadRef, commit.sha); err != nil {
		return MergeGroup{}, err
	}
	r.queueTips[i.pull.base] = commit.sha
	who := func(id *identity) object { return object{"name": id.Name, "email": id.Email} }
	r.emit(p.account, "merge_group", "checks_requested", object{"merge_group": object{
		"head_ref": group.HeadRef, "head_sha": group.HeadSHA, "base_ref": branchPrefix + i.pull.base, "base_sha": base,
		"head_commit": object{
			"id": commit.sha, "tree_id": tree, "message": commit.Message, "timestamp": timestamp(commit.Committer.Date),
			"author": who(commit.Author), "committer": who(commit.Committer),
		},
	}})
	return group, nil
}
