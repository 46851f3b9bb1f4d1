package main

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/internal/testbed"
)

// offline are the commands that need nothing but a repository and a holder.
var offline = []string{"check", "run", "record", "init", "writ check", "writ record", "manifest verify", "manifest key", "jobs list", "backup"}

// isOffline reports whether a script has fencepost, and only commands of its that are offline, `git show` and `git log`.
func isOffline(script string) bool {
	all, err := calls(script)
	return err == nil && strings.Contains(script, "fencepost ") && !strings.ContainsAny(script, ">$") && !slices.ContainsFunc(all, func(words []string) bool {
		if words[0] != "fencepost" {
			return words[0] != "git" || words[1] != "show" && words[1] != "log"
		}
		parsed, err := parseWhole(words[1:])
		return err != nil || !slices.Contains(offline, parsed.Selected().Path())
	})
}

func TestTheOfflineExamplesRun(t *testing.T) {
	t.Parallel()
	var scripts []string
	for _, command := range newParser(&commandLine{}).Model.Leaves(true) {
		for _, example := range ownExamples(command) {
			scripts = append(scripts, "fencepost "+example)
		}
	}
	for _, p := range readManual(t) {
		for _, block := range p.blocks {
			if block.kind == "sh" {
				scripts = append(scripts, strings.TrimSpace(block.text))
			}
		}
	}
	slices.Sort(scripts)
	scripts = slices.DeleteFunc(slices.Compact(scripts), func(script string) bool { return !isOffline(script) })
	if len(scripts) < len(offline) {
		t.Fatalf("only these would run: %q", scripts)
	}

	n, repo := newNewcomer(t), testbed.NewRepo(t)
	testbed.Write(t, n.dir, testbed.Files{"fencepost/config.yaml": `{reviewer: none, holders: {default: {harness: command, command: [sed, -i, 's/0/$(($1 + $2))/', lib/add.sh]}}}`})
	repo.Commit(testbed.ShellProject(testbed.Files{
		".github/fencepost.yml":      testbed.ShellSettings + "writ: bug-fix\n",
		".github/writs/bug-fix.yaml": "{writ: bug-fix, mandate: It adds., grants: [shell: {commands: ['*']}]}",
		"task.md":                    "Add two numbers\n",
		"tests/add.sh":               `test_sum() { equal "$(add 2 3)" 5; }`,
	}))
	run := func(script string) []byte {
		var said strings.Builder
		shell := exec.CommandContext(n.ctx, "bash", "-e", "-o", "pipefail", "-c", script)
		shell.Dir, shell.Env, shell.Stderr = repo.Dir, n.env, &said
		output, err := shell.Output()
		if err != nil {
			t.Errorf("%s: %v\n%s%s", script, err, output, &said)
		}
		return output
	}
	var first struct {
		Job, Branch string
		Manifest    json.RawMessage
	}
	var signer struct{ Agent string }
	n.ok(json.Unmarshal(run("fencepost run --statement task.md --json"), &first))
	n.ok(json.Unmarshal(first.Manifest, &signer))
	repo.Git("branch", "feature", first.Branch)
	testbed.Write(t, repo.Dir, testbed.Files{"manifest.json": string(first.Manifest)})
	values := strings.NewReplacer("JOB", first.Job, "KEY", signer.Agent, "FILE", filepath.Join(n.dir, "file"))
	for _, script := range scripts {
		run(values.Replace(script))
	}
}
