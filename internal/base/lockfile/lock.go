// Package lockfile tells the temporary files of live runs from those of dead ones. A run holds
// a lock on a file for as long as it needs them, and the system drops that lock when the run
// is killed. The next run in the same folder removes whatever belongs to a lock that is free.
//
// Runs of different releases share folders, so these names must not change:
//
//	.riffle-ID.lock      a claim, which owns the files and folders .riffle-ID-N.tmp beside it
//	.riffle-HASH.lock    the reservation of one file, which owns nothing
//	riffle-spill-N/lock  the lock of a spill folder, which owns that folder
package lockfile

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

const (
	hiddenPrefix = ".riffle-"
	lockSuffix   = ".lock"
)

// Lock is a lock file that this process holds.
type Lock struct {
	path  string
	flock *flock.Flock // nil if the file is a link to another Lock's
}

// TryLock takes the lock at path, and makes its file if need be. It returns nil if another holds it.
func TryLock(path string) (*Lock, error) {
	return tryLock(path, flock.SetPermissions(0o666)) // Other users must see whether it is held.
}

func tryLock(path string, open flock.Option) (*Lock, error) {
	l := &Lock{path, flock.New(path, open)}
	if held, err := l.flock.TryLock(); !held {
		return nil, err
	}
	// A sweep may have removed the file between its opening and its locking.
	locked, lockedErr := l.flock.Stat()
	current, currentErr := os.Stat(path)
	if lockedErr != nil || currentErr != nil || !os.SameFile(locked, current) {
		return nil, l.flock.Close()
	}
	return l, nil
}

// Link takes the lock at path as a hard link to l, which costs no descriptor and lasts as long
// as l does. It returns nil if the path exists, or the disk cannot link the two.
func (l *Lock) Link(path string) *Lock {
	if os.Link(l.path, path) != nil {
		return nil
	}
	return &Lock{path: path}
}

// IsLink reports whether the lock came from Link.
func (l *Lock) IsLink() bool { return l.flock == nil }

// IsHeld reports whether any process is known to hold the lock at path.
func IsHeld(path string) bool {
	probe := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer func() { _ = probe.Close() }()
	isFree, err := probe.TryRLock()
	return err == nil && !isFree
}

// Release removes the file while the lock is still held, so that it cannot be another's
// by then. What it cannot remove, it leaves to a later sweep.
func (l *Lock) Release() {
	err := os.Remove(l.path)
	l.unlock()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		_ = os.Remove(l.path) // Windows removes no file that is open.
	}
}

func (l *Lock) unlock() {
	if !l.IsLink() {
		_ = l.flock.Close()
	}
}

// Claim sweeps a folder, and takes a new lock in it. That is a link to sibling, which may be
// nil, if it can be.
func Claim(folder string, sibling *Lock) (*Lock, error) {
	_ = Sweep(folder) // A folder that cannot be listed may still be written.
	// Another run may take the new file for a dead run's in the moment before it is locked.
	for {
		path := filepath.Join(folder, hiddenPrefix+rand.Text()[:12]+lockSuffix)
		if sibling != nil {
			if link := sibling.Link(path); link != nil {
				return link, nil
			}
		}
		lock, err := TryLock(path)
		if lock != nil {
			return lock, nil
		}
		_ = os.Remove(path)
		if err != nil {
			return nil, err
		}
	}
}

// Temporary returns the path of the nth file that a claim owns.
func (l *Lock) Temporary(n int) string { return fmt.Sprintf("%s%d.tmp", l.ownedPrefix(), n) }

func (l *Lock) ownedPrefix() string { return strings.TrimSuffix(l.path, lockSuffix) + "-" }

// Reservation returns the path of the lock that stands for one file in a folder.
func Reservation(folder, name string) string {
	sum := sha256.Sum256([]byte(name))
	return filepath.Join(folder, fmt.Sprintf("%s%x%s", hiddenPrefix, sum[:10], lockSuffix))
}
