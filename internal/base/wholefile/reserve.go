package wholefile

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

// ErrReserved is the error of a file whose next content another Set is making from its present one.
var ErrReserved = errors.New("another run is adding to it or rewriting it")

// reservation returns the lock file that stands for the file.
func (f *File) reservation() string {
	folder, name := filepath.Split(f.path)
	if f.IgnoresCase() {
		name = strings.ToLower(name)
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s%s%x%s", folder, claimPrefix, sum[:10], claimSuffix)
}

// Reserve keeps every other Set, in any process, from replacing the file until this one is
// closed. It is for new content that is made from the old, and comes before that is read.
func (f *File) Reserve() error {
	s, c := f.set, &claim{path: f.reservation()}
	if s.reserved[c.path] != nil {
		return nil
	}
	if os.Link(s.claims[filepath.Dir(f.path)].path, c.path) != nil {
		// It is taken, or was left by a killed run, or the disk has no links.
		c.lock = flock.New(c.path, lockPermissions)
		if held, err := c.tryLock(); !held {
			return cmp.Or(err, ErrReserved)
		}
	}
	s.reserved[c.path] = c
	return nil
}

// checkNotReserved returns ErrReserved if another Set holds the file.
func (f *File) checkNotReserved() error {
	path := f.reservation()
	if f.set.reserved[path] != nil {
		return nil
	}
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer func() { _ = lock.Close() }()
	if isFree, err := lock.TryRLock(); err == nil && !isFree {
		return ErrReserved
	}
	return nil
}

// endReservations removes each file while its lock is still held, so that it cannot be another's by then.
func (s *Set) endReservations() {
	for _, c := range s.reserved {
		c.remove()
		if c.lock != nil {
			_ = c.lock.Close()
		}
	}
	clear(s.reserved)
}
