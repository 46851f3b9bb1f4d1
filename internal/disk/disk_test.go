package disk_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fencepost/fencepost/internal/disk"
	"github.com/fencepost/fencepost/internal/testbed"
)

func TestPruningGoesByUseAndSparesWhatIsHeld(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	data := strings.Repeat("x", 100<<10)
	testbed.Write(t, outside, testbed.Files{"c-old/file": data})
	testbed.Write(t, dir, testbed.Files{
		"kind/c-held/file": data, "kind/c-used/file": data, "kind/c-old/file": data, "kind/c-file": data, "kind/c-new/file": data,
		"kind/foreign/file": data, "link": testbed.Link(outside),
	})
	var holds, earlier disk.Holds
	defer holds.Release()
	err := holds.Hold(dir + "/kind/c-held")
	for age, name := range []string{"c-new", "c-file", "c-old", "c-used", "c-held"} {
		err = errors.Join(err, os.Chtimes(filepath.Join(dir, "kind", name), time.Time{}, time.Now().Add(-time.Duration(age+1)*time.Hour)))
	}
	if err := errors.Join(err, earlier.Hold(dir+"/kind/c-used")); err != nil {
		t.Fatal(err)
	}
	earlier.Release()

	find := func() []string { return disk.Find(dir, regexp.MustCompile(``), regexp.MustCompile(`^c-`)) }
	var pruner disk.Pruner
	for _, step := range []struct {
		limit int64
		left  []string
	}{{350 << 10, []string{"c-held", "c-new", "c-used"}}, {0, []string{"c-held"}}} {
		size, err := pruner.Prune(find(), step.limit)
		left := find()
		for i := range left {
			left[i] = filepath.Base(left[i])
		}
		if err != nil || !slices.Equal(left, step.left) || size/(100<<10) != int64(len(left)) {
			t.Errorf("within %d bytes: %v, in %d bytes, %v", step.limit, left, size, err)
		}
	}
	if entries, _ := os.ReadDir(dir + "/kind"); len(entries) != 2 || disk.Size(outside) < int64(len(data)) {
		t.Errorf("left %v, and %d bytes behind the link", entries, disk.Size(outside))
	}
	if err := holds.Hold(dir + "/kind/c-old"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("holding a folder that is gone: %v", err)
	}
}

func TestAHeldFolderIsNeverRemoved(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "shared")
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			for range 100 {
				var holds disk.Holds
				err := holds.Make(dir)
				if err == nil {
					err = os.WriteFile(dir+"/file", nil, 0o600)
				}
				_, gone := os.Stat(dir + "/file")
				holds.Release()
				if _, unswept := disk.Sweep([]string{dir}); errors.Join(err, gone, unswept) != nil {
					t.Error(err, gone, unswept)
					return
				}
			}
		})
	}
	group.Wait()
}

func TestWhatHasGrownIsMeasuredAgain(t *testing.T) {
	dir := t.TempDir()
	paths := []string{dir + "/mirror", dir + "/c-file"}
	testbed.Write(t, dir, testbed.Files{"mirror/objects/pack": "", "c-file": ""})
	var holds disk.Holds
	longAgo := time.Now().Add(-time.Hour)
	err := errors.Join(holds.Hold(paths[0]), os.Chtimes(paths[0], longAgo, longAgo), os.Chtimes(paths[1], longAgo, longAgo))
	pruner := disk.Pruner{Unchanging: regexp.MustCompile(`^c-`)}
	before, unpruned := pruner.Prune(paths, 1<<30)
	data := make([]byte, 100<<10)
	if err := errors.Join(err, unpruned, os.WriteFile(dir+"/mirror/objects/pack", data, 0o600), os.WriteFile(paths[1], data, 0o600)); err != nil {
		t.Fatal(err)
	}
	holds.Release()
	if after, err := pruner.Prune(paths, 1<<30); err != nil || after < before+2*int64(len(data)) {
		t.Errorf("from %d bytes to %d, %v", before, after, err)
	}
}
