package sandbox

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// deepestFolder bounds the files that a walk holds open.
const deepestFolder = 256

// diskMeter counts what a step adds to its writable mounts.
//
// A step cannot add more than the mounts' file systems grow, and asking for that
// is one system call. Only when they have grown by enough to pass the limit are
// the mounts walked, to tell this step's files from everyone else's. So the size
// of a checkout costs nothing.
type diskMeter struct {
	began     time.Time
	roots     []*os.File
	unmetered map[fileID]bool
	devices   map[uint64]*os.File

	used    int64 // on the devices, at the last check
	atMost  int64 // the last walk's count, plus every rise in used since
	netRise int64 // of used, from its lowest during the step
}

// newDiskMeter returns a meter to close even when it fails.
func newDiskMeter(mounts []Mount, began time.Time) (*diskMeter, error) {
	d := &diskMeter{began: began, unmetered: map[fileID]bool{}, devices: map[uint64]*os.File{}}
	for _, m := range mounts {
		if !m.Writable {
			continue
		}
		root, err := os.OpenFile(m.Source, unix.O_PATH, 0)
		if err != nil {
			return d, err
		}
		d.roots = append(d.roots, root)
		stat, err := statAt(root, "")
		if err != nil {
			return d, err
		}
		if m.Unmetered {
			d.unmetered[idOf(stat)] = true
		} else {
			d.devices[stat.Dev] = root
		}
	}
	var err error
	d.used, err = usedSpace(slices.Collect(maps.Values(d.devices))...)
	return d, err
}

func (d *diskMeter) close() { closeAll(d.roots...) }

// check fails when the step has added more than allowed. unlinked is the space,
// by device, of the files that it holds open and no walk can find.
func (d *diskMeter) check(ctx context.Context, allowed int64, unlinked map[uint64]int64) error {
	used, err := usedSpace(slices.Collect(maps.Values(d.devices))...)
	if err != nil {
		return err
	}
	rise := used - d.used
	d.used, d.atMost, d.netRise = used, d.atMost+max(0, rise), max(0, d.netRise+rise)
	if d.atMost <= allowed {
		return nil
	}

	w := walk{since: d.began, enough: allowed, seen: maps.Clone(d.unmetered)}
	for device := range d.devices {
		w.space += unlinked[device]
	}
	for _, root := range d.roots {
		w.visit(ctx, root, "", 0)
	}
	d.atMost = w.space
	if w.blind {
		// Opening the way would change what the step's own tests see. A step that
		// hides a folder answers for all the growth instead.
		d.atMost = max(w.space, d.netRise)
	}
	if d.atMost > allowed {
		return exceeded(DiskLimit)
	}
	return nil
}

// walk sums the space of files that were made or changed since a time. It goes by
// ctime, which a step cannot set back.
type walk struct {
	since  time.Time
	enough int64
	seen   map[fileID]bool

	space int64
	blind bool // some part could not be read
}

// visit counts the name in the folder parent, or parent itself for an empty name.
func (w *walk) visit(ctx context.Context, parent *os.File, name string, depth int) {
	stat, err := statAt(parent, name)
	if w.failed(err) || w.seen[idOf(stat)] {
		return
	}
	isFolder := stat.Mode&unix.S_IFMT == unix.S_IFDIR
	changed := !time.Unix(stat.Ctim.Unix()).Before(w.since)
	if changed {
		w.space += spaceOf(stat)
	}
	if changed || isFolder {
		w.seen[idOf(stat)] = true // Hard links and nested mounts count once.
	}
	if !isFolder {
		return
	}
	if depth == deepestFolder {
		w.blind = true
		return
	}
	folder, err := openAt(parent, cmp.Or(name, "."), unix.O_DIRECTORY)
	if w.failed(err) {
		return
	}
	defer closeAll(folder)
	for w.space <= w.enough && ctx.Err() == nil {
		names, err := folder.Readdirnames(1024)
		if errors.Is(err, io.EOF) || w.failed(err) {
			return
		}
		for _, name := range names {
			w.visit(ctx, folder, name, depth+1)
		}
	}
}

// failed reports whether there is an error. One that says more than that the step
// has just removed or replaced a file makes the walk blind.
func (w *walk) failed(err error) bool {
	if err != nil && !errors.Is(err, unix.ENOENT) && !errors.Is(err, unix.ENOTDIR) {
		w.blind = true
	}
	return err != nil
}
