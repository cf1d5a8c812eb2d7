package sessionlog

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const suffix = ".jsonl"

// Folder returns where the logs of a Riffle home are.
func Folder(home string) string { return filepath.Join(home, "logs") }

func runID(started time.Time) string {
	return strings.Replace(started.UTC().Format("20060102-150405.000000"), ".", "-", 1)
}

// Create opens the log of a new run, and returns the run's id. Ids sort in the
// order that runs started. The log is at path or, if that is empty, under home.
func Create(home, path string, started time.Time) (*os.File, string, error) {
	if path != "" {
		file, err := os.Create(path)
		return file, runID(started), err
	}
	if err := os.MkdirAll(Folder(home), 0o777); err != nil {
		return nil, "", err
	}
	for ; ; started = started.Add(time.Microsecond) {
		id := runID(started)
		file, err := os.OpenFile(filepath.Join(Folder(home), id+suffix), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if !errors.Is(err, fs.ErrExist) {
			return file, id, err
		}
	}
}

// Runs lists the ids of the runs logged under home, oldest first.
func Runs(home string) ([]string, error) {
	entries, err := os.ReadDir(Folder(home))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var ids []string
	for _, entry := range entries {
		if id, isLog := strings.CutSuffix(entry.Name(), suffix); isLog {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

// Find returns the path of a log. run is an id, a path, or empty for the last run.
func Find(home, run string) (string, error) {
	ids, err := Runs(home)
	if info, missing := os.Stat(run); missing == nil && !info.IsDir() {
		return run, nil
	}
	switch {
	case err != nil:
		return "", err
	case len(ids) == 0 && run == "":
		return "", fmt.Errorf("there are no logs in %s; run a mapping first, name a log file, or set RIFFLE_HOME", Folder(home))
	case run == "":
		run = ids[len(ids)-1]
	case !slices.Contains(ids, run):
		return "", fmt.Errorf("%q is neither a log file nor the id of a run in %s", run, Folder(home))
	}
	return filepath.Join(Folder(home), run+suffix), nil
}
