package lockfile

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gofrs/flock"
)

// These match only the names that this package gives.
var (
	lockName        = regexp.MustCompile(`^\.riffle-([A-Z2-7]{12}|[0-9a-f]{20})\.lock$`)
	spillFolderName = regexp.MustCompile(`^` + spillPrefix + `\d+$`)
)

// Sweep removes from a folder what killed runs left there. It does what it can, since
// files may be another user's, and fails only if the folder cannot be listed.
func Sweep(folder string) error {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		switch {
		case entry.Type().IsRegular() && lockName.MatchString(entry.Name()):
			if lock := takeOver(path); lock != nil {
				_ = lock.removeAndRelease(lock.neighbours(filepath.Base(lock.ownedPrefix())))
			}
		case entry.IsDir() && spillFolderName.MatchString(entry.Name()):
			if lock := takeOver(filepath.Join(path, spillLockName)); lock != nil {
				_ = (&Folder{path, lock}).Remove()
			}
		}
	}
	return err
}

// takeOver returns the lock of a dead run, or nil if the file is held or missing.
func takeOver(path string) *Lock {
	lock, _ := tryLock(path, flock.SetFlag(os.O_RDONLY))
	return lock
}

// neighbours lists the other paths in the lock's folder whose names begin with prefix.
func (l *Lock) neighbours(prefix string) (paths []string) {
	folder, own := filepath.Split(l.path)
	entries, _ := os.ReadDir(filepath.Clean(folder))
	for _, entry := range entries {
		if name := entry.Name(); name != own && strings.HasPrefix(name, prefix) {
			paths = append(paths, folder+name)
		}
	}
	return paths
}

// removeAndRelease removes the lock's file last, and only if all the paths went, so that
// a later sweep finds whatever is left.
func (l *Lock) removeAndRelease(paths []string) (err error) {
	for _, path := range paths {
		err = errors.Join(err, os.RemoveAll(path))
	}
	if err != nil {
		l.unlock()
		return err
	}
	l.Release()
	return nil
}
