// Package wholefile replaces files all at once: the new content is written beside
// each, synced, and renamed over it. Until then the old file is untouched.
//
// A Set's temporary files belong to a claim of package lockfile in each folder. Its claims
// are hard links to one, so any number of folders take one descriptor.
package wholefile

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/riffle/riffle/internal/base/lockfile"
)

// Hook is called before each file operation. An error from it stands for the
// operation's own.
type Hook func(operation, path string) error

// Set is the new content of any number of files, of which it keeps only one open.
// It serves one goroutine at a time.
type Set struct {
	hook   Hook
	claims map[string]*lockfile.Lock // by folder
	// reserved holds the locks of single files, by their paths.
	reserved map[string]*lockfile.Lock
	// holder is the latest claim with a lock of its own.
	holder *lockfile.Lock
	files  []*File
	open   *File
	handle *os.File
}

// File is the new content of one path.
type File struct {
	set       *Set
	path      string // after symbolic links
	temporary string // empty once committed
	old       fs.FileInfo
	size      int64
	started   int64 // how much has been sent on its way to the disk
}

// writeBackStep is how much is written between requests to start writing back.
const writeBackStep = 8 << 20

// NewSet returns an empty set. hook may be nil.
func NewSet(hook Hook) *Set {
	if hook == nil {
		hook = func(string, string) error { return nil }
	}
	return &Set{hook: hook, claims: map[string]*lockfile.Lock{}, reserved: map[string]*lockfile.Lock{}}
}

// Create starts new content for a path, which may be a symbolic link. An existing
// file's permissions are kept.
func (s *Set) Create(path string) (*File, error) {
	path, err := Resolve(path)
	if err != nil {
		return nil, err
	}
	f := &File{set: s, path: path}
	permissions := fs.FileMode(0o600)
	f.old, err = os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		permissions, err = 0o666, nil
	case err == nil && f.old.IsDir():
		err = syscall.EISDIR
	case err == nil && !f.old.Mode().IsRegular():
		err = errors.New("it is a pipe or a device, which cannot be replaced")
	case err == nil:
		err = checkWritable(path)
	}
	folder := filepath.Dir(path)
	if err == nil && s.claims[folder] == nil {
		err = s.claim(folder)
	}
	if err != nil {
		return nil, err
	}
	f.temporary = s.claims[folder].Temporary(len(s.files))
	s.files = append(s.files, f)
	if err := s.hook("create", f.temporary); err != nil {
		return nil, err
	}
	return f, s.use(f, os.O_CREATE|os.O_EXCL, permissions)
}

func (s *Set) claim(folder string) error {
	claim, err := lockfile.Claim(folder, s.holder)
	if err != nil {
		return err
	}
	s.claims[folder] = claim
	if !claim.IsLink() {
		s.holder = claim
	}
	return nil
}

// use makes f the open file.
func (s *Set) use(f *File, flags int, permissions fs.FileMode) (err error) {
	if s.open == f {
		return nil
	}
	if err := s.closeOpen(); err != nil {
		return err
	}
	s.handle, err = os.OpenFile(f.temporary, os.O_WRONLY|flags, permissions)
	if err == nil {
		s.open = f
	}
	return err
}

func (s *Set) closeOpen() error {
	if s.open == nil {
		return nil
	}
	s.open = nil
	return s.handle.Close()
}

// Close discards whatever is not committed, and makes the renames durable. It
// may be called more than once.
func (s *Set) Close() error {
	_ = s.closeOpen()
	var errs []error
	for _, f := range s.files {
		if f.temporary == "" {
			continue
		}
		if err := os.Remove(f.temporary); !errors.Is(err, fs.ErrNotExist) {
			errs = append(errs, err)
		}
	}
	for _, lock := range s.reserved {
		lock.Release()
	}
	for _, c := range s.claims {
		c.Release()
	}
	for folder, c := range s.claims {
		c.Release() // On Windows a link goes only once the lock is closed.
		SyncFolder(folder)
	}
	*s = *NewSet(s.hook)
	return errors.Join(errs...)
}

// SyncFolder does what it can: not every system syncs a folder, and the files are
// in place either way.
func SyncFolder(path string) {
	if folder, err := os.Open(path); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}

// Temporary returns where the content is until it is committed.
func (f *File) Temporary() string { return f.temporary }

// IgnoresCase reports whether the file's folder takes names that differ only in
// letter case for the same.
func (f *File) IgnoresCase() bool {
	folder, name := filepath.Split(f.temporary)
	_, err := os.Lstat(folder + strings.ToUpper(name))
	return err == nil
}

func (f *File) begin(operation string) error {
	if err := f.set.hook(operation, f.temporary); err != nil {
		return err
	}
	return f.set.use(f, 0, 0)
}

func (f *File) Write(p []byte) (int, error) {
	if err := f.begin("write"); err != nil {
		return 0, err
	}
	n, err := f.set.handle.WriteAt(p, f.size)
	f.size += int64(n)
	if f.size-f.started >= writeBackStep {
		startWriteBack(f.set.handle, f.started, f.size-f.started)
		f.started = f.size
	}
	return n, err
}

// Truncate drops what was written after the first size bytes.
func (f *File) Truncate(size int64) error {
	f.size = size
	return os.Truncate(f.temporary, size)
}

// Prepare puts the content safely on disk. Nothing more may be written.
func (f *File) Prepare() error {
	err := f.begin("sync")
	if err == nil && f.old != nil {
		keepOwner(f.set.handle, f.old)
		err = f.set.handle.Chmod(f.old.Mode().Perm())
	}
	if err == nil {
		err = errors.Join(f.set.handle.Sync(), f.set.closeOpen())
	}
	if err == nil {
		_, err = os.Stat(f.temporary)
	}
	if err == nil {
		err = f.checkNotReserved()
	}
	return err
}

// Commit puts the prepared content in place.
func (f *File) Commit() error {
	err := f.set.hook("rename", f.path)
	if err == nil {
		err = os.Rename(f.temporary, f.path)
	}
	if err == nil {
		f.temporary = ""
	}
	return err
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
			return path, nil
		}
		path = target
		if !filepath.IsAbs(target) {
			path = folder + string(filepath.Separator) + target
		}
	}
	return "", fmt.Errorf("%s: too many levels of symbolic links", path)
}

// Cause strips from an error the name of the file, which may be a temporary one
// that means nothing to a user.
func Cause(err error) error {
	if path, ok := errors.AsType[*fs.PathError](err); ok {
		return path.Err
	}
	if link, ok := errors.AsType[*os.LinkError](err); ok {
		return link.Err
	}
	return err
}
