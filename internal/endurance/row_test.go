package endurance

import (
	"fmt"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fencepost/fencepost/internal/disk"
)

const (
	mirrorsLimit = 8 << 20
	// Each job of this test adds about 90 KB to a mirror, and mirrors are pruned once a minute.
	mirrorsSlack = 32 << 20
)

type sample struct{ resident, heap, descriptors, goroutines, disk float64 }

func (s *server) sample() sample {
	return sample{
		resident: s.metric("process_resident_memory_bytes"), heap: s.metric("go_memstats_next_gc_bytes"),
		descriptors: s.metric("process_open_fds"), goroutines: s.metric("go_goroutines"), disk: float64(disk.Size(s.home)),
	}
}

func TestJobsInARowLeaveNothingBehind(t *testing.T) {
	w := newWorld(t, "")
	m := w.machine("all")
	m.set("SERVER_MIRRORS", fmt.Sprint(mirrorsLimit>>20, "MiB"))
	s, began := m.start(), time.Now()
	batch := max(*jobsInARow/10, 1)
	var samples []sample
	for len(w.jobs) < *jobsInARow {
		for range batch {
			w.label("acme", prompt)
		}
		w.settle()
		w.until("nothing is left on the disk", func() bool { return len(m.leftovers()) == 0 }) // a mirror may be on its way out
		now := s.sample()
		samples = append(samples, now)
		t.Logf("%4d jobs: %3.0f MB resident, heap goal %2.0f MB, %2.0f descriptors, %3.0f goroutines, %4.1f MB on disk, database %4.1f MB",
			len(w.jobs), now.resident/1e6, now.heap/1e6, now.descriptors, now.goroutines, now.disk/1e6, float64(must(os.Stat(w.database)).Size())/1e6)
		if now.disk > mirrorsLimit+mirrorsSlack {
			t.Errorf("%.0f bytes are on the disk", now.disk)
		}
	}
	// Idle connections come and go, each with a descriptor and two goroutines.
	first, last := samples[0], samples[len(samples)-1]
	if last.descriptors > first.descriptors+10 || last.goroutines > first.goroutines+25 || last.heap > first.heap+32e6 || last.resident > 2*first.resident {
		t.Errorf("the server grew from %+v to %+v", first, last)
	}
	w.verify()
	s.drain()
	used, n := s.process.ProcessState, len(w.jobs)
	var counted, created int
	for _, r := range w.hub.Requests() {
		if strings.HasPrefix(r.Path, "/repos/") && r.Status != http.StatusNotModified {
			counted++
		}
		if r.Method == http.MethodPost && slices.Contains([]string{"comments", "reviews", "pulls"}, path.Base(r.Path)) {
			created++
		}
	}
	t.Logf("for each job: %s, and %s of CPU for the server and its children; %d requests to GitHub, of which %d count against its limit and %.1f create content",
		time.Since(began)/time.Duration(n), (used.UserTime()+used.SystemTime())/time.Duration(n), len(w.hub.Requests())/n, counted/n, float64(created)/float64(n))
}
