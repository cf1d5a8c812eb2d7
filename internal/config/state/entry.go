package state

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/riffle/riffle/internal/base/private"
	"github.com/riffle/riffle/internal/base/wholefile"
)

const (
	format       = 1
	folderName   = "state"
	valuesSuffix = ".json"
	ownerSuffix  = ".owner"
	lockSuffix   = ".lock"
)

// Entry is the files of one job under state/: its values, its owner and its lock.
type Entry struct {
	home string
	// stem begins the files' names.
	stem string
	// owner is nil while no run has recorded one.
	owner *owner
}

// stored is the content of a file of values, which are written as mappings write them.
type stored struct {
	Version int               `json:"version"`
	Name    string            `json:"name"`
	Values  map[string]string `json:"values"`
}

func folder(home string) string { return filepath.Join(home, folderName) }

func stemOf(name string) string { return wholefile.SafeName(strings.ToLower(name)) }

func readEntry(home, stem string) Entry {
	e := Entry{home: home, stem: stem}
	var recorded owner
	if data, err := os.ReadFile(e.path(ownerSuffix)); err == nil && json.Unmarshal(data, &recorded) == nil {
		e.owner = &recorded
	}
	return e
}

// allEntries includes those that have an owner and no values yet.
func allEntries(home string) ([]Entry, error) {
	files, err := os.ReadDir(folder(home))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the saved state cannot be read: %w; set RIFFLE_HOME to a folder of this user", err)
	}
	var stems []string
	for _, file := range files {
		if suffix := filepath.Ext(file.Name()); suffix == valuesSuffix || suffix == ownerSuffix {
			stems = append(stems, strings.TrimSuffix(file.Name(), suffix))
		}
	}
	slices.Sort(stems)
	var entries []Entry
	for _, stem := range slices.Compact(stems) {
		entries = append(entries, readEntry(home, stem))
	}
	return entries, nil
}

// Entries lists the jobs that have saved values.
func Entries(home string) ([]Entry, error) {
	entries, err := allEntries(home)
	return slices.DeleteFunc(entries, func(e Entry) bool { return !e.hasValues() }), err
}

// Name returns the job's name, in lower case.
func (e Entry) Name() string {
	if e.owner != nil {
		return e.owner.Name
	}
	name, _ := url.PathUnescape(e.stem)
	return cmp.Or(name, e.stem)
}

// File returns where the job was when it last ran, or "" if that is not recorded.
func (e Entry) File() string {
	if e.owner == nil {
		return ""
	}
	return e.owner.File
}

// IsCalled reports whether a text is the job's name, or the path that its file had.
func (e Entry) IsCalled(text string) bool {
	return strings.EqualFold(e.Name(), text) || e.owner != nil && e.owner.isAt(e.home, text)
}

func (e Entry) path(suffix string) string { return filepath.Join(folder(e.home), e.stem+suffix) }

func (e Entry) hasValues() bool {
	_, err := os.Lstat(e.path(valuesSuffix))
	return err == nil
}

// Values reads the job's values.
func (e Entry) Values() (map[string]string, error) {
	path := e.path(valuesSuffix)
	data, err := os.ReadFile(path)
	var found stored
	if err == nil {
		err = json.Unmarshal(data, &found)
	}
	if err == nil && found.Version <= format && found.Values == nil {
		err = errors.New(`it has no "values"`)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return map[string]string{}, nil
	case err != nil:
		return nil, fmt.Errorf("the saved state in %s cannot be read: %w; "+
			"mend the file, or start afresh with riffle state reset", path, err)
	case found.Version > format:
		return nil, fmt.Errorf("the saved state in %s has version %d, and this Riffle reads up to %d; "+
			"use a newer Riffle", path, found.Version, format)
	}
	return found.Values, nil
}

// Value returns one value, and whether it is saved. An entry that cannot be read has none, and stops only its own job.
func (e Entry) Value(name string) (value string, isSaved bool) {
	values, _ := e.Values()
	return lookUp(values, name)
}

// newLock returns a lock on a file that is as private as its folder.
func newLock(path string) (*flock.Flock, error) {
	file, err := private.Create(path, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	return flock.New(path), file.Close()
}

// lock fails at once if another run holds the entry.
func (e Entry) lock() (*flock.Flock, error) {
	lock, err := newLock(e.path(lockSuffix))
	held := false
	if err == nil {
		held, err = lock.TryLock()
	}
	switch {
	case err != nil:
		return nil, cannotLock(e.Name(), err)
	case !held:
		return nil, fmt.Errorf("the saved state of %s is in use by another run; wait until that has finished", e.Name())
	}
	return lock, nil
}

// lockFolder waits until no other process is deciding which entry is whose.
func lockFolder(home string) (*flock.Flock, error) {
	path, err := private.MakeFolder(home, folderName)
	if err != nil {
		return nil, err
	}
	lock, err := newLock(filepath.Join(path, ".owners"))
	if err != nil {
		return nil, err
	}
	return lock, lock.Lock()
}

func cannotLock(job string, err error) error {
	return fmt.Errorf("the saved state of %s cannot be locked: %w; set RIFFLE_HOME to a folder that can be written", job, err)
}

// setOwner records whose the entry is. The folder and the entry must be locked.
func (e *Entry) setOwner(o owner) error {
	if e.owner != nil && e.owner.hasLink() && !o.hasLink() && isSamePlace(e.owner.File, o.File) {
		o.File, o.FromHome = e.owner.File, e.owner.FromHome // The link may lead to the next release.
	}
	if e.owner != nil && *e.owner == o {
		return nil
	}
	e.owner = &o
	return replaceFile(e.path(ownerSuffix), o)
}

// prepareFile writes JSON beside a path, for Commit to put in place.
func prepareFile[T stored | owner](files *wholefile.Set, path string, content T) (*wholefile.File, error) {
	data, err := json.MarshalIndent(content, "", "  ")
	if err != nil {
		return nil, err
	}
	file, err := files.Create(path)
	if err != nil {
		return nil, err
	}
	if _, err := file.Write(append(data, '\n')); err != nil {
		return nil, err
	}
	if err := file.Prepare(); err != nil {
		return nil, err
	}
	private.Protect(file.Temporary())
	return file, nil
}

func replaceFile[T stored | owner](path string, content T) error {
	files := wholefile.NewSet(nil)
	file, err := prepareFile(files, path, content)
	if err == nil {
		err = file.Commit()
	}
	return cannotSave(path, errors.Join(err, files.Close()))
}

func cannotSave(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot save the state in %s: %w", path, wholefile.Cause(err))
}
