package lockfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	spillPrefix   = "riffle-spill-"
	spillLockName = "lock"
)

// Folder is a temporary folder. If its run is killed, the next sweep of its parent removes it.
type Folder struct {
	Path string
	lock *Lock
}

// NewFolder makes a hidden, empty Folder inside parent.
func NewFolder(parent string, permissions fs.FileMode) (*Folder, error) {
	lock, err := Claim(parent, nil)
	if err != nil {
		return nil, err
	}
	f := &Folder{lock.Temporary(0), lock}
	if err := os.Mkdir(f.Path, permissions); err != nil {
		lock.Release()
		return nil, err
	}
	return f, nil
}

// NewSpillFolder makes a Folder inside parent that only its owner can open. Its lock is inside it.
func NewSpillFolder(parent string) (*Folder, error) {
	// Another run may take the new folder for a dead run's in the moment before it is locked.
	for {
		path, err := os.MkdirTemp(parent, spillPrefix)
		if err != nil {
			return nil, err
		}
		lock, err := TryLock(filepath.Join(path, spillLockName))
		if lock != nil {
			return &Folder{path, lock}, nil
		}
		_ = os.RemoveAll(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
}

// Remove deletes the folder and all in it. What it cannot, it leaves to a later sweep.
func (f *Folder) Remove() error {
	if filepath.Base(f.lock.path) != spillLockName {
		return f.lock.removeAndRelease([]string{f.Path})
	}
	if err := f.lock.removeAndRelease(f.lock.neighbours("")); err != nil {
		return err
	}
	return os.RemoveAll(f.Path)
}
