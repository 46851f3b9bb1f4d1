package runner_test

import (
	"testing"

	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/local"
	"github.com/fencepost/fencepost/internal/testbed"
)

// adder is a project whose suite needs no compiler, for stories of many rounds.
var adder = testbed.Files{
	".github/fencepost.yml": `commands:
  test: sh run.sh > report.xml
  report: report.xml
  tests: [tests]
  canary: { file: "tests/{name}.sh", text: "test_{name}() { equal 1 2; }" }
hidden: [tests/secret*]
`,
	"AGENTS.md":  "Prefer short names.\n",
	".gitignore": "report.xml\n",
	"run.sh": `equal() { [ "$1" = "$2" ] || { echo "got $1, want $2"; return 1; }; }
for file in lib/*.sh tests/*.sh; do . "./$file"; done
echo '<testsuite>'
for name in $(sed -n 's/^\(test_[A-Za-z0-9_]*\).*/\1/p' tests/*.sh); do
	said=$($name) && echo "<testcase name='$name'/>" || echo "<testcase name='$name'><failure>$said</failure></testcase>"
done
echo '</testsuite>'
`,
	"lib/add.sh":   "add() { echo 0; }\n",
	"tests/add.sh": "test_sum() { equal \"$(add 2 3)\" 5; }\n",
}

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
