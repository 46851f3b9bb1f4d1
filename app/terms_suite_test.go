package app_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/fencepost/fencepost/internal/standin/hub"
	"github.com/fencepost/fencepost/internal/standin/model"
)

func TestASuiteInCodeBlocks(t *testing.T) {
	files := greenShellBase()
	files["tests/loads.t"] = "true\ntrue && true\n: one\n: two\n"
	w := newShellWorld(t, files)
	block := "\n```sh\n" + shellTest + "```\n"

	t.Log("from an issue form, beside blocks that are no tests, in an issue of the greatest length")
	body := "### What is wanted\r\n\r\n" + statement + "\n\ncalc.sh:\n```sh\ndouble() { echo 4; }\n```\n\n**.github/fencepost.yml**\n```\nlabel: mine\n```\n\n" +
		"### Suite\r\n\r\n`tests/double.t`" + block + "\n### Hidden\n\n_No response_\n\n### Notes\n\n"
	issue := w.labelled(body + strings.Repeat("é", 65536-len(body)))
	pull := w.wantDelivered(issue, "$1 * 2")
	if changed := w.git("diff", "--name-only", "trunk", pull.HeadSHA); changed != "calc.sh\ntests/double.t" {
		t.Errorf("delivered %s", changed)
	}

	t.Log("a few lines under an old file's name do not replace it")
	issue = w.labelled("tests/loads.t" + block)
	w.quiet()
	w.wantComments(issue, "would remove most")

	t.Log("a stranger's title that GitHub does not show is not acted on")
	issue = must(w.stranger.OpenIssue("Double numbers", "For example:\n```sh title=\"tests/double.t\"\n"+shellTest+"```"))
	w.ok(w.maintainer.Label(issue, "fencepost"))
	w.quiet()
	w.wantComments(issue, "does not show it")
}

func TestASuiteThatMovesAfterTheLabelNeedsANewOne(t *testing.T) {
	w := newShellWorld(t, greenShellBase())
	const branch = "tests/#12(double)]"
	fork := must(w.stranger.Fork()).As("stranger")
	push := func(by *hub.Person, text string) {
		must(by.Commit(hub.Commit{Branch: branch, Files: hub.Files{"tests/double.t": text}}))
	}
	push(w.maintainer, "false\n")
	push(fork, "false\n")
	proposal := must(w.stranger.OpenPull(hub.NewPull{Title: "Tests", Head: "stranger:" + branch, Base: "trunk"}))

	send := w.hub.HoldWebhooks()
	own, forked := w.labelled(statement+"\n\nSuite: "+branch), w.labelled(fmt.Sprint(statement, "\n\nSuite: #", proposal))
	w.nextSecond()
	push(w.maintainer, shellTest)
	push(fork, shellTest)
	send()
	w.quiet()
	w.wantComments(own, "pushed to after the label")
	w.wantComments(forked, "pushed to after the label")
	w.wantNothingOpened()

	w.relabel(own)
	w.wantDelivered(own)
	w.relabel(forked)
	pull := w.ended(forked)
	w.ok(w.maintainer.Press(w.check(pull.HeadSHA).ID, "assent"))
	w.wantDelivered(forked)
}

func TestImagesReachTheModel(t *testing.T) {
	w := newIdleShellWorld(t, redShellBase())
	server := must(model.Start(model.Script{Plays: []model.Play{{Steps: []model.Step{
		model.Do(model.Tool("write", model.Args{"path": "calc.sh", "content": "double() { echo $(($1 * 2)); }\n"})), model.Commit("Doubled."),
	}}}}))
	t.Cleanup(server.Close)
	w.cfg.Holders["default"] = server.Holder(model.Messages)
	w.serve()

	var fetched atomic.Bool
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { fetched.Store(true) }))
	t.Cleanup(elsewhere.Close)
	png := func(words string) []byte { return []byte("\x89PNG\r\n\x1a\n" + words) }
	issue := w.labelled(fmt.Sprintf("%s\n\n![](%s)\n<img width=1 src=%q>\n<!-- ![](%s) -->\n\n![](%s)\n![](%s/0a1b2c3d-0000-4000-8000-0a1b2c3d4e5f.png)", statement,
		w.maintainer.Attach(png("shown")), w.maintainer.Attach(png("shrunk")), w.maintainer.Attach(png("unseen")),
		w.maintainer.Attach(png(strings.Repeat("large", 1<<20))), elsewhere.URL))
	w.wantDelivered(issue)

	if images := server.Requests()[0].Images(); len(images) != 1 || !bytes.Equal(images[0].Data, png("shown")) || fetched.Load() {
		t.Errorf("%d images arrived; one from elsewhere was fetched: %v", len(images), fetched.Load())
	}
	w.wantComments(issue, "2 of this issue's images")
}
