package app_test

import (
	"testing"

	"github.com/fencepost/fencepost/internal/standin/hub"
	"github.com/fencepost/fencepost/internal/testbed"
)

func TestOnlyPublicSubmodulesAreFetched(t *testing.T) {
	for name, public := range map[string]bool{"public": true, "private": false} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, hub.RepoOptions{Files: redBase()})
			w.plan(solve)
			vectors := must(w.hub.CreateRepo(hub.RepoOptions{Name: "vectors", Public: public, Files: hub.Files{"want": "4"}}))
			clone := testbed.NewRepo(t)
			clone.Git("pull", "--quiet", w.maintainer.CloneURL(), "trunk")
			clone.Commit(testbed.Files{
				".gitmodules": "[submodule \"v\"]\n\tpath = vectors\n\turl = ../vectors\n",
				"vector_test.go": `package calc
import ("os"; "testing")
func TestVector(t *testing.T) { if _, err := os.ReadFile("vectors/want"); err != nil { t.Fatal(err) } }`,
			})
			clone.Git("update-index", "--add", "--cacheinfo", "160000,"+vectors.Ref("main")+",vectors")
			clone.Git("commit", "--quiet", "--message", "Add the submodule")
			clone.Git("push", "--quiet", w.maintainer.CloneURL(), "HEAD:trunk")
			issue := w.labelled(statement)
			if public {
				w.wantCheck(w.ended(issue).HeadSHA, "success", "2 of 2 tests")
				return
			}
			w.until("a comment", func() bool { return len(w.repo.Issue(issue).Comments) > 0 })
			w.wantComments(issue, "The suite needs `vectors`")
			w.wantNothingOpened()
		})
	}
}
