package wholefile

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

const (
	claimPrefix = ".riffle-"
	claimSuffix = ".lock"
)

// lockPermissions let other users see whether a lock is held.
var lockPermissions = flock.SetPermissions(0o666)

// A claim is a Set's lock file in one folder.
type claim struct {
	path string
	lock *flock.Flock // nil if the file is a link to another claim's
}

// claim starts again when another run takes the new lock for a dead one in the
// moment before it is held.
func (s *Set) claim(folder string) error {
	sweep(folder)
	for {
		c := &claim{path: filepath.Join(folder, claimPrefix+rand.Text()[:12]+claimSuffix)}
		if s.holder != nil && os.Link(s.holder.path, c.path) == nil {
			s.claims[folder] = c
			return nil
		}
		c.lock = flock.New(c.path, lockPermissions)
		held, err := c.tryLock()
		if held {
			s.claims[folder], s.holder = c, c
			return nil
		}
		if c.release(); err != nil {
			return err
		}
	}
}

// tryLock holds the lock only if its file is still the one at the claim's path.
func (c *claim) tryLock() (bool, error) {
	if held, err := c.lock.TryLock(); !held {
		return false, err
	}
	locked, err := c.lock.Stat()
	if now, gone := os.Stat(c.path); err == nil && gone == nil && os.SameFile(locked, now) {
		return true, nil
	}
	return false, c.lock.Close()
}

func (c *claim) stem() string { return strings.TrimSuffix(c.path, claimSuffix) }

func (c *claim) temporary(n int) string { return fmt.Sprintf("%s-%d.tmp", c.stem(), n) }

func (c *claim) release() {
	if c.lock != nil {
		isRemoved := os.Remove(c.path) == nil
		_ = c.lock.Close()
		if isRemoved {
			return // The path may be another's from here on.
		}
	}
	c.remove() // Windows removes no file that is open.
}

// remove leaves what it cannot remove to a later sweep.
func (c *claim) remove() { _ = os.Remove(c.path) }

// sweep does what it can: a file may be another user's.
func sweep(folder string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if name := entry.Name(); !entry.Type().IsRegular() || !strings.HasPrefix(name, claimPrefix) || !strings.HasSuffix(name, claimSuffix) {
			continue
		}
		dead := &claim{path: filepath.Join(folder, entry.Name())}
		dead.lock = flock.New(dead.path, flock.SetFlag(os.O_RDONLY))
		if held, _ := dead.tryLock(); !held {
			continue
		}
		left, _ := os.ReadDir(folder) // It may have written more before it died.
		for _, other := range left {
			if strings.HasPrefix(other.Name(), filepath.Base(dead.stem())+"-") {
				_ = os.RemoveAll(filepath.Join(folder, other.Name()))
			}
		}
		dead.release()
	}
}
