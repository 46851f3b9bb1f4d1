package endurance

import (
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/fencepost/fencepost/internal/standin/hub"
)

var (
	mix    = []kind{slow, hopeless, spender, slow, prompt}
	owners = []string{"acme", "globex", "initech"}
)

func (w *world) labelNext() *job {
	return w.label(owners[len(w.jobs)%len(owners)], mix[len(w.jobs)%len(mix)])
}

func (w *world) unended() int {
	return len(slices.DeleteFunc(slices.Clone(w.jobs), (*job).over))
}

func (w *world) count(words string) (n int) {
	for _, s := range w.servers {
		n += strings.Count(s.log(), words)
	}
	return n
}

// untilSearching waits for a server's first search for missed deliveries: from then on, none can be lost.
func (w *world) untilSearching() {
	w.until("the server has looked for missed deliveries", func() bool {
		return slices.ContainsFunc(w.hub.Requests(), func(r hub.Request) bool { return r.Path == "/app/hook/deliveries" })
	})
}

// killAtRandom strikes after so much work, or else between a request's effect and its answer. A server with nothing to do is spared no longer.
func (s *server) killAtRandom() {
	point := s.worked() + time.Duration(s.intN(1200))*time.Millisecond
	fuse := int64(s.intN(2) * (1 + s.intN(50)))
	s.victim.Store(s.process.Process)
	s.fuse.Store(fuse)
	lookAt := time.Now().Add(2 * time.Second)
	for fuse == 0 && s.worked() < point || fuse > 0 && s.fuse.Load() > 0 {
		if time.Sleep(10 * time.Millisecond); time.Now().After(lookAt) {
			if lookAt = time.Now().Add(2 * time.Second); s.idle() {
				break
			}
		}
	}
	s.kill()
}

func TestKillsLoseNothing(t *testing.T) {
	w := newWorld(t, "")
	m := w.machine("all")
	s := m.start()
	w.untilSearching()
	behave := w.misbehave(hub.Chaos{Rate: 0.04, Webhooks: 0.05})
	for range *kills {
		for w.unended() < 3 {
			w.labelNext()
		}
		s.killAtRandom()
		s = m.start()
	}
	// A server looks for missed deliveries when it starts, and otherwise only once a minute.
	behave()
	w.ok(w.hub.Flush(t.Context()))
	s.kill()
	s = m.start()
	w.settle()
	w.verify()
	if left := m.leftovers(); len(left) > 0 {
		t.Errorf("left on the disk: %v", left)
	}
	s.drain()
	failed := slices.DeleteFunc(w.hub.Requests(), func(r hub.Request) bool {
		return r.Status != 0 && r.Status < 500 && !slices.Contains([]int{401, 403, 429}, r.Status)
	})
	t.Logf("%d kills, %d jobs, %d resumes, %d deliveries asked for again, %d of GitHub's %d answers were failures",
		*kills+1, len(w.jobs), w.count(`"resuming"`), w.count("asked for a missed delivery"), len(failed), len(w.hub.Requests()))
	var delays []time.Duration
	for _, s := range w.servers {
		if delay, resumed := s.resumedAfter(); resumed {
			delays = append(delays, delay.Round(time.Millisecond))
		}
	}
	if slices.Sort(delays); len(delays) > 0 {
		t.Logf("from a start to its first resume: %s in the middle, %s at most", delays[len(delays)/2], delays[len(delays)-1])
	}
}

// cutConnections does to every server what a restart of PostgreSQL does.
func (w *world) cutConnections() {
	w.ok(postgres.Exec(fmt.Sprintf(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '%s' AND application_name = 'fencepost'`,
		path.Base(must(url.Parse(w.database)).Path))))
}

func TestThreeWorkersWithOneKilledAndOnePaused(t *testing.T) {
	w := newWorld(t, postgres.NewDatabase(t))
	w.stalls = true
	began := time.Now()
	w.machine("web").start()
	var workers []*server
	var held []*job
	// Each of the first two workers has a job in its second round when it is struck.
	for range 2 {
		workers = append(workers, w.machine("worker", "FENCEPOST_WORKERS=1").start())
		held = append(held, w.labelHeld("acme", slow, true))
		w.until("a job is in its second round", held[len(held)-1].idling.Load)
	}
	third := w.machine("worker", "FENCEPOST_WORKERS=2").start()
	killed, paused := workers[0], workers[1]
	if status, _ := get(third.URL + "/jobs/" + held[0].record().Job); status != http.StatusNotFound {
		t.Errorf("a worker answers for pages with %d", status)
	}
	behave := w.misbehave(hub.Chaos{Rate: 0.01})
	for len(w.jobs) < *sharedJobs {
		if len(w.jobs)%3 == 0 {
			w.labelNext()
		} else {
			w.label(owners[w.intN(len(owners))], prompt)
		}
	}
	w.until("the third worker is at work", func() bool { return strings.Contains(third.log(), "progress") })
	killed.kill()
	paused.signal(syscall.SIGSTOP)
	struck := time.Now()
	for _, j := range held {
		j.release()
	}
	third.untilLogged("has gone silent")
	noticed := time.Since(struck)
	for _, j := range held {
		w.until("the third worker has finished "+j.String(), j.over)
	}
	paused.signal(syscall.SIGCONT)
	paused.untilLogged("others have taken its tasks")
	restarted := killed.start()
	restarted.untilLogged(`"serving"`) // before that, a database that fails ends it
	for i, j := range w.jobs[:len(w.jobs)*3/4] {
		if i%25 == 0 {
			w.cutConnections()
		}
		w.until(j.String()+" has ended", j.over)
	}
	behave()
	w.settle()

	// The paused worker has started afresh, and can do a job alone.
	third.drain()
	restarted.drain()
	w.label("acme", prompt)
	w.settle()
	w.verify()
	w.noSecretIn("a page from the web server, which has no job's files", held[0].page())
	t.Logf("%d jobs in %s; the silence was noticed after %s; %d resumes", len(w.jobs), time.Since(began).Round(time.Second), noticed.Round(time.Millisecond), w.count(`"resuming"`))
}
