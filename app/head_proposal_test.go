package app_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/fencepost/fencepost/internal/standin/hub"
)

func TestChangesToSettingsAndWritsAreAnnotated(t *testing.T) {
	const settings, writs = ".github/fencepost.yml", ".github/writs/"
	valid := func(name string) string { return writFile(name, anyCommand) }
	options := underWrit(valid("own"))
	options.Files[writs+"old.yaml"] = "broken: already\n"
	w := newWorld(t, options)
	fork := must(w.stranger.Fork()).As("stranger")
	must(w.maintainer.Commit(hub.Commit{Files: hub.Files{writs + "old.yaml": valid("old"), writs + "newer.yaml": valid("newer")}}))

	buried, many := hub.Files{writs + "z.yaml": valid("z") + "bunds: {}\n"}, hub.Files{}
	for n := range 320 {
		buried[fmt.Sprint(".a/", n)] = ""
	}
	for n := range 51 {
		many[fmt.Sprintf("%sw%d.yaml", writs, n)] = valid(fmt.Sprint("w", n))
	}
	for name, c := range map[string]struct {
		commit     hub.Commit
		conclusion string
		notes      []string
	}{
		"untouched":     {hub.Commit{Files: hub.Files{writs + "README.md": ": ["}}, "success", nil},
		"valid":         {hub.Commit{Files: hub.Files{writs + "new.yml": valid("new"), settings: "writ: newer\n"}}, "success", nil},
		"removed":       {hub.Commit{Remove: []string{writs + "old.yaml"}}, "success", nil},
		"all-removed":   {hub.Commit{Remove: []string{".github"}}, "success", nil},
		"warnings":      {hub.Commit{Files: hub.Files{writs + "own.yaml": valid("mine") + "yields: x\n"}}, "success", []string{"warning own.yaml:1", "warning own.yaml:5"}},
		"misnamed":      {hub.Commit{Files: hub.Files{".github/fencepost.yaml": ""}}, "success", []string{"warning fencepost.yaml:1"}},
		"errors":        {hub.Commit{Files: hub.Files{writs + "a.yaml": valid("b"), writs + "own.yaml": "\uFEFF# Ours\r\n" + valid("own") + "bounds: {wall_clock: 20}\n", settings: "\n\nfensed: []\n"}}, "failure", []string{"failure fencepost.yml:3", "failure own.yaml:6", "warning a.yaml:1"}},
		"stack":         {hub.Commit{Files: hub.Files{settings: "stacks:\n  - cobol\n"}}, "failure", []string{"failure fencepost.yml:2"}},
		"default-gone":  {hub.Commit{Remove: []string{writs + "own.yaml"}}, "failure", []string{"failure fencepost.yml:1"}},
		"default-typo":  {hub.Commit{Files: hub.Files{settings: "label: go\nwrit: onw\n"}}, "failure", []string{"failure fencepost.yml:2"}},
		"second-file":   {hub.Commit{Files: hub.Files{writs + "newer.yml": valid("newer")}}, "failure", []string{"failure newer.yml:1"}},
		"huge":          {hub.Commit{Files: hub.Files{writs + "own.yaml": strings.Repeat("#\n", 1<<20)}}, "failure", []string{"failure own.yaml:1"}},
		"in-large-diff": {hub.Commit{Files: buried}, "failure", []string{"failure z.yaml:5"}},
		"too-many":      {hub.Commit{Files: many}, "action_required", nil},
	} {
		c.commit.Branch = name
		head := must(fork.Commit(c.commit))
		w.propose("stranger:"+name, "")
		run := w.check(head)
		var notes []string
		for _, a := range run.Annotations {
			notes = append(notes, fmt.Sprintf("%s %s:%d", a.Level, a.Path[strings.LastIndex(a.Path, "/")+1:], a.StartLine))
		}
		if run.Conclusion != c.conclusion || !slices.Equal(notes, c.notes) {
			t.Errorf("%s: %s with %v, want %s with %v\n%s", name, run.Conclusion, notes, c.conclusion, c.notes, run.Summary)
		}
	}

	t.Log("a second pull request, in whose diff the file is not, turns nothing green")

	must(w.maintainer.Commit(hub.Commit{Branch: "holds-it", Files: hub.Files{settings: "fensed: []\n"}}))
	above := w.branch("above", "holds-it")
	pull := w.propose("above", "holds-it")
	w.wantCheck(above, "failure", "fensed")
	group := must(w.maintainer.Enqueue(pull))
	w.quiet()
	w.wantCheck(group.HeadSHA, "failure", "fensed")

	t.Log("files that cannot be read are no pass")
	w.hub.Fail(hub.Failure{Path: "/contents/", Status: http.StatusNotFound, Message: "No commit found for the ref", Times: 1})
	unread := w.branch("unread", "trunk")
	w.propose("unread", "")
	w.wantCheck(unread, "action_required", "cannot read")
}
