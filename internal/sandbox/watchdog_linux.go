package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// Between checks the watchdog rests ten times as long as the last one took,
// within these bounds. A step that ends sooner is never interrupted.
const (
	shortestRest = 50 * time.Millisecond
	longestRest  = 250 * time.Millisecond
)

// watchdog measures a step from the host and stops it when it passes a limit.
type watchdog struct {
	limits  Limits
	census  census
	disk    *diskMeter
	scratch []*os.File
	shared  []*os.File // /dev/shm, unless a mount replaces it

	memoryDevice uint64       // where memfd_create puts its files
	memoryFiles  atomic.Int64 // their bytes, at the last look
}

// newWatchdog must be called when the sandbox is built and the program has not started.
func newWatchdog(init int, spec Spec, began time.Time) (*watchdog, error) {
	var errs []error
	open := func(paths ...string) (files []*os.File) {
		for _, path := range paths {
			if _, replaced := covering(spec.Mounts, path); !replaced {
				file, err := os.Open(fmt.Sprintf("/proc/%d/root%s", init, path))
				files, errs = append(files, file), append(errs, err)
			}
		}
		return files
	}
	w := &watchdog{limits: spec.Limits, census: census{open("/proc")[0]}, scratch: open(scratchFolders...), shared: open(sharedMemory)}
	var deviceErr, diskErr error
	w.memoryDevice, deviceErr = memoryDevice()
	w.disk, diskErr = newDiskMeter(spec.Mounts, began)
	if err := errors.Join(append(errs, deviceErr, diskErr)...); err != nil {
		w.close()
		return nil, err
	}
	return w, nil
}

func (w *watchdog) close() {
	closeAll(w.census.proc)
	closeAll(w.scratch...)
	closeAll(w.shared...)
	w.disk.close()
}

// watch returns when all the step's processes are dead. A check that cannot be
// made stops the step, as one that fails does.
func (w *watchdog) watch(ctx context.Context, stop context.CancelCauseFunc, p *process) {
	check := func(f func() error) (rest time.Duration) {
		began := time.Now()
		if err := f(); err != nil {
			stop(err)
			p.kill() // at once: under a fork bomb, other threads may wait long for a turn
		}
		return min(max(10*time.Since(began), shortestRest), longestRest)
	}
	checkFiles := func() error { return w.checkFiles(ctx) }

	// Files can take seconds to count, which must not hold up the other checks.
	var files sync.WaitGroup
	ended := make(chan struct{})
	files.Go(func() {
		for rest := shortestRest; ; rest = check(checkFiles) {
			select {
			case <-ended:
				return
			case <-time.After(rest):
			}
		}
	})

	hurry(unix.Gettid())
	for rest := shortestRest; ctx.Err() == nil; rest = check(w.checkProcesses) {
		done, err := p.ended(rest)
		if err != nil {
			stop(err)
		}
		if done {
			break
		}
	}
	p.killAndWait()
	close(ended)
	files.Wait()
	check(checkFiles)
}

func (w *watchdog) checkProcesses() error {
	pids, err := w.census.processes()
	if err != nil {
		return err
	}
	if len(pids) > w.limits.Processes {
		return exceeded(ProcessLimit)
	}
	usages, err := w.census.usages(pids)
	if err != nil {
		return err
	}
	if total(usages).threads > int64(w.limits.Processes) {
		return exceeded(ProcessLimit)
	}
	files, err := usedSpace(w.shared...)
	if err != nil {
		return err
	}
	files += w.memoryFiles.Load()
	// Shared memory shows both in processes and as files; the larger view counts.
	over := func(u usage) bool { return u.private+max(u.shared, files) > w.limits.Memory }
	if over(total(usages)) && over(total(w.census.apportion(usages))) {
		return exceeded(MemoryLimit)
	}
	return nil
}

func (w *watchdog) checkFiles(ctx context.Context) error {
	unlinked, err := w.census.unlinkedFiles()
	if err != nil {
		return err
	}
	w.memoryFiles.Store(unlinked[w.memoryDevice])
	scratch, err := usedSpace(w.scratch...)
	if err != nil {
		return err
	}
	return w.disk.check(ctx, w.limits.Disk-scratch, unlinked)
}

func memoryDevice() (uint64, error) {
	file, err := memoryFile()
	if err != nil {
		return 0, err
	}
	defer closeAll(file)
	stat, err := statAt(file, "")
	return stat.Dev, err
}
