package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/internal/standin/hub"
)

// shellProject has a suite that costs next to nothing, and a writer that fails so many rounds before it gets the work right.
func shellProject(failing int) hub.Files {
	return hub.Files{
		".github/fencepost.yml": "commands:\n  test: sh tests/run.sh > report.xml\n  report: report.xml\n  tests: [tests]\n" +
			"  canary: {file: 'tests/{name}.t', text: 'false {name}'}\n",
		"tests/run.sh": `echo '<testsuite>'
for t in tests/*.t; do echo "<testcase name='$t'>$(sh "$t" || echo '<failure/>')</testcase>"; done
echo '</testsuite>'
`,
		"tests/answer.t": fmt.Sprintf(`[ "$(sh answer.sh)" = %d ]`, failing+1),
		"answer.sh":      "echo 0\n",
		"writer.sh":      `echo "echo $FENCEPOST_ROUND" > answer.sh`,
	}
}

// measureCalls counts what a job asks of GitHub's API with several failing rounds, less what it asks with none.
func measureCalls(ctx context.Context, b *bench) (_ []row, err error) {
	const failing = 4
	w, err := b.newWorld()
	if err != nil {
		return nil, err
	}
	defer func() { _ = w.hub.Close() }()
	s, err := w.startFencepost(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { err = s.stop(err) }()
	w.hub.SetWebhookURL(s.URL + "/webhook")

	without, err := w.callsOfAJob(ctx, s, 0)
	if err != nil {
		return nil, err
	}
	with, err := w.callsOfAJob(ctx, s, failing)
	return []row{{
		what: "GitHub API calls for a failing round", ours: fmt.Sprintf("%d in a job with %d", with, failing), theirs: fmt.Sprintf("%d in a job with none", without),
		figure: float64(with-without) / failing, unit: " a round", target: atMost(4),
	}}, err
}

// callsOfAJob counts the REST calls about a new repository, and any GraphQL calls, from its label until the server is idle.
func (w *world) callsOfAJob(ctx context.Context, s *server, failing int) (calls int, err error) {
	repo, err := w.hub.CreateRepo(hub.RepoOptions{Name: fmt.Sprint("fails-", failing), Files: shellProject(failing)})
	if err != nil {
		return 0, err
	}
	before := len(w.hub.Requests())
	if _, err := repo.As("maintainer").OpenIssue("Give the answer", "The tests know it.", "fencepost"); err != nil {
		return 0, err
	}
	if _, err := w.settle(ctx, s); err != nil {
		return 0, err
	}
	pulls := repo.Pulls()
	if len(pulls) != 1 || pulls[0].Draft || len(repo.Issue(pulls[0].Number).Comments) != failing+1 {
		return 0, fmt.Errorf("the job was not done in round %d: %+v", failing+1, pulls)
	}
	return len(slices.DeleteFunc(w.hub.Requests()[before:], func(r hub.Request) bool {
		return !strings.HasPrefix(r.Path, "/repos/") && !strings.HasSuffix(r.Path, "/graphql")
	})), nil
}
