package state

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/internal/sessionlog"
	"github.com/riffle/riffle/mapping"
)

// Values of format 1 may have no owner: they were saved under a name alone. The logs
// then say which files have run under that name.

// NameOfFile returns the name that a file gives its job: nightly.task.json gives nightly.
func NameOfFile(path string) string {
	return strings.TrimSuffix(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), ".task")
}

// loggedFiles returns, by name in lower case, the files that have run and are still there.
func loggedFiles(home string) map[string][]string {
	files := map[string][]string{}
	runs, _ := sessionlog.Runs(home) // Without logs, nothing is known.
	for _, run := range runs {
		name, file := sessionlog.JobOf(sessionlog.Path(home, run))
		name = strings.ToLower(name)
		if slices.ContainsFunc(files[name], func(known string) bool { return isSamePlace(known, file) }) {
			continue
		}
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
			files[name] = append(files[name], file)
		}
	}
	return files
}

// wroteUnowned reports whether the values of the job's name that have no owner are its own.
func (f *finder) wroteUnowned() (bool, error) {
	files := slices.DeleteFunc(loggedFiles(f.home)[f.current.Name], func(file string) bool {
		hasOwn := func(e Entry) bool { return e.owner != nil && f.isNamesake(e) && e.owner.isAt(f.home, file) }
		return slices.ContainsFunc(f.entries, hasOwn)
	})
	hasRun := slices.ContainsFunc(files, func(file string) bool { return isSamePlace(file, f.job.File) })
	if hasRun && len(files) > 1 {
		return false, doubt{fmt.Errorf("%s have all run as %s, and saved their values as one; check those with riffle state, "+
			"then give them to the job that they fit with riffle state move %[2]s FILE, "+
			"and give each other job its own with riffle state set FILE", suggest.List(files), f.job.Name)}
	}
	return hasRun || len(files) == 0, nil
}

// UnownedValues returns what the tasks of the store's mapping may have saved under a name, in
// values that have no owner. It leaves out only the jobs that are known to run another mapping.
func (s *Store) UnownedValues(name string) ([]string, error) {
	entries, err := Entries(s.home)
	if err != nil {
		return nil, err
	}
	var found []string
	var logged map[string][]string
	for _, e := range where(entries, func(e Entry) bool { return e.owner == nil }) {
		values, _ := e.Values() // What cannot be read stops its own job.
		value, isSaved := lookUp(values, name)
		if !isSaved {
			continue
		}
		if logged == nil {
			logged = loggedFiles(s.home)
		}
		if files := logged[e.Name()]; len(files) == 0 || slices.ContainsFunc(files, s.isRunBy) {
			found = append(found, value)
		}
	}
	return found, nil
}

// isRunBy reports whether a file is a task of the store's mapping.
func (s *Store) isRunBy(file string) bool {
	m, _ := mapping.Load(file) // A task comes back even if its mapping is at fault.
	return m != nil && m.Task != nil && isSamePlace(m.Task.Get("mapping").Path(), s.job.File)
}
