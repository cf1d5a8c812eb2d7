package history

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/riffle/riffle/internal/sessionlog"
)

// Home is a folder that holds logs and rejects.
type Home string

func (h Home) log(id string) string { return sessionlog.Path(string(h), id) }

// List returns the runs, oldest first, and what is wrong with the logs that cannot be read.
func (h Home) List() (runs []*Heading, unreadable []error, err error) {
	ids, err := sessionlog.Runs(string(h))
	for _, id := range ids {
		if run, err := ReadHeading(h.log(id)); err == nil {
			runs = append(runs, run)
		} else if !errors.Is(err, fs.ErrNotExist) {
			unreadable = append(unreadable, err)
		}
	}
	return runs, unreadable, err
}

// Find returns the path of a log. run is a path, an id or the start of only one,
// a job's name for its last run, or empty for the last run of all.
func (h Home) Find(run string) (string, error) {
	if info, missing := os.Stat(run); missing == nil && !info.IsDir() {
		return run, nil
	}
	ids, err := sessionlog.Runs(string(h))
	folder := sessionlog.Folder(string(h))
	switch {
	case err != nil:
		return "", err
	case len(ids) == 0 && run == "":
		return "", fmt.Errorf("there are no logs in %s; run a mapping first, name a log file, or set RIFFLE_HOME", folder)
	case run == "":
		return h.log(ids[len(ids)-1]), nil
	case slices.Contains(ids, run):
		return h.log(run), nil
	}
	if last := h.lastOf(run, ids); last != "" {
		return last, nil
	}
	ids = slices.DeleteFunc(ids, func(id string) bool { return !strings.HasPrefix(id, run) })
	if len(ids) > 1 {
		return "", fmt.Errorf("the ids of %d runs begin with %q; give more of it, from riffle log list", len(ids), run)
	}
	if len(ids) == 0 {
		return "", fmt.Errorf("%q is neither a log file nor the id or name of a run in %s; see riffle log list", run, folder)
	}
	return h.log(ids[0]), nil
}

// Before returns the path of the log of the same job's previous run.
func (h Home) Before(run *Heading) (string, error) {
	ids, err := sessionlog.Runs(string(h))
	earlier, _ := slices.BinarySearch(ids, run.ID)
	if path := h.lastOf(run.Name, ids[:earlier]); path != "" || err != nil {
		return path, err
	}
	return "", fmt.Errorf("%s has no run before %s in %s; name two runs", run.Name, run.ID, sessionlog.Folder(string(h)))
}

func (h Home) lastOf(name string, ids []string) (path string) {
	for _, id := range slices.Backward(ids) {
		if run, err := ReadHeading(h.log(id)); err == nil && strings.EqualFold(run.Name, name) {
			return run.Path
		}
	}
	return ""
}

// Stale returns the runs that started before a time and are not among the last
// keep of their job, oldest first. No live run is stale.
func Stale(runs []*Heading, before time.Time, keep int) (stale []*Heading) {
	newer := map[string]int{}
	for _, run := range slices.Backward(runs) {
		name := strings.ToLower(run.Name)
		newer[name]++
		if newer[name] > keep && run.Started.Before(before) && run.Status != Running {
			stale = append(stale, run)
		}
	}
	slices.Reverse(stale)
	return stale
}

// RejectsOf returns the folder of a run's rejected rows, or "" if it has none. It goes by the
// log's name, so that nothing written in a log can lead outside the home.
func (h Home) RejectsOf(run *Heading) string {
	id := strings.TrimSuffix(filepath.Base(run.Path), filepath.Ext(run.Path))
	folder := sessionlog.RejectsFolder(string(h), id)
	if _, missing := os.Stat(folder); missing != nil || id != run.ID || strings.Trim(id, ".") == "" {
		return ""
	}
	return folder
}
