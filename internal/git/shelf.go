package git

import (
	"crypto/sha256"
	"encoding/gob"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/fencepost/fencepost/internal/disk"
	"github.com/fencepost/fencepost/internal/sandbox"
)

// Shelf lends out checkouts and stores of objects, each to one user at a time,
// in any process. What is given back is kept, so that the next job in the same
// repository has only the difference to write.
type Shelf struct {
	Repo *Repo
	// Dir is where they are kept. With none, they are made in Scratch, and removed when they are closed.
	Dir, Scratch string
	// Audience keeps apart the users who may not see each other's files. A
	// file's times show that it was written anew, and code can spell a message with those.
	Audience string
}

// KeptName matches the folders in a shelf's Dir.
var KeptName = regexp.MustCompile(`^[0-9a-f]{32}-\d+$`)

// shelfLife bounds how long an unused folder stays where no server prunes it.
const shelfLife = 7 * 24 * time.Hour

// place is a folder that one user has to itself.
type place struct {
	home  string
	kept  bool
	holds disk.Holds
}

func (s Shelf) claim(kind string) (p *place, err error) {
	p = &place{kept: s.Dir != "" && os.MkdirAll(s.Dir, 0o700) == nil && stampsEveryWrite(s.Dir)}
	if !p.kept {
		p.home, err = os.MkdirTemp(s.Scratch, kind+"-")
		return p, err
	}
	name := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", s.Repo.origin, kind, s.Audience))
	for n := 0; ; n++ {
		p.home = filepath.Join(s.Dir, fmt.Sprintf("%x-%d", name[:16], n))
		if free, err := p.holds.Claim(p.home); free || err != nil {
			return p, err
		}
	}
}

func (p *place) notesFile() string { return filepath.Join(p.home, "notes") }

// notesHeading changes with the form of the notes, and with each boot: nothing here waits for the disk.
func notesHeading() string {
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return "1 " + string(boot)
}

// takeNotes reads what the last user left, and reports whether there was any.
// If not, it empties the place. The notes go, so a user that is killed leaves none.
func (p *place) takeNotes(notes any) (found bool, err error) {
	if file, err := os.Open(p.notesFile()); err == nil {
		var heading string
		decoder := gob.NewDecoder(file)
		found = decoder.Decode(&heading) == nil && heading == notesHeading() && decoder.Decode(notes) == nil
		_ = file.Close()
	}
	if found {
		return true, os.Remove(p.notesFile())
	}
	if p.kept {
		p.sweepNeighbours()
	}
	return false, removeAllIn(p.home, func(string) bool { return true })
}

func (p *place) sweepNeighbours() {
	for _, other := range disk.Find(filepath.Dir(p.home), KeptName) {
		if info, err := os.Stat(other); err == nil && time.Since(info.ModTime()) > shelfLife {
			_, _ = disk.Remove(other)
		}
	}
}

// leaveNotes may fail: notes that are cut short do not parse.
func (p *place) leaveNotes(notes any) {
	if file, err := os.Create(p.notesFile()); err == nil {
		encoder := gob.NewEncoder(file)
		_, _, _ = encoder.Encode(notesHeading()), encoder.Encode(notes), file.Close()
	}
}

func (p *place) leave() {
	if !p.kept {
		_ = sandbox.RemoveAll(p.home)
	}
	p.holds.Release()
}

func removeAllIn(dir string, unwanted func(name string) bool) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if unwanted(entry.Name()) {
			if err := sandbox.RemoveAll(filepath.Join(dir, entry.Name())); err != nil {
				return err
			}
		}
	}
	return err
}
