// Package workdir makes the files that spills go to, in one work directory after another.
package workdir

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/riffle/riffle/internal/base/lockfile"
)

// Disk is one node's share of the work directories. In each that it needs, it
// makes a private folder.
type Disk struct {
	// Directories are used in turn, each until it is full.
	Directories []string
	// Watch, if set, is told of each file operation (create, write, read, remove)
	// before it happens. An error from it stands for the operation's own.
	Watch func(operation, path string) error

	mu      sync.Mutex
	current int // the first directory not yet found full
	folders map[int]*lockfile.Folder
	files   int
}

// Check reports a directory that does not exist, and removes from the others
// the folders of runs that died.
func (d *Disk) Check() error {
	for _, directory := range d.Directories {
		if err := lockfile.Sweep(directory); err != nil && !errors.Is(err, fs.ErrPermission) {
			return fmt.Errorf("the work directory cannot be used: %w; create it, or set workDirectory or --work-dir", err)
		}
	}
	return nil
}

// Free returns the bytes that the directories have room for, if that is known.
func (d *Disk) Free() (total int64, known bool) {
	seen := map[uint64]bool{}
	for _, directory := range d.Directories {
		device, free, err := freeSpace(directory)
		if err != nil {
			return 0, false
		}
		if !seen[device] {
			seen[device] = true
			total += free
		}
	}
	return total, true
}

// Close removes the private folders.
func (d *Disk) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	var errs []error
	for _, folder := range d.folders {
		errs = append(errs, folder.Remove())
	}
	d.folders = nil
	return errors.Join(errs...)
}

// Announce tells Watch of an operation on a file from Create.
func (d *Disk) Announce(operation, path string) error {
	if d.Watch == nil {
		return nil
	}
	return d.Watch(operation, path)
}

// Create makes a spill file in the first directory that has room, and says which.
func (d *Disk) Create() (*os.File, int, error) {
	for {
		file, directory, err := d.createInCurrent()
		if err == nil {
			return file, directory, nil
		}
		if err := d.MoveOn(directory, err); err != nil {
			return nil, 0, err
		}
	}
}

// Folder returns the private folder in the first directory, for a program that
// makes its own spill files.
func (d *Disk) Folder() (string, error) {
	d.mu.Lock()
	folder, err := d.currentFolder()
	d.mu.Unlock()
	if err != nil {
		return "", cmp.Or(d.MoveOn(0, err), err)
	}
	return folder, nil
}

func (d *Disk) currentFolder() (string, error) {
	if d.folders[d.current] == nil {
		folder, err := lockfile.NewSpillFolder(d.Directories[d.current])
		if err != nil {
			return "", err
		}
		if d.folders == nil {
			d.folders = map[int]*lockfile.Folder{}
		}
		d.folders[d.current] = folder
	}
	return d.folders[d.current].Path, nil
}

func (d *Disk) createInCurrent() (*os.File, int, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	folder, err := d.currentFolder()
	if err != nil {
		return nil, d.current, err
	}
	d.files++
	path := filepath.Join(folder, fmt.Sprintf("%d.spill", d.files))
	if err := d.Announce("create", path); err != nil {
		return nil, d.current, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	return file, d.current, err
}

// MoveOn answers a failure to write in a directory: nil when it is full and
// another is left, else the error to report.
func (d *Disk) MoveOn(directory int, cause error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	name := d.Directories[directory]
	switch {
	case errors.Is(cause, fs.ErrNotExist):
		return fmt.Errorf("the work directory %s, or this run's folder in it, has vanished: %w; "+
			"keep cleaners away from it, or set workDirectory", name, cause)
	case !isFull(cause):
		return fmt.Errorf("cannot spill to the work directory %s: %w; "+
			"set workDirectory or --work-dir to a folder that can be written", name, cause)
	case directory+1 == len(d.Directories):
		return fmt.Errorf("the work directory %s is full: %w; "+
			"free some space, list more folders in workDirectory, or raise cacheSize", name, cause)
	}
	d.current = max(d.current, directory+1)
	return nil
}
