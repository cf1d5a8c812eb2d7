package wholefile

import (
	"cmp"
	"errors"
	"path/filepath"
	"strings"

	"github.com/riffle/riffle/internal/base/lockfile"
)

// ErrReserved is the error of a file whose next content another Set is making from its present one.
var ErrReserved = errors.New("another run is adding to it or rewriting it")

// reservation returns the lock file that stands for the file.
func (f *File) reservation() string {
	folder, name := filepath.Split(f.path)
	if f.IgnoresCase() {
		name = strings.ToLower(name)
	}
	return lockfile.Reservation(folder, name)
}

// Reserve keeps every other Set, in any process, from replacing the file until this one is
// closed. It is for new content that is made from the old, and comes before that is read.
func (f *File) Reserve() (err error) {
	path := f.reservation()
	if f.set.reserved[path] != nil {
		return nil
	}
	lock := f.set.claims[filepath.Dir(f.path)].Link(path)
	if lock == nil { // It is taken, or was left by a killed run, or the disk has no links.
		lock, err = lockfile.TryLock(path)
	}
	if lock == nil {
		return cmp.Or(err, ErrReserved)
	}
	f.set.reserved[path] = lock
	return nil
}

// checkNotReserved returns ErrReserved if another Set holds the file.
func (f *File) checkNotReserved() error {
	if path := f.reservation(); f.set.reserved[path] == nil && lockfile.IsHeld(path) {
		return ErrReserved
	}
	return nil
}
