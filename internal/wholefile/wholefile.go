// Package wholefile replaces a file all at once: the new content is written
// beside it, synced, and renamed over it. Until then the old file is untouched.
//
// A writer holds a lock on its temporary file. Sweep removes those that nobody
// holds, which killed runs left behind.
package wholefile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Hook is called before each file operation. An error from it stands for the
// operation's own.
type Hook func(operation, path string) error

// File is the new content of a path. It serves one goroutine at a time.
type File struct {
	path      string // after symbolic links
	temporary *os.File
	hook      Hook
	size      int64
	started   int64 // how much has been sent on its way to the disk
}

const (
	temporaryPrefix = ".riffle-"
	temporarySuffix = ".tmp"
	// writeBackStep is how much is written between requests to start writing back.
	writeBackStep = 8 << 20
)

// Create starts new content for a path, which may be a symbolic link. An existing
// file's permissions are kept. hook may be nil.
func Create(path string, hook Hook) (*File, error) {
	if hook == nil {
		hook = func(string, string) error { return nil }
	}
	resolved, err := Resolve(path)
	if err != nil {
		return nil, err
	}
	f := &File{path: resolved, hook: hook}
	old, err := os.Stat(resolved)
	if errors.Is(err, fs.ErrNotExist) {
		return f, f.open(0o666)
	}
	if err == nil {
		err = checkWritable(resolved)
	}
	if err == nil {
		err = f.open(0o600)
	}
	if err != nil {
		return nil, err
	}
	keepOwner(f.temporary, old)
	if err := f.temporary.Chmod(old.Mode().Perm()); err != nil {
		return nil, errors.Join(err, f.Abort())
	}
	return f, nil
}

// Resolve follows symbolic links to the file that a write would reach, which
// need not exist yet.
func Resolve(path string) (string, error) {
	const mostLinks = 40
	for range mostLinks {
		folder, name := filepath.Split(path)
		folder, err := filepath.EvalSymlinks(folder + ".")
		if err != nil {
			return "", err
		}
		path = filepath.Join(folder, name)
		target, err := os.Readlink(path)
		if err != nil {
			return path, nil // It is no link.
		}
		if path = target; !filepath.IsAbs(target) {
			path = folder + string(filepath.Separator) + target
		}
	}
	return "", fmt.Errorf("%s: too many levels of symbolic links", path)
}

// open starts again when another writer takes the new file for a dead one in the
// moment before it is locked.
func (f *File) open(permissions fs.FileMode) error {
	for {
		name := filepath.Join(filepath.Dir(f.path), temporaryPrefix+rand.Text()[:12]+temporarySuffix)
		if err := f.hook("create", name); err != nil {
			return err
		}
		file, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, permissions)
		if err != nil {
			return err
		}
		if !isHeld(file) {
			if _, gone := os.Stat(name); gone == nil {
				f.temporary = file
				return nil
			}
		}
		_ = file.Close()
	}
}

// Sweep removes from a folder the temporary files of writers that have died. It
// does what it can: a file may be another user's.
func Sweep(folder string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if name := entry.Name(); entry.Type().IsRegular() && strings.HasPrefix(name, temporaryPrefix) && strings.HasSuffix(name, temporarySuffix) {
			removeIfDead(filepath.Join(folder, name))
		}
	}
}

// Path returns the file that will be replaced.
func (f *File) Path() string { return f.path }

// Size returns how much has been written.
func (f *File) Size() int64 { return f.size }

func (f *File) Write(p []byte) (int, error) {
	if err := f.hook("write", f.temporary.Name()); err != nil {
		return 0, err
	}
	n, err := f.temporary.Write(p)
	if f.size += int64(n); f.size-f.started >= writeBackStep {
		startWriteBack(f.temporary, f.started, f.size-f.started)
		f.started = f.size
	}
	return n, err
}

// Truncate drops what was written after the first size bytes. Nothing more may be written.
func (f *File) Truncate(size int64) error { return f.temporary.Truncate(size) }

// Prepare puts the content safely on disk.
func (f *File) Prepare() error {
	if err := f.hook("sync", f.temporary.Name()); err != nil {
		return err
	}
	if _, err := os.Stat(f.temporary.Name()); err != nil {
		return err
	}
	return f.temporary.Sync()
}

// Commit puts the prepared content in place.
func (f *File) Commit() error {
	if err := f.hook("rename", f.path); err != nil {
		return err
	}
	err := publish(f.temporary, f.path)
	if err == nil {
		f.temporary = nil
	}
	return err
}

// Abort discards the content, unless it is committed.
func (f *File) Abort() error {
	if f.temporary == nil {
		return nil
	}
	_ = f.temporary.Close()
	err := os.Remove(f.temporary.Name())
	if f.temporary = nil; errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Cause strips from an error the name of the temporary file, which means nothing
// to a user.
func Cause(err error) error {
	if path, ok := errors.AsType[*fs.PathError](err); ok {
		return path.Err
	}
	if link, ok := errors.AsType[*os.LinkError](err); ok {
		return link.Err
	}
	return err
}

// SafeName escapes a text so that it is one plain file name, and no two texts
// give the same.
func SafeName(text string) string {
	var name strings.Builder
	for i, r := range text {
		if r < ' ' || r == 0x7f || strings.ContainsRune(`/\:*?"<>|%`, r) || (r == '.' || r == ' ') && (i == 0 || i == len(text)-1) {
			fmt.Fprintf(&name, "%%%02X", r)
		} else {
			name.WriteRune(r)
		}
	}
	return name.String()
}
