package endurance

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/fencepost/fencepost/fence"
	"github.com/fencepost/fencepost/internal/record"
	"github.com/fencepost/fencepost/internal/standin/hub"
	"github.com/fencepost/fencepost/internal/testbed"
)

func (j *job) untilSaid(words string) {
	j.world.Helper()
	j.world.until(j.String()+" says "+words, func() bool {
		comments := slices.Concat(j.repo.Issue(j.issue).Comments, j.repo.PullFrom(j.branch()).Comments)
		return slices.ContainsFunc(comments, func(c hub.Comment) bool { return strings.Contains(c.Body, words) })
	})
}

// One job lives through a kill, a drain, a move to PostgreSQL and new secrets, while the operator looks after others.
func TestAnOperatorsDay(t *testing.T) {
	w := newWorld(t, "")
	m := w.machine("all", "FENCEPOST_WORKERS=1", "FENCEPOST_SERVER_DRAIN=100ms")
	m.fencepost(2, "SQLite serves only one", "serve", "--role", "web")
	s := m.start()
	w.untilSearching()
	first := w.labelHeld("acme", curious, true)
	w.until("the job is in its second round", first.idling.Load)

	t.Log("a queued job says so, and an ordinary pull request waits for neither")
	second := w.label("acme", prompt)
	second.untilSaid("queued behind 1 other")
	maintainer := first.repo.As("maintainer")
	head := must(maintainer.Commit(hub.Commit{Branch: "ordinary", Files: hub.Files{"README": "Doubles."}}))
	must(maintainer.OpenPull(hub.NewPull{Head: "ordinary"}))
	w.until("the ordinary pull request passes", func() bool { return first.repo.Check(head, checkName).Conclusion == "success" })
	m.fencepost(0, `acme/calc-0#\d.* queued +0 +\$0.00\n.* running +1 `, "jobs")
	m.fencepost(2, "has not ended", "jobs", "retry", second.record().Job)
	m.fencepost(0, "Asked the server", "jobs", "cancel", second.record().Job)
	second.untilSaid("operator cancelled")
	if status, _ := get(s.URL + "/metrics"); status != http.StatusNotFound || s.metric(`fencepost_jobs{state="running"}`) != 1 {
		t.Errorf("the public port answers for metrics with %d, or they do not count the job", status)
	}

	t.Log("sandboxes die with the server, and a label that it missed is not lost")
	w.until("a sandbox is running", func() bool { return m.sandboxes() > 0 })
	s.kill()
	w.until("no sandbox is left", func() bool { return m.sandboxes() == 0 })
	missed := w.label("globex", prompt)
	w.ok(w.hub.Flush(t.Context()))
	s = m.start()
	s.untilLogged("swept leftovers")
	s.untilLogged(`"resuming"`)
	missed.untilSaid("queued")

	t.Log("a backup is taken while it runs, and then it moves to PostgreSQL with a new key and secret")
	backup := filepath.Join(t.TempDir(), "backup.db")
	m.fencepost(0, `Copied \d+ rows`, "backup", backup)
	w.noSecretIn("the database", string(must(os.ReadFile(backup))))
	s.drain()
	w.ok(w.records().Close())
	sqlite := w.moveTo(postgres.NewDatabase(t))
	m.fencepost(0, `Copied \d+ rows`, "restore", sqlite)
	old, key := w.hub.App(), w.hub.AddKey()
	w.secrets = append(w.secrets, lineOf(key), "the next secret")
	testbed.Write(t, w.dir, testbed.Files{"key.pem": string(key), "secret": "the next secret", "previous": old.WebhookSecret})
	w.hub.DeleteKey(old.PrivateKey)
	m.set("APP_PREVIOUS_WEBHOOK_SECRET_FILE", filepath.Join(w.dir, "previous"))
	m.set("SERVER_INSTALLATION_DAILY_COST", mostCost+dollarsAToken)
	first.release()
	s = m.start()
	w.settle()
	first.verify()
	missed.verify()

	t.Log("an installation's budget refuses its next job, under either secret, and no other's")
	w.label("acme", prompt).untilSaid("this installation's daily budget")
	w.hub.SetWebhookSecret("the next secret")
	w.label("globex", prompt).untilSaid("this installation's daily budget")
	other := w.labelHeld("initech", prompt, true)
	w.until("another installation's job runs", other.idling.Load)

	t.Log("the operator cancels a running job and retries it")
	id := other.record().Job
	m.fencepost(0, "Asked the server", "jobs", "cancel", id)
	w.settle()
	if ending := other.record().Ending; ending.Outcome != record.Cancelled || ending.Spend.Cost == 0 {
		t.Errorf("the cancelled job ended with %+v", ending)
	}
	m.fencepost(2, "has already ended", "jobs", "cancel", id)
	m.fencepost(0, "Asked the server", "jobs", "retry", id)
	other.untilSaid("daily budget")
	m.fencepost(0, fmt.Sprintf(`"job":"%s",[^}]*"outcome":"%s"`, first.record().Job, fence.Done), "jobs", "--all", "--json")

	t.Log("no secret has gone anywhere")
	_, metrics := get(s.Metrics)
	w.noSecretIn("the metrics", metrics)
	w.noSecretIn("a job's page", first.page())
	w.noSecretIn("a record", m.fencepost(0, "PATH=", "record", "--json", first.record().Job))
	s.untilLogged(fmt.Sprintf(`"the job ended","job":%q,"delivery":"`, id))
	w.secrets = append(w.secrets, must(w.records().HostKey(t.Context(), "manifest", "")))
	w.verifyChecks()
	w.verifySecrets()
	if heard := strings.Join(w.modelHeard, "\n"); !strings.Contains(heard, "looked around") || !strings.Contains(heard, "PATH=") {
		t.Errorf("the writer did not get to look around its sandbox:\n%s", heard)
	}
}

func TestAFullDiskCorruptsNothing(t *testing.T) {
	w := newWorld(t, "")
	m := w.machine("all")
	// The server's disk, with its database, is a small one that only it has mounted.
	m.wrapper = []string{"unshare", "--map-root-user", "--mount", "sh", "-c", `mount -t tmpfs -o size=32m none "$FENCEPOST_HOME" && exec "$@"`, "sh"}
	m.set("DATABASE", filepath.Join(m.home, "fencepost.db"))
	s := m.start()
	seen := fmt.Sprintf("/proc/%d/root%s", s.process.Process.Pid, m.home)
	j := w.labelHeld("acme", slow, true)
	w.until("the job is in its second round", j.idling.Load)

	// What the server frees is taken too.
	filler := must(os.Create(filepath.Join(seen, "filler")))
	fill := func() {
		var err error
		for err == nil {
			_, err = filler.Write(make([]byte, 4096))
		}
		if !errors.Is(err, syscall.ENOSPC) {
			t.Fatal(err)
		}
	}
	w.until("the log says that the disk is full", func() bool {
		fill()
		return strings.Contains(s.log(), "the disk is full")
	})
	if status, why := get(s.URL + "/readyz"); status != http.StatusServiceUnavailable || !strings.Contains(why, "disk") {
		t.Errorf("readiness is %d %s", status, why)
	}
	j.release()
	w.ok(errors.Join(filler.Close(), os.Remove(filler.Name())))

	w.until("the work is delivered", func() bool { return j.repo.Check(j.repo.Ref(j.branch()), checkName).Conclusion == "success" })
	w.verifyChecks()
	if keys := w.keys(j.repo.PullFrom(j.branch()).Comments); !slices.Equal(keys[:2], []string{"round-1", "round-2"}) {
		t.Errorf("the comments are %q", keys)
	}
}
