// Package workdisk keeps a worker's mirrors and caches within the operator's limits, and says whether there is room for a job.
package workdisk

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"github.com/fencepost/fencepost/internal/config"
	"github.com/fencepost/fencepost/internal/disk"
	"github.com/fencepost/fencepost/internal/fault"
	"github.com/fencepost/fencepost/internal/git"
)

// mostPins is how many commits a mirror gathers before it is made afresh. Each slows every transfer a little.
const mostPins = 2000

// Only names that Fencepost gives are ever removed, whatever else an operator keeps in the same folders.
var (
	anyName    = regexp.MustCompile(``)
	rootName   = regexp.MustCompile(`^rootfs-[0-9a-f]{32}$`)
	cachedName = regexp.MustCompile(`^[0-9a-f]{32}(\.json)?$`)
	// These caches go by a version in the place of a digest. Go's grows with each job.
	versionedKind = regexp.MustCompile(`^(go-build|java-maven)$`)
	versionName   = regexp.MustCompile(`^v?\d`)
	mirrorName    = regexp.MustCompile(`^\d+-[0-9a-f]{8}\.git$`)
	scratchName   = regexp.MustCompile(`^(fence-|` + disk.Partial + `)[A-Z2-7]{10}$`)
)

// Disk is a worker's disk. Nothing on it is the only copy of anything.
type Disk struct {
	limits         config.Server
	mirrors, cache string
	// boot ends each mirror's name. Git does not wait for the disk, so a mirror is not trusted after a power cut.
	boot string

	tidying                    sync.Mutex
	mirrorsPruner, cachePruner disk.Pruner
	mirrorsSize, cacheSize     atomic.Int64
}

// New makes the folders.
func New(cfg *config.Operator) (*Disk, error) {
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil {
		return nil, err
	}
	d := &Disk{
		limits: cfg.Server, mirrors: filepath.Join(cfg.Home, "mirrors"), cache: cfg.CacheDir,
		boot: fmt.Sprintf("-%.8s.git", boot), cachePruner: disk.Pruner{Unchanging: cachedName},
	}
	if err := errors.Join(os.MkdirAll(d.mirrors, 0o700), os.MkdirAll(d.cache, 0o700)); err != nil {
		return nil, fault.New("Fencepost cannot make its folders: %v.", err).Then("Check `home` and `cache_dir`.")
	}
	return d, nil
}

// MirrorOf returns the folder of a repository's mirror.
func (d *Disk) MirrorOf(repository int64) string {
	return filepath.Join(d.mirrors, fmt.Sprint(repository, d.boot))
}

// Free returns the least free space of the places that a job writes to, and which that is.
func (d *Disk) Free() (least int64, where string) {
	least = math.MaxInt64
	for _, dir := range []string{d.mirrors, d.cache, os.TempDir()} {
		if free, err := disk.Free(dir); err == nil && free < least {
			least, where = free, dir
		}
	}
	return least, where
}

// Sizes returns what the mirrors and the cache held when they were last tidied.
func (d *Disk) Sizes() (mirrors, cache int64) { return d.mirrorsSize.Load(), d.cacheSize.Load() }

// ToStart returns an error if there is too little room to start a job.
func (d *Disk) ToStart() error { return d.needs(d.limits.Reserve) }

// ToGoOn returns an error if there is so little room that a test might fail for want of it.
func (d *Disk) ToGoOn() error { return d.needs(d.limits.Reserve / 4) }

func (d *Disk) needs(bytes int64) error {
	if free, where := d.Free(); free < bytes {
		return fmt.Errorf("the disk is full: %s has %s free, and jobs wait until it has %s (server.reserve)",
			where, humanize.IBytes(uint64(free)), humanize.IBytes(uint64(d.limits.Reserve)))
	}
	return nil
}

// Tidy removes what dead processes left, and prunes to the limits. On a full disk it removes all that is not in use.
func (d *Disk) Tidy(log *slog.Logger) error {
	d.tidying.Lock()
	defer d.tidying.Unlock()
	var cached []string
	leftovers := disk.Find(d.mirrors, scratchName)
	for _, cache := range append(disk.Find(d.cache, rootName), d.cache) {
		leftovers = append(leftovers, disk.Find(cache, anyName, scratchName)...)
		cached = slices.Concat(cached, disk.Find(cache, anyName, cachedName), disk.Find(cache, anyName, git.KeptName), disk.Find(cache, versionedKind, versionName))
	}
	mirrors := disk.Find(d.mirrors, mirrorName)
	for _, mirror := range mirrors {
		if !strings.HasSuffix(mirror, d.boot) || len(disk.Find(filepath.Join(mirror, git.PinRef("")), anyName)) > mostPins {
			leftovers = append(leftovers, mirror)
		}
	}
	removed, unswept := disk.Sweep(leftovers)
	if removed > 0 {
		log.Info("swept leftovers", "folders", removed)
	}
	return errors.Join(unswept,
		d.prune(&d.cachePruner, cached, d.limits.Cache, &d.cacheSize),
		d.prune(&d.mirrorsPruner, mirrors, d.limits.Mirrors, &d.mirrorsSize))
}

func (d *Disk) prune(pruner *disk.Pruner, paths []string, limit int64, size *atomic.Int64) error {
	if d.ToStart() != nil {
		limit = 0
	} else if limit == 0 {
		return nil
	}
	left, err := pruner.Prune(paths, limit)
	size.Store(left)
	return err
}
