package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/base/host"
	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/internal/config/state"
	"github.com/riffle/riffle/internal/jobfile"
	"github.com/riffle/riffle/internal/plan/resolve"
	"github.com/riffle/riffle/mapping"
)

// A savedJob is the saved values that a command's argument stands for.
type savedJob struct {
	name string
	// mapping is nil unless the job was given as its file.
	mapping *mapping.Mapping
	// own holds the job's variables, and sequences those of its mapping. They differ only for a task's file.
	own, sequences *state.Store
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

func loadJobFile(path string) (*mapping.Mapping, error) {
	loaded := jobfile.Load(context.Background(), []string{path}, jobfile.Selection{All: true}, importers)
	if loaded[0].Err != nil {
		return nil, &exit{exitInvalid, loaded[0].Err}
	}
	if len(loaded) > 1 {
		return nil, fmt.Errorf("%s holds %d sessions or mappings; give the name of one", path, len(loaded))
	}
	return loaded[0].Mapping, nil
}

// openSavedJob takes a job's file, its name, or the path that its file had.
func openSavedJob(job string, readOnly bool) (*savedJob, error) {
	if !isFile(job) {
		entry, err := findEntry(job)
		if err != nil {
			return nil, err
		}
		store := entry.Open(readOnly)
		return &savedJob{name: entry.Name(), own: store, sequences: store}, nil
	}
	m, err := loadJobFile(job)
	if err != nil {
		return nil, err
	}
	j := &savedJob{name: resolve.JobOf(m).Name, mapping: m}
	j.own, j.sequences = resolve.OpenState(m, host.Home(), readOnly)
	return j, nil
}

// An unknownJob is the error of a name that has no saved values.
type unknownJob struct{ error }

func findEntry(job string) (state.Entry, error) {
	entries, err := state.Entries(host.Home())
	if err != nil {
		return state.Entry{}, failed(err)
	}
	var names, files []string
	var found []state.Entry
	for _, entry := range entries {
		names = append(names, entry.Name())
		if !entry.IsCalled(job) {
			continue
		}
		if entry.File() == "" {
			return entry, nil // Nothing but the name leads to it.
		}
		found, files = append(found, entry), append(files, entry.File())
	}
	switch len(found) {
	case 0:
		advice := suggest.Advice(job, slices.Compact(names), "jobs with saved values")
		return state.Entry{}, unknownJob{fmt.Errorf("%q is no file, and no job of that name has saved values; %s", job, advice)}
	case 1:
		return found[0], nil
	}
	return state.Entry{}, fmt.Errorf("%d jobs are called %s; give the file of one: %s", len(found), job, suggest.List(files))
}

// newSavedJob returns the values of a name that has none yet.
func newSavedJob(name string) *savedJob {
	store := state.Open(host.Home(), state.Job{Name: name}, false)
	return &savedJob{name: name, own: store, sequences: store}
}

// sharedSequences names the sequences that a task shares with the other tasks of its mapping.
func (j *savedJob) sharedSequences() []string {
	if j.sequences == j.own {
		return nil
	}
	var names []string
	for _, saved := range savedBy(j.mapping) {
		if saved.isSequence {
			names = append(names, saved.name)
		}
	}
	return names
}

// storeOf returns where the value of that name is kept.
func (j *savedJob) storeOf(name string) *state.Store {
	if slices.ContainsFunc(j.sharedSequences(), func(shared string) bool { return strings.EqualFold(shared, name) }) {
		return j.sequences
	}
	return j.own
}

// values returns the job's own values, and its sequences.
func (j *savedJob) values() (map[string]string, error) {
	values, err := j.own.Values()
	if err != nil {
		return nil, err
	}
	for _, name := range j.sharedSequences() {
		value, isSaved, err := j.sequences.Get(name)
		if err != nil {
			return nil, err
		}
		if isSaved {
			values[name] = value
		}
	}
	return values, nil
}

// change sets a value, or with nil removes it. Only the copies that other tasks have of a sequence change before save.
func (j *savedJob) change(name string, value *string) error {
	if err := j.dropCopies(name); err != nil {
		return err
	}
	if value == nil {
		return j.storeOf(name).Delete(name)
	}
	return j.storeOf(name).Set(name, *value)
}

// dropCopies removes a sequence from the values of the mapping's tasks, which would otherwise go on from there.
func (j *savedJob) dropCopies(name string) error {
	if err := j.own.Delete(name); err != nil || j.mapping == nil {
		return err
	}
	if saved, _ := findSaved(j.mapping, name); !saved.isSequence {
		return nil
	}
	tasks, err := j.sequences.Tasks(name)
	for _, task := range tasks {
		if task.File() == "" || task.IsCalled(resolve.JobOf(j.mapping).File) {
			continue
		}
		store := task.Open(false)
		dropped := store.Delete(name)
		if dropped == nil {
			dropped = store.Save()
		}
		err = errors.Join(err, dropped, store.Close())
	}
	return err
}

func (j *savedJob) save() error {
	if j.sharedSequences() != nil {
		if err := j.sequences.Save(); err != nil {
			return err
		}
	}
	return j.own.Save()
}

// close gives up the locks, once the outcome is settled.
func (j *savedJob) close() {
	_ = j.own.Close()
	_ = j.sequences.Close()
}
