package sandbox

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// census reads the sandbox's own /proc, which lists the step's processes and no others.
type census struct{ proc *os.File }

// usage is what one process holds.
type usage struct {
	folder          string // in /proc
	threads         int64
	private, shared int64 // bytes of memory; pages of files on disk are left out
}

func total(usages []usage) (sum usage) {
	for _, u := range usages {
		sum.threads += u.threads
		sum.private += u.private
		sum.shared += u.shared
	}
	return sum
}

// processes leaves out the first, which is bubblewrap's.
func (c census) processes() ([]string, error) {
	names, err := c.list(".")
	return slices.DeleteFunc(names, func(name string) bool { return name == "1" || name[0] < '0' || name[0] > '9' }), err
}

// usages is quick, but counts memory that processes share once for each.
func (c census) usages(pids []string) ([]usage, error) {
	usages := make([]usage, 0, len(pids))
	for _, folder := range pids {
		status, err := c.read(folder + "/status")
		threads := field(status, "Threads")
		// When the first thread has ended, only the others show the process's memory.
		if threads > 1 && field(status, "VmSize") == 0 {
			if others, _ := c.list(folder + "/task"); len(others) > 0 {
				folder += "/task/" + others[len(others)-1]
				status, err = c.read(folder + "/status")
			}
		}
		if err != nil {
			return nil, err
		}
		usages = append(usages, usage{
			folder:  folder,
			threads: threads,
			private: kilobytes(status, "RssAnon", "VmSwap", "VmPTE"),
			shared:  kilobytes(status, "RssShmem"),
		})
	}
	return usages, nil
}

// apportion divides each shared page among its processes, so that forked workers
// are not each charged for their parent. The kernel walks all their pages for it.
func (c census) apportion(usages []usage) []usage {
	for i, u := range usages {
		if rollup, err := c.read(u.folder + "/smaps_rollup"); err == nil {
			status, _ := c.read(u.folder + "/status")
			usages[i].private = kilobytes(rollup, "Pss_Anon", "SwapPss") + kilobytes(status, "VmPTE")
			usages[i].shared = kilobytes(rollup, "Pss_Shmem")
		}
	}
	return usages
}

// unlinkedFiles returns, by device, the space of open files that have no name.
func (c census) unlinkedFiles() (map[uint64]int64, error) {
	pids, err := c.processes()
	space, seen := map[uint64]int64{}, map[fileID]bool{}
	for _, pid := range pids {
		fds, _ := c.list(pid + "/fd") // A process can bar ordinary users from this list.
		for _, fd := range fds {
			var stat unix.Stat_t
			if unix.Fstatat(int(c.proc.Fd()), pid+"/fd/"+fd, &stat, 0) == nil && stat.Nlink == 0 && !seen[idOf(stat)] {
				seen[idOf(stat)] = true
				space[stat.Dev] += spaceOf(stat)
			}
		}
	}
	return space, err
}

func (c census) list(name string) ([]string, error) {
	folder, err := openAt(c.proc, name, unix.O_DIRECTORY)
	if err != nil {
		return nil, unlessEnded(err)
	}
	defer closeAll(folder)
	names, err := folder.Readdirnames(0)
	return names, unlessEnded(err)
}

func (c census) read(name string) ([]byte, error) {
	file, err := openAt(c.proc, name, 0)
	if err != nil {
		return nil, unlessEnded(err)
	}
	defer closeAll(file)
	text, err := io.ReadAll(file)
	return text, unlessEnded(err)
}

// unlessEnded drops the errors which mean that a process has just ended.
func unlessEnded(err error) error {
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ESRCH) {
		return nil
	}
	return err
}

// field returns the number on a "Name: number" line, or zero if there is none.
func field(text []byte, name string) int64 {
	_, rest, _ := bytes.Cut(text, []byte("\n"+name+":"))
	line, _, _ := bytes.Cut(rest, []byte("\n"))
	number, _ := strconv.ParseInt(string(bytes.Trim(line, " \tkB")), 10, 64)
	return number
}

// kilobytes sums fields that are given in kB, as bytes.
func kilobytes(text []byte, names ...string) (sum int64) {
	for _, name := range names {
		sum += field(text, name) << 10
	}
	return sum
}
