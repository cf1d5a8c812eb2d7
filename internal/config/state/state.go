// Package state keeps the values that one run of a job saves for the next.
//
// Each job has an Entry under state/ in Riffle's home. A job is known by its name and its
// file, so two files of one name never share values, and one that is moved keeps its own.
// A run holds the entry's lock from its first use of the values until it ends.
package state

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"strings"
	"sync"

	"github.com/gofrs/flock"

	"github.com/riffle/riffle/internal/base/wholefile"
)

// Store is one job's values. Names of jobs and values ignore letter case. It
// serves one goroutine at a time, except that SaveNow may be called by several.
type Store struct {
	home     string
	job      Job
	readOnly bool

	// entry is nil until it is found, and values until they are read.
	entry  *Entry
	lock   *flock.Flock
	values map[string]string
	notice string

	saving  sync.Mutex
	files   *wholefile.Set
	pending *wholefile.File
}

// Open names a job's values, and touches no file until they are used. A store
// that is read only takes no lock, and saves nothing.
func Open(home string, job Job, readOnly bool) *Store {
	return &Store{home: home, job: job, readOnly: readOnly, files: wholefile.NewSet(nil)}
}

// Open returns the store of just this entry.
func (e Entry) Open(readOnly bool) *Store {
	s := Open(e.home, Job{Name: e.Name()}, readOnly)
	s.entry = &e
	return s
}

// Sibling opens another job's values in the same way.
func (s *Store) Sibling(job Job) *Store { return Open(s.home, job, s.readOnly) }

// Notice returns what the user should be told about whose values these are, or "".
func (s *Store) Notice() string { return s.notice }

// acquire finds the job's entry and, unless the store is read only, locks it and records
// its owner. With afresh, a doubt about whose some values are leaves them alone.
func (s *Store) acquire(afresh bool) error {
	if s.lock != nil || s.readOnly && s.entry != nil {
		return nil
	}
	if !s.readOnly {
		folderLock, err := lockFolder(s.home)
		if err != nil {
			return cannotLock(s.job.Name, err)
		}
		defer func() { _ = folderLock.Close() }()
	}
	f := &finder{home: s.home, job: s.job, current: describe(s.home, s.job)}
	entry, err := s.find(f, afresh)
	if err == nil && !s.readOnly {
		s.lock, err = entry.lock()
	}
	if err != nil {
		return err
	}
	s.entry, s.notice = &entry, f.notice(entry)
	if s.readOnly || s.job.File == "" {
		return nil
	}
	return s.entry.setOwner(f.current)
}

func (s *Store) find(f *finder, afresh bool) (Entry, error) {
	if s.entry != nil {
		return *s.entry, nil
	}
	entry, err := f.find()
	if _, isInDoubt := errors.AsType[doubt](err); isInDoubt && afresh {
		return f.unused(), nil
	}
	return entry, err
}

func (s *Store) load() error {
	if s.values != nil {
		return nil
	}
	err := s.acquire(false)
	if err == nil {
		s.values, err = s.entry.Values()
	}
	return err
}

// Values returns a copy of all the values.
func (s *Store) Values() (map[string]string, error) {
	err := s.load()
	return maps.Clone(s.values), err
}

// Get returns one value, and whether there is one.
func (s *Store) Get(name string) (value string, isSaved bool, err error) {
	err = s.load()
	value, isSaved = lookUp(s.values, name)
	return value, isSaved, err
}

func lookUp(values map[string]string, name string) (value string, isSaved bool) {
	for stored, value := range values {
		if strings.EqualFold(stored, name) {
			return value, true
		}
	}
	return "", false
}

func remove(values map[string]string, name string) {
	maps.DeleteFunc(values, func(stored, _ string) bool { return strings.EqualFold(stored, name) })
}

// Set changes a value, for Prepare to write.
func (s *Store) Set(name, value string) error {
	err := s.Delete(name)
	if err == nil {
		s.values[name] = value
	}
	return err
}

// Delete removes a value, for Prepare to write.
func (s *Store) Delete(name string) error {
	err := s.load()
	remove(s.values, name)
	return err
}

// Reset removes all the values at once, even from a file that cannot be read.
func (s *Store) Reset() error {
	if err := s.acquire(true); err != nil {
		return err
	}
	s.values = nil
	if err := os.Remove(s.entry.path(valuesSuffix)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Prepare writes the values beside their file.
func (s *Store) Prepare() error {
	err := s.load()
	if err != nil {
		return err
	}
	s.pending, err = prepareFile(s.files, s.entry.path(valuesSuffix), stored{format, s.job.Name, s.values})
	return s.explain(err)
}

// Commit puts the prepared values in place.
func (s *Store) Commit() error { return s.explain(errors.Join(s.pending.Commit(), s.files.Close())) }

// Abort discards the prepared values.
func (s *Store) Abort() error { return s.explain(s.files.Close()) }

// Save is Prepare, then Commit.
func (s *Store) Save() error {
	err := s.Prepare()
	if err == nil {
		err = s.Commit()
	}
	return errors.Join(err, s.Abort())
}

// SaveNow puts one value on disk at once, and none of the changes that wait for Commit.
func (s *Store) SaveNow(name, value string) error {
	s.saving.Lock()
	defer s.saving.Unlock()
	if err := s.Set(name, value); err != nil || s.readOnly {
		return err
	}
	onDisk, err := s.entry.Values()
	if err != nil {
		return err
	}
	remove(onDisk, name)
	onDisk[name] = value
	return replaceFile(s.entry.path(valuesSuffix), stored{format, s.job.Name, onDisk})
}

func (s *Store) explain(err error) error {
	if err == nil {
		return nil
	}
	return cannotSave(s.entry.path(valuesSuffix), err)
}

// Close gives up the lock.
func (s *Store) Close() error {
	if s.lock == nil {
		return nil
	}
	return s.lock.Close()
}
