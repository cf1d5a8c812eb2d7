package state

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/internal/sessionlog"
	"github.com/riffle/riffle/mapping"
)

// Values of format 1 may have no owner: they were saved under a name alone. The logs
// then say which files have run under that name.

// JobIn returns the job of a mapping or task, which is named after its file unless it gives a name.
func JobIn(root *mapping.Value) Job {
	job := Job{Name: nameOfFile(root.Position.File), File: root.Position.File}
	if name := root.Get("name"); name != nil {
		job.Name = cmp.Or(name.Text, job.Name)
	}
	return job
}

// nameOfFile returns the name that a file gives its job: nightly.task.json gives nightly.
func nameOfFile(path string) string {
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
		if isFile(file) {
			files[name] = append(files[name], file)
		}
	}
	return files
}

// possibleWriters returns the files that may have saved the values of the job's name. A log gives a file as it was
// typed, so where runs from several folders may share the home, those in the neighbouring folders count too.
func (f *finder) possibleWriters() []string {
	holdsHome := func(folder string) bool {
		path, _ := filepath.Rel(absolute(folder), absolute(f.home))
		return filepath.IsLocal(path)
	}
	logged := loggedFiles(f.home)[f.current.Name]
	files := slices.Clone(logged)
	for _, file := range logged {
		if filepath.IsLocal(file) && !holdsHome(".") {
			files = append(files, f.namesakesAmong(inFoldersBeside(".", file))...)
		}
	}
	if folder, name := filepath.Split(f.job.File); logged == nil && !holdsHome(folder) {
		files = f.namesakesAmong(inFoldersBeside(folder, name))
	}
	var distinct []string
	for _, file := range files {
		isListed := slices.ContainsFunc(distinct, func(other string) bool { return isSamePlace(other, file) })
		hasOwn := func(e Entry) bool { return f.isNamesakeAt(e, file) }
		if !isListed && !slices.ContainsFunc(f.entries, hasOwn) {
			distinct = append(distinct, file)
		}
	}
	return distinct
}

// namesakesAmong keeps the files that are jobs of this one's name, but for the mapping that it runs.
func (f *finder) namesakesAmong(files []string) []string {
	return slices.DeleteFunc(files, func(file string) bool {
		m, _ := mapping.Load(file)
		return m == nil || !strings.EqualFold(JobIn(cmp.Or(m.Task, m.Root)).Name, f.job.Name) || isTaskOf(f.job.File, file)
	})
}

// wroteUnowned reports whether the values of the job's name that have no owner are its own.
func (f *finder) wroteUnowned() (bool, error) {
	files := f.possibleWriters()
	isAmong := slices.ContainsFunc(files, func(file string) bool { return isSamePlace(file, f.job.File) })
	if isAmong && len(files) > 1 {
		return false, doubt{fmt.Errorf("%s may all have run as %s, and saved their values as one; "+
			"check those with riffle state, then give them to the job that they fit with riffle state move %[2]s FILE, "+
			"and give each other job its own with riffle state set FILE", suggest.List(files), f.job.Name)}
	}
	return isAmong || len(files) == 0, nil
}

// Tasks returns the entries that have a value of that name, and may be of a task of the store's mapping.
// One with no owner is left out only if the logs, or a file of its name nearby, show that it is another mapping's.
func (s *Store) Tasks(name string) ([]Entry, error) {
	entries, err := Entries(s.home)
	logged := sync.OnceValue(func() map[string][]string { return loggedFiles(s.home) })
	return where(entries, func(e Entry) bool {
		if _, isSaved := e.Value(name); !isSaved {
			return false
		}
		if e.owner != nil {
			return slices.ContainsFunc(e.owner.places(s.home), s.isRunBy)
		}
		files := logged()[e.Name()]
		if files == nil {
			files = filesNamed(e.Name(), filepath.Dir(s.job.File))
		}
		return len(files) == 0 || slices.ContainsFunc(files, s.isRunBy)
	}), err
}

// filesNamed returns the files that would give a job a name, in a folder and its neighbours.
func filesNamed(name, folder string) (files []string) {
	for _, file := range []string{name + ".json", name + ".task.json"} {
		if own := filepath.Join(folder, file); isFile(own) {
			files = append(files, own)
		}
		files = append(files, inFoldersBeside(folder, file)...)
	}
	return files
}

func (s *Store) isRunBy(file string) bool { return isTaskOf(file, s.job.File) }

func isTaskOf(file, mappingFile string) bool {
	m, _ := mapping.Load(file) // A task comes back even if its mapping is at fault.
	return m != nil && m.Task != nil && isSamePlace(m.Task.Get("mapping").Path(), mappingFile)
}
