package endurance

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/standin/hub"
)

// verify makes sure of all that must hold whatever died on the way.
func (w *world) verify() {
	w.Helper()
	for _, j := range w.jobs {
		j.verify()
	}
	w.verifyChecks()
	w.verifyManifests()
	w.verifySecrets()
}

// verifyManifests makes sure that every delivery is signed, and with one key, whichever process made it.
func (w *world) verifyManifests() {
	signers := map[string]bool{}
	for _, j := range w.jobs {
		if j.outcome != fence.Done {
			continue
		}
		var manifest struct{ Agent string }
		text, _ := j.repo.File("refs/fencepost/"+j.record().Job+"/record", "manifest.json")
		if err := json.Unmarshal([]byte(text), &manifest); err != nil || manifest.Agent == "" {
			w.Errorf("%s has the manifest %q", j, text)
		}
		signers[manifest.Agent] = true
	}
	if len(signers) > 1 {
		w.Errorf("the manifests are signed by %v", signers)
	}
}

var commentKey = regexp.MustCompile(`<!-- fencepost \d+-\w+-(\S+) -->\s*$`)

// keys names the App's comments, in their order.
func (w *world) keys(comments []hub.Comment) (keys []string) {
	for _, comment := range comments {
		if found := commentKey.FindStringSubmatch(comment.Body); found != nil {
			keys = append(keys, found[1])
		} else if comment.Author == w.hub.App().Login {
			keys = append(keys, comment.Body)
		}
	}
	return keys
}

func (j *job) verify() {
	w, records := j.world, j.records()
	pulls := slices.DeleteFunc(j.repo.Pulls(), func(p hub.Pull) bool { return p.Head != j.branch() && !strings.HasPrefix(p.Head, j.branch()+"-") })
	if len(records) != 1 || len(pulls) != 1 {
		w.Errorf("%s has %d records and %d pull requests: %v", j, len(records), len(pulls), j.repo.Issue(j.issue).Comments)
		return
	}
	rec, pull, done := records[0], pulls[0], j.outcome == fence.Done
	if rec.Ending.Outcome != j.outcome || len(rec.Rounds) != j.rounds || done && len(rec.Reviews) != 1 {
		w.Errorf("%s ended after %d rounds and %d reviews with %+v", j, len(rec.Rounds), len(rec.Reviews), rec.Ending)
	}
	if billed := float64(j.billed.Load()) * dollarsAToken; billed > rec.Ending.Spend.Cost+1e-9 || rec.Ending.Spend.Cost > mostCost+1e-9 {
		w.Errorf("%s was billed $%f and recorded $%f, with a bound of $%f", j, billed, rec.Ending.Spend.Cost, mostCost)
	}

	var rounds []string
	for i, round := range rec.Rounds {
		rounds = append(rounds, fmt.Sprint("round-", i+1))
		if j.repo.Ref(fmt.Sprint("refs/fencepost/", rec.Job, "/round-", i+1)) != round.Commit {
			w.Errorf("%s: the commit of round %d is not on GitHub", j, i+1)
		}
	}
	keys := w.keys(slices.Concat(j.repo.Issue(j.issue).Comments, pull.Comments))
	said := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return key == "queued" || key == "ending" })
	if !slices.Equal(said, rounds) || len(slices.Compact(slices.Sorted(slices.Values(keys)))) != len(keys) || len(pull.Comments) == 0 {
		w.Errorf("%s has the comments %q", j, keys)
	}
	if reviews := j.repo.Reviews(pull.Number); len(reviews) != len(rec.Reviews) {
		w.Errorf("%s has %d reviews on GitHub", j, len(reviews))
	}
	if j.repo.Ref("refs/fencepost/"+rec.Job+"/record") == "" {
		w.Errorf("%s has no record on GitHub", j)
	}
	check := j.repo.Check(pull.HeadSHA, checkName)
	if want := map[bool]string{true: "success", false: "failure"}[done]; check.Conclusion != want || pull.Draft == done {
		w.Errorf("%s: the check is %q (%s), and draft is %v", j, check.Conclusion, check.Title, pull.Draft)
	}
}

// verifyChecks makes sure that no check hangs, and that none of a job's has ever passed on wrong work.
func (w *world) verifyChecks() {
	for _, repo := range w.repos {
		for _, run := range repo.AllCheckRuns() {
			if run.Status != "completed" {
				w.Errorf("%s: the check %q on %s hangs", repo.FullName(), run.Title, run.HeadSHA)
			}
			if run.Conclusion == "success" && run.HeadSHA != repo.Ref("ordinary") && must(repo.File(run.HeadSHA, "double.sh")) != solution {
				w.Errorf("%s: a false pass on %s: %s", repo.FullName(), run.HeadSHA, run.Title)
			}
		}
	}
}

func (w *world) noSecretIn(what, text string) {
	w.Helper()
	for _, secret := range w.secrets {
		if strings.Contains(text, secret) {
			w.Errorf("%s holds the secret %s", what, secret)
		}
	}
}

func (w *world) verifySecrets() {
	for _, s := range w.servers {
		log := s.log()
		w.noSecretIn("a log", log)
		for _, sign := range []string{"DATA RACE", "panic"} {
			if _, after, found := strings.Cut(log, sign); found {
				w.Errorf("a log has %s%.4000s", sign, after)
			}
		}
	}
	for _, request := range w.hub.Requests() {
		w.noSecretIn("a request to "+request.Path, request.Body+request.Query.Encode())
	}
	for _, repo := range w.repos {
		w.noSecretIn("a commit", string(must(exec.Command("git", "--git-dir", repo.GitDir(), "cat-file", "--batch-all-objects", "--batch").Output())))
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.noSecretIn("what the model was sent", strings.Join(w.modelHeard, "\n"))
}
