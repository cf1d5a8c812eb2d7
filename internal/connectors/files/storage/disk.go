package storage

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/riffle/riffle/internal/base/wholefile"
)

// disk is the Store of the local file system.
type disk struct{}

func (disk) Stat(path string) (fs.FileInfo, error) { return os.Stat(path) }

func (disk) Open(_ context.Context, path string) (Reader, error) { return os.Open(path) }

func (disk) Glob(pattern string, staged []string) ([]string, error) {
	matches, err := filepath.Glob(pattern)
	here, _ := os.Getwd()
	for _, path := range staged {
		path, _ = filepath.Abs(path)
		if !filepath.IsAbs(pattern) {
			path, _ = filepath.Rel(here, path)
		}
		if isMatch, _ := filepath.Match(filepath.Clean(pattern), path); isMatch {
			matches = append(matches, path)
		}
	}
	return matches, err
}

func (d disk) Matches(pattern, path string) bool {
	folders, names := filepath.Split(pattern)
	folder, name := filepath.Split(path)
	if isMatch, _ := filepath.Match(names, name); !isMatch {
		return false
	}
	// The folder may not be there yet, or may be reached by a link.
	if !filepath.IsAbs(folders) {
		here, _ := os.Getwd()
		folders = filepath.Join(QuoteGlob(here), folders)
	}
	folders = filepath.Clean(folders)
	folder, _ = filepath.Abs(folder + ".")
	if isMatch, _ := filepath.Match(folders, folder); isMatch {
		return true
	}
	found, _ := filepath.Glob(folders)
	return slices.ContainsFunc(found, func(one string) bool { return d.Identity(one) == d.Identity(folder) })
}

func (disk) Identity(path string) string {
	if resolved, err := wholefile.Resolve(path); err == nil {
		path = resolved
	}
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	return path
}

func (disk) NewStage(_ context.Context, hook wholefile.Hook) Stage {
	return &diskStage{set: wholefile.NewSet(hook), reserved: map[string]fs.FileInfo{}}
}

// A diskStage writes each draft beside its file, and commits by renaming it.
type diskStage struct {
	set *wholefile.Set
	// reserved has each reserved file as it was then, or nil if there was none.
	reserved map[string]fs.FileInfo
	folders  []string // that were made for the files, innermost last
}

func (s *diskStage) Create(path string, makesFolder bool) (Draft, error) {
	if makesFolder {
		if err := s.makeFolder(filepath.Dir(path)); err != nil {
			return nil, err
		}
	}
	file, err := s.set.Create(path)
	return &diskDraft{File: file, stage: s, path: path}, err
}

func (s *diskStage) makeFolder(folder string) error {
	parent := filepath.Dir(folder)
	if _, err := os.Stat(folder); !errors.Is(err, fs.ErrNotExist) || folder == parent {
		return err
	}
	if err := s.makeFolder(parent); err != nil {
		return err
	}
	err := os.MkdirAll(folder, 0o777)
	if err == nil {
		s.folders = append(s.folders, folder)
	}
	return err
}

func (s *diskStage) Close() error {
	err := s.set.Close()
	for _, folder := range slices.Backward(s.folders) {
		_ = os.Remove(folder) // It stays if it holds anything.
	}
	return err
}

type diskDraft struct {
	*wholefile.File
	stage *diskStage
	path  string
}

func (d *diskDraft) Reserve() error {
	err := d.File.Reserve()
	d.stage.reserved[d.path], _ = os.Stat(d.path)
	return err
}

func (d *diskDraft) Prepare() error {
	if err := d.File.Prepare(); err != nil {
		return err
	}
	return d.checkUnchanged()
}

func (d *diskDraft) Commit() error {
	// Databases may have taken long to commit since Prepare.
	if err := d.checkUnchanged(); err != nil {
		return err
	}
	return d.File.Commit()
}

// checkUnchanged notices a program that takes no reservation.
func (d *diskDraft) checkUnchanged() error {
	old, isReserved := d.stage.reserved[d.path]
	now, _ := os.Stat(d.path)
	switch {
	case !isReserved, now == nil && old == nil:
		return nil
	case !os.SameFile(now, old), now.Size() != old.Size(), !now.ModTime().Equal(old.ModTime()):
		return ErrChanged
	}
	return nil
}
