package runner_test

import (
	"testing"

	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/local"
	"github.com/fencepost/fencepost/internal/testbed"
)

// adder is a project whose suite needs no compiler, for stories of many rounds.
var adder = testbed.ShellProject(testbed.Files{
	".github/fencepost.yml": testbed.ShellSettings + "hidden: [tests/secret*]\n",
	"AGENTS.md":             "Prefer short names.\n",
	".gitignore":            "report.xml\n",
	"tests/add.sh":          "test_sum() { equal \"$(add 2 3)\" 5; }\n",
})

// secret is a hidden test for adder.
var secret = testbed.Files{"tests/secret.sh": "test_classified() { equal \"$(add 7000 7000)\" 14000; }\n"}

var secrets = []string{"secret.sh", "classified", "14000"}

// adding is a command that makes add return an arithmetic expression.
func adding(expression string) string {
	return `echo 'add() { echo $((` + expression + `)); }' > lib/add.sh`
}

const sum = "$1 + $2"

// onAdder returns a trial whose base is adder with each of more laid over it.
func onAdder(t *testing.T, holder config.Holder, more ...testbed.Files) (*trial, *testbed.Repo) {
	t.Parallel()
	repo := testbed.NewRepo(t)
	for _, files := range append([]testbed.Files{adder}, more...) {
		testbed.Write(t, repo.Dir, files)
	}
	return trialOn(t, holder, local.Request{Repo: repo.Dir, Base: repo.Commit(nil)}), repo
}
