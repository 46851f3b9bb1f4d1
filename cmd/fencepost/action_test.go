package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"gopkg.in/yaml.v3"

	"github.com/fencepost/fencepost/internal/testbed"
)

func TestTheActionJudgesAPullRequest(t *testing.T) {
	t.Parallel()
	const writFile, shout = ".github/writs/narrow.yaml", "::error::forged ``` <img src=x> ##[error]forged"
	const narrowWrit = "writ: narrow\nmandate: Work in docs.\ngrants: [{edit: {paths: [docs]}}]\nsatisfaction: [{run: 'true'}]\n" +
		"bounds: {iterations: 1, cost: $1, wall_clock: 1m}\ninvariants: [{untouched: [lib]}]\n"
	origin := testbed.NewRepo(t)
	stale := origin.Commit(testbed.ShellProject(nil))
	base := origin.Commit(testbed.Files{writFile: narrowWrit, "tests/add.sh": `test_add() { equal "$(add 2 3)" 5; }` + "\n"})
	// As actions/checkout leaves it for a fork's pull request on pull_request_target: without the head.
	workspace := t.TempDir()
	origin.Git("clone", "--quiet", "--no-local", ".", workspace)
	testbed.Write(t, workspace, testbed.Files{writFile: "the workspace's files count for nothing"})
	propose := func(files testbed.Files) string {
		origin.Git("checkout", "--quiet", "--detach", base)
		head := origin.Commit(files)
		origin.Git("tag", "at-"+head)
		return head
	}
	const right = "add() { echo $(($1 + $2)); }\n"
	withTest := propose(testbed.Files{"lib/add.sh": right, "tests/zero.sh": `test_zero() { equal "$(add 1 0)" 1; }` + "\n"})
	loud := propose(testbed.Files{"lib/add.sh": right, "tests/x\r" + shout + "\n" + shout: "x"})
	pull := func(head string) string {
		return fmt.Sprintf(`{"pull_request": {"base": {"ref": "main", "sha": %q}, "head": {"sha": %q}}}`, stale, head)
	}
	group := fmt.Sprintf(`{"merge_group": {"base_sha": %q, "head_sha": %q}}`, base, withTest)

	for _, c := range []struct {
		name, event, payload string
		inputs               map[string]string
		status               int
		says                 string
	}{
		{"its own tests", "pull_request", pull(withTest), map[string]string{"suite": "pull-request"}, 0, "2 of 2 tests passed"},
		{"the base's tests, and hostile text", "pull_request_target", pull(loud), nil, 1, "forged"},
		{"the base's writ", "merge_group", group, map[string]string{"suite": "pull-request", "writ": writFile}, 1, "beyond what the writ allows"},
		{"a wrong input", "merge_group", group, map[string]string{"suite": "$(exit 0)\n" + shout}, 2, "Give base or pull-request"},
		{"no pull request", "push", "{}", nil, 2, "could not judge"},
	} {
		t.Run(c.name, func(t *testing.T) {
			status, log, summary := runAction(t, workspace, c.event, c.payload, c.inputs)
			var page bytes.Buffer
			if err := goldmark.Convert(summary, &page); err != nil {
				t.Fatal(err)
			}
			headingAndText := regexp.MustCompile(`^<h3>[^<]*</h3>\n<pre><code>[^<]*</code></pre>\n$`)
			if status != c.status || !strings.Contains(page.String(), c.says) || !headingAndText.Match(page.Bytes()) {
				t.Errorf("want status %d and a heading over plain text with %q; got %d and\n%s\n%s", c.status, c.says, status, &page, log)
			}
			if heeded := heededByRunner(log); strings.Contains(heeded, "forged") || strings.Contains(heeded, "::error::") != (status != 0) {
				t.Errorf("the runner would take commands from:\n%s", heeded)
			}
		})
	}
}

// runAction runs the steps of action.yml as a runner does.
func runAction(t *testing.T, workspace, event, payload string, inputs map[string]string) (status int, log string, summary []byte) {
	t.Helper()
	var action struct {
		Inputs map[string]struct{ Default string }
		Runs   struct {
			Steps []struct {
				Run string
				Env map[string]string
			}
		}
	}
	text, err := os.ReadFile("../../action.yml")
	if err == nil {
		err = yaml.Unmarshal(text, &action)
	}
	root, _ := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	values := map[string]string{}
	for name, input := range action.Inputs {
		values["${{ inputs."+name+" }}"] = input.Default
	}
	for name, value := range inputs {
		values["${{ inputs."+name+" }}"] = value
	}
	temp := t.TempDir()
	testbed.Write(t, temp, testbed.Files{"event.json": payload})

	for _, step := range action.Runs.Steps {
		if strings.Contains(step.Run, "${{") {
			t.Fatalf("an expression is part of a command: %s", step.Run)
		}
		command := exec.Command("bash", "-eo", "pipefail", "-c", step.Run)
		command.Dir = workspace
		command.Env = []string{
			"PATH=" + os.Getenv("PATH"), "HOME=" + temp, "RUNNER_TEMP=" + temp, "GORACE=atexit_sleep_ms=0",
			"GITHUB_ACTION_PATH=" + root, "GITHUB_WORKSPACE=" + workspace, "GITHUB_EVENT_NAME=" + event,
			"GITHUB_EVENT_PATH=" + temp + "/event.json", "GITHUB_STEP_SUMMARY=" + temp + "/summary.md",
		}
		for name, expression := range step.Env {
			command.Env = append(command.Env, name+"="+values[expression])
		}
		var stderr strings.Builder
		command.Stderr = &stderr
		stdout, _ := command.Output()
		if stderr.Len() > 0 {
			t.Errorf("standard error is not covered by a pause in commands: %s", &stderr)
		}
		if log, status = log+string(stdout), command.ProcessState.ExitCode(); status != 0 {
			break
		}
	}
	if summary, err = os.ReadFile(temp + "/summary.md"); err != nil {
		t.Fatalf("%v\n%s", err, log)
	}
	return status, log, summary
}

// heededByRunner returns the part of a log in which workflow commands are not paused.
func heededByRunner(log string) string {
	before, rest, _ := strings.Cut(log, "::stop-commands::")
	token, rest, _ := strings.Cut(rest, "\n")
	_, after, _ := strings.Cut(rest, "\n::"+token+"::\n")
	return before + after
}
