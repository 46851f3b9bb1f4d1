package workdisk

import (
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/disk"
	"github.com/fencepost/fencepost/internal/git"
	"github.com/fencepost/fencepost/internal/testbed"
)

func TestTidyingRemovesOnlyWhatCanBeMadeAgain(t *testing.T) {
	home := t.TempDir()
	d, err := New(&config.Operator{Home: home, CacheDir: filepath.Join(home, "cache"), Server: config.Server{Mirrors: 5 << 19, Cache: 3 << 19}})
	if err != nil {
		t.Fatal(err)
	}
	const always, untilFull, never = 2, 1, 0
	cached := func(digit string) string { return filepath.Join(d.cache, "go", strings.Repeat(digit, 32)) }
	folders := []struct { // in the order of their last use
		path  string
		stays int
	}{
		{d.MirrorOf(1), always}, // a job holds it
		{d.MirrorOf(2), never},
		{d.MirrorOf(3), untilFull},
		{d.MirrorOf(4), never},                              // it has too many pins
		{filepath.Join(d.mirrors, "5-00000000.git"), never}, // from before the last boot
		{filepath.Join(d.cache, "go-build", "v1"), never},
		{cached("a"), never},
		{cached("b"), untilFull},
		{filepath.Join(d.cache, "scratch", "fence-ABCDEFGHIJ"), never},
		{filepath.Join(d.cache, "go", "the-operators-own"), always},
		{filepath.Join(d.mirrors, "the-operators-own.git"), always},
	}
	pins := testbed.Files{}
	for n := range mostPins + 1 {
		pins[git.PinRef(fmt.Sprint(n))] = ""
	}
	testbed.Write(t, d.MirrorOf(4), pins)
	holds := &disk.Holds{}
	defer holds.Release()
	if err := holds.Make(d.MirrorOf(1)); err != nil {
		t.Fatal(err)
	}
	for i, folder := range folders {
		testbed.Write(t, folder.path, testbed.Files{"data": strings.Repeat("x", 1<<20)})
		if err := os.Chtimes(folder.path, time.Time{}, time.Unix(int64(1e9+i), 0)); err != nil {
			t.Fatal(err)
		}
	}
	for pass, reserve := range []int64{0, math.MaxInt64} {
		d.limits.Reserve = reserve
		if err := d.Tidy(slog.New(slog.DiscardHandler)); err != nil {
			t.Fatal(err)
		}
		for _, folder := range folders {
			if _, err := os.Stat(folder.path); (err == nil) != (folder.stays > pass) {
				t.Errorf("with a reserve of %d, %s: %v", reserve, folder.path, err)
			}
		}
	}
}
