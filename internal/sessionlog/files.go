package sessionlog

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/riffle/riffle/internal/base/private"
)

const (
	suffix      = ".jsonl"
	logsName    = "logs"
	rejectsName = "rejects"
)

// Folder returns where the logs of a Riffle home are.
func Folder(home string) string { return filepath.Join(home, logsName) }

// Path returns where a run's log is, under a Riffle home.
func Path(home, run string) string { return filepath.Join(Folder(home), run+suffix) }

// RejectsFolder returns where a run's rejected rows are, if it has any.
func RejectsFolder(home, run string) string { return filepath.Join(home, rejectsName, run) }

// CreateReject opens a file in a folder that RejectsFolder gave, to add to it. It makes both if they are missing.
func CreateReject(folder, name string) (*os.File, error) {
	rejects, run := filepath.Split(folder)
	home, rejects := filepath.Split(filepath.Clean(rejects))
	if _, err := private.MakeFolder(filepath.Clean(home), rejects, run); err != nil {
		return nil, err
	}
	return private.Create(filepath.Join(folder, name), os.O_WRONLY|os.O_APPEND)
}

func runID(started time.Time) string {
	return strings.Replace(started.UTC().Format("20060102-150405.000000"), ".", "-", 1)
}

// CheckReplaceable refuses a path for a new log if it holds anything but the log of a run
// that is over. The error reads on from the name of the option that gave the path.
func CheckReplaceable(path string) error {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return nil //nolint:nilerr // There is nothing to lose, and Create reports a path that cannot be written.
	}
	var first firstLine
	file, err := os.Open(path)
	if err == nil {
		defer func() { _ = file.Close() }() // It is only read.
		first, err = readFirstLine(file)
	}
	switch {
	case err != nil || first.Event != SessionStart.Name:
		return fmt.Errorf("would replace %s, which is not a session log; name another file, or remove it", path)
	case runtime.GOOS != "windows" && IsLive(file, first.PID): // There, any log of this process would look live.
		return fmt.Errorf("would replace %s, which a run is still writing; name another file", path)
	}
	return nil
}

// firstLine is what a log's first line says of its run.
type firstLine struct {
	Event, Name, File string
	PID               int
}

func readFirstLine(log io.Reader) (first firstLine, err error) {
	err = json.NewDecoder(io.LimitReader(log, 64<<10)).Decode(&first)
	return first, err
}

// JobOf returns the name and file of the job that wrote a log, or nothing if that cannot be read.
func JobOf(path string) (name, file string) {
	log, err := os.Open(path)
	if err != nil {
		return "", ""
	}
	defer func() { _ = log.Close() }() // It is only read.
	first, _ := readFirstLine(log)
	return first.Name, first.File
}

// Create opens the log of a new run, and returns the run's id. Ids sort in the
// order that runs started. The log is at path or, if that is empty, under home.
func Create(home, path string, started time.Time) (file *os.File, id string, err error) {
	defer func() {
		if err == nil {
			markLive(file)
		}
	}()
	if path != "" {
		file, err := private.Create(path, os.O_RDWR|os.O_TRUNC)
		return file, runID(started), err
	}
	if _, err := private.MakeFolder(home, logsName); err != nil {
		return nil, "", err
	}
	private.Close(filepath.Join(home, rejectsName))
	for ; ; started = started.Add(time.Microsecond) {
		id := runID(started)
		file, err := private.Create(Path(home, id), os.O_WRONLY|os.O_EXCL)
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
