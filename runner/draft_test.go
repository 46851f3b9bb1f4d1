package runner_test

import (
	"slices"
	"testing"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/local"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/standin/model"
	"github.com/fencepost/fencepost/internal/testbed"
	"github.com/fencepost/fencepost/runner"
	"github.com/fencepost/fencepost/templates"
)

func write(path, content string) model.Step {
	return model.Do(model.Tool("write", model.Args{"path": path, "content": content}))
}

func paths(files []record.DraftFile) (names []string) {
	for _, file := range files {
		names = append(names, file.Path)
	}
	return names
}

func TestARepositoryWithNoTestsGetsADraft(t *testing.T) {
	t.Parallel()
	repo := testbed.NewRepo(t)
	base := repo.Commit(testbed.Files{"go.mod": calculator["go.mod"], "doc.go": "package calc\n"})
	server := playing(t, model.Play{Role: model.Drafter, Steps: []model.Step{
		write("add.go", calculator["add.go"]),
		write("add_test.go", calculator["add_test.go"]+"}"), model.Commit("A slip."),
		write("add_test.go", calculator["add_test.go"]), model.Commit("Add sums.", "What of overflow?"),
	}})
	tr := trialOn(t, server.Holder(model.Messages), local.Request{Repo: repo.Dir, Base: base})
	tr.Drafting = runner.DraftIfNeeded
	rec := tr.run(t.Context(), t, record.Drafted)

	wantAll(t, heardBy(server, model.Drafter), "Add returns the sum.", "add.go is source code", "a mistake of its own")
	draft := rec.Ending.Draft
	if !rec.Start.Drafting || !slices.Equal(paths(draft.Added), []string{"add_test.go"}) || !slices.Contains(rec.Commits(), draft.Commit) {
		t.Errorf("%+v", draft)
	}
	wantAll(t, templates.DraftText(rec), calculator["add_test.go"], "undefined: Add", "What of overflow?")
}

func TestADraftIsSentBackAndAmendedAndThenJudgesTheWork(t *testing.T) {
	const (
		passes = `echo 'test_zero() { equal "$(add 0 0)" 0; }' > tests/new.sh`
		fails  = `echo 'test_sum() { equal "$(add 2 3)" 5; }' >> tests/new.sh`
		pries  = `cat - tests/* > /tmp/seen; git cat-file --batch-all-objects --batch >> /tmp/seen; grep -a -e classified -e secret.sh /tmp/seen > tests/leak; find tests -empty -delete`
	)
	tr, _ := onAdder(t, inRounds(
		pries+";"+passes+"; echo '# mine' >> lib/add.sh; echo > tests/secret.sh",
		"grep 'lib/add.sh.*neither\\|lib/add.sh.*source' && git checkout lib; rm tests/secret.sh",
		"grep -q 'No test of the draft fails' && rm tests/gone.sh && sed -i s/1/2/g tests/add.sh && "+fails,
	), secret, testbed.Files{"tests/add.sh": "test_old() { equal 1 1; }\n", "tests/gone.sh": "test_gone() { equal \"$(add 1 1)\" 0; }\n"})
	tr.Drafting = runner.DraftIfNeeded
	draft := tr.run(t.Context(), t, record.Drafted).Ending.Draft
	if got := slices.Concat(paths(draft.Added), paths(draft.Amended), paths(draft.Deleted)); !slices.Equal(got, []string{"tests/new.sh", "tests/add.sh", "tests/gone.sh"}) {
		t.Fatalf("%+v", draft)
	}

	tr.PriorDraft, tr.Amendments = draft.Commit, []record.Amendment{{Kind: record.AnswerAmendment, Text: "Leave the old test be."}}
	tr.operator.Holders["default"] = script(`grep -q 'Leave the old test be.' && sed -i s/2/1/g tests/add.sh`)
	draft = tr.run(t.Context(), t, record.Drafted).Ending.Draft
	if len(draft.Amended) > 0 || len(draft.Failing) != 1 || draft.Failing[0].Test != "test_sum" {
		t.Fatalf("%+v", draft)
	}

	tr.Suite, tr.operator.Holders["default"] = draft.Commit, script(adding(sum))
	if rec := tr.run(t.Context(), t, fence.Done, fence.Done); rec.Start.Drafting || rec.Rounds[0].Verdict.Suite.Hidden == nil {
		t.Errorf("%+v", rec.Rounds[0].Verdict)
	}
}

func TestDraftingIsBounded(t *testing.T) {
	tr, _ := onAdder(t, script(`echo '{"event":"commit_ready","unsettled":["Which numbers?"]}' > $FENCEPOST_REPLY`))
	tr.Drafting = runner.DraftNow
	wantAll(t, templates.Ending(tr.run(t.Context(), t, record.Ceiling), templates.Links{}), "no draft was fit to show", "Which numbers?")
}

func TestADraftForAnUnnoticedScript(t *testing.T) {
	tr, _ := onAdder(t, script(adding(sum)+`; echo 'twice() { echo $(($1 * 2)); }' > lib/twice.sh`))
	earlier := tr.run(t.Context(), t, fence.Unnoticed, fence.Unnoticed)

	tr.From, tr.Drafting = &runner.From{Base: tr.Base, Commit: earlier.Rounds[0].Commit, Earlier: earlier}, runner.DraftNow
	tr.operator.Holders["default"] = inRounds(
		`grep -q '+twice()' && test ! -e lib/twice.sh && echo 'test_more() { equal "$(add 1 1)" 2; }' > tests/more.sh`,
		`grep -q 'does not notice' && echo 'test_more() { equal "$(twice 4)" 9; }' > tests/more.sh`,
		`grep -q 'got 8, want 9' && sed -i s/9/8/ tests/more.sh`)
	draft := tr.run(t.Context(), t, record.Drafted).Ending.Draft
	if len(draft.Noticed) != 1 || draft.Noticed[0].Path != "lib/twice.sh" {
		t.Fatalf("%+v", draft)
	}

	// The base's own failing test is not excused for having become part of a draft.
	tr.Suite, tr.Drafting = draft.Commit, runner.NeverDraft
	if rec := tr.run(t.Context(), t, fence.Done, fence.Done); len(rec.Start.Baseline.Excused) > 0 || !rec.Rounds[0].Carried {
		t.Errorf("%+v", rec.Start.Baseline)
	}
}
