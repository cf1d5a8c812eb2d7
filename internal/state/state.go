// Package state keeps the values that one run of a job saves for the next.
//
// Each job has a JSON file under state/ in Riffle's home, and a lock file beside
// it that a run holds from its first use of the values until it ends.
package state

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"

	"github.com/riffle/riffle/internal/wholefile"
)

const (
	format = 1
	suffix = ".json"
)

// stored is the file's content. Values are written as mappings write them.
type stored struct {
	Version int               `json:"version"`
	Name    string            `json:"name"`
	Values  map[string]string `json:"values"`
}

// Store is one job's values. Names of jobs and values ignore letter case. It
// serves one goroutine at a time, except that SaveNow may be called by several.
type Store struct {
	home     string
	saving   sync.Mutex
	path     string
	readOnly bool
	lock     *flock.Flock
	content  stored
	loaded   bool
	files    *wholefile.Set
	pending  *wholefile.File
}

func folder(home string) string { return filepath.Join(home, "state") }

// Open names a job's values, and touches no file until they are used. A store
// that is read only takes no lock.
func Open(home, job string, readOnly bool) *Store {
	path := filepath.Join(folder(home), wholefile.SafeName(strings.ToLower(job))+suffix)
	return &Store{home: home, path: path, readOnly: readOnly, files: wholefile.NewSet(nil), content: stored{format, job, map[string]string{}}}
}

// Sibling opens another job's values in the same way.
func (s *Store) Sibling(job string) *Store { return Open(s.home, job, s.readOnly) }

// Jobs lists the jobs that have saved values.
func Jobs(home string) ([]string, error) {
	entries, err := os.ReadDir(folder(home))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var jobs []string
	for _, entry := range entries {
		if escaped, isState := strings.CutSuffix(entry.Name(), suffix); isState {
			if job, malformed := url.PathUnescape(escaped); malformed == nil {
				jobs = append(jobs, job)
			}
		}
	}
	return jobs, err
}

func (s *Store) load() error {
	if s.loaded {
		return nil
	}
	if err := s.takeLock(); err != nil {
		return err
	}
	data, err := os.ReadFile(s.path)
	var found stored
	if err == nil {
		err = json.Unmarshal(data, &found)
	}
	if err == nil && found.Version <= format && found.Values == nil {
		err = errors.New(`it has no "values"`)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return fmt.Errorf("the saved state in %s cannot be read: %w; mend the file, or start afresh with riffle state reset", s.path, err)
	case found.Version > format:
		return fmt.Errorf("the saved state in %s has version %d, and this Riffle reads up to %d; use a newer Riffle", s.path, found.Version, format)
	default:
		s.content.Values = found.Values
	}
	s.loaded = true
	return nil
}

func (s *Store) takeLock() error {
	if s.readOnly || s.lock != nil {
		return nil
	}
	lock := flock.New(strings.TrimSuffix(s.path, suffix)+".lock", flock.SetPermissions(0o666))
	err := os.MkdirAll(filepath.Dir(s.path), 0o777)
	held := false
	if err == nil {
		held, err = lock.TryLock()
	}
	switch {
	case err != nil:
		return fmt.Errorf("the saved state of %s cannot be locked: %w; set RIFFLE_HOME to a folder that can be written", s.content.Name, err)
	case !held:
		return fmt.Errorf("the saved state of %s is in use by another run; wait until that has finished", s.content.Name)
	}
	s.lock = lock
	return nil
}

// Values returns a copy of all the values.
func (s *Store) Values() (map[string]string, error) {
	err := s.load()
	return maps.Clone(s.content.Values), err
}

// Get returns one value, and whether there is one.
func (s *Store) Get(name string) (value string, saved bool, err error) {
	if err := s.load(); err != nil {
		return "", false, err
	}
	for stored, value := range s.content.Values {
		if strings.EqualFold(stored, name) {
			return value, true, nil
		}
	}
	return "", false, nil
}

// Set changes a value, for Prepare to write.
func (s *Store) Set(name, value string) error {
	err := s.Delete(name)
	if err == nil {
		s.content.Values[name] = value
	}
	return err
}

// Delete removes a value, for Prepare to write.
func (s *Store) Delete(name string) error {
	err := s.load()
	maps.DeleteFunc(s.content.Values, func(stored, _ string) bool { return strings.EqualFold(stored, name) })
	return err
}

// Reset removes all the values at once, even from a file that cannot be read.
func (s *Store) Reset() error {
	if err := s.takeLock(); err != nil {
		return err
	}
	return os.Remove(s.path)
}

// Prepare writes the values beside their file.
func (s *Store) Prepare() error {
	data, err := json.MarshalIndent(s.content, "", "  ")
	if err == nil {
		s.pending, err = s.files.Create(s.path)
	}
	if err == nil {
		_, err = s.pending.Write(append(data, '\n'))
	}
	if err == nil {
		err = s.pending.Prepare()
	}
	return s.explain(err)
}

// Commit puts the prepared values in place.
func (s *Store) Commit() error { return s.explain(errors.Join(s.pending.Commit(), s.files.Close())) }

// MayRefuse reports false: a prepared file needs only a rename.
func (*Store) MayRefuse() bool { return false }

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
	if err := s.Set(name, value); err != nil {
		return err
	}
	onDisk := Open(s.home, s.content.Name, true)
	if err := onDisk.Set(name, value); err != nil {
		return err
	}
	return onDisk.Save()
}

func (s *Store) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot save the state in %s: %w", s.path, wholefile.Cause(err))
}

// Close gives up the lock.
func (s *Store) Close() error {
	if s.lock == nil {
		return nil
	}
	return s.lock.Close()
}
