package state

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/base/suggest"
)

// A doubt is the error of a job that some saved values may or may not belong to.
type doubt struct{ error }

// A finder decides which entry is a job's.
type finder struct {
	home    string
	job     Job
	current owner
	entries []Entry
}

func where(entries []Entry, holds func(Entry) bool) []Entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return !holds(e) })
}

func (f *finder) isNamesake(e Entry) bool { return e.Name() == f.current.Name }

func (f *finder) isOwn(e Entry) bool { return f.isNamesakeAt(e, f.current.File) }

func (f *finder) isNamesakeAt(e Entry, file string) bool {
	return e.owner != nil && f.isNamesake(e) && e.owner.isAt(f.home, file)
}

// find returns the job's entry: the one at its place, or else the one that it has moved away
// from, or else one of its name that has no owner, or else a new one.
func (f *finder) find() (Entry, error) {
	usual := readEntry(f.home, stemOf(f.job.Name))
	if f.job.File != "" && f.current.File == "" && f.job.Name == nameOfFile(f.job.File) {
		return Entry{}, fmt.Errorf(`a job that comes from a pipe needs a "name" to save its values under; give it one`)
	}
	if f.job.File == "" && !f.isNamesake(usual) {
		return Entry{}, fmt.Errorf("the job that was called %s is now %s; give that file", f.job.Name, usual.File())
	}
	if f.job.File == "" || f.isOwn(usual) {
		return usual, nil
	}
	var err error
	if f.entries, err = allEntries(f.home); err != nil {
		return Entry{}, err
	}
	if i := slices.IndexFunc(f.entries, f.isOwn); i >= 0 {
		return f.entries[i], nil
	}
	if left, err := f.leftBehind(); left.owner != nil || err != nil {
		return left, err
	}
	if usual.owner == nil && usual.hasValues() {
		if isOwn, err := f.wroteUnowned(); isOwn || err != nil {
			return usual, err
		}
	}
	return f.unused(), nil
}

// leftBehind returns the entry of a file that has moved to be the job's, or else one with no owner.
func (f *finder) leftBehind() (Entry, error) {
	owned := where(f.entries, func(e Entry) bool { return e.owner != nil && e.hasValues() })
	renamed := where(owned, func(e Entry) bool {
		return e.owner.wasRenamedTo(f.current) && !isSameFile(e.owner.File, f.current.File)
	})
	if len(renamed) > 1 { // An export holds several jobs.
		renamed = where(renamed, f.isNamesake)
	}
	if len(renamed) == 1 && f.mayBeRenamed(renamed[0]) {
		if !renamed[0].owner.isGone(f.home) {
			return Entry{}, f.doubtOf(renamed, "this file was at %s, where another now stands")
		}
		return renamed[0], nil
	}
	gone := where(owned, func(e Entry) bool { return f.isNamesake(e) && e.owner.isGone(f.home) && !e.owner.isNearby() })
	if alike := where(gone, func(e Entry) bool { return e.owner.resembles(f.current) }); len(alike) == 1 {
		return alike[0], nil
	}
	if len(gone) > 0 {
		return Entry{}, f.doubtOf(gone, "a job of that name was at %s, and is gone")
	}
	return Entry{}, nil
}

// mayBeRenamed reports whether an entry of the same file is of the same job in it. A job
// changes its name with its file's only if it is named after that.
func (f *finder) mayBeRenamed(e Entry) bool {
	return f.isNamesake(e) || e.Name() == strings.ToLower(nameOfFile(e.File()))
}

func (f *finder) doubtOf(entries []Entry, what string) error {
	var files []string
	for _, e := range entries {
		files = append(files, e.File())
	}
	return doubt{fmt.Errorf("%s has saved no values from %s, but %s; "+
		"if it is the same job, run riffle state move %s %[2]s, and if it is a new one, riffle state reset %[2]s",
		f.job.Name, f.job.File, fmt.Sprintf(what, suggest.List(files)), files[0])}
}

// unused returns a new entry: NAME, or else NAME@2 and so on.
func (f *finder) unused() Entry {
	e := Entry{home: f.home, stem: stemOf(f.job.Name)}
	isTaken := func(other Entry) bool { return other.stem == e.stem }
	for n := 2; slices.ContainsFunc(f.entries, isTaken); n++ {
		e.stem = fmt.Sprintf("%s@%d", stemOf(f.job.Name), n)
	}
	return e
}

// notice tells a job that starts afresh of another of its name, which it may be meant to go on from.
func (f *finder) notice(own Entry) string {
	others := where(f.entries, func(e Entry) bool {
		return f.isNamesake(e) && e.hasValues() && !isTaskOf(e.File(), f.job.File)
	})
	if own.owner != nil || own.hasValues() || len(others) == 0 {
		return ""
	}
	from := cmp.Or(others[0].File(), others[0].Name())
	return fmt.Sprintf("%s starts with no saved values, since those of its name belong to another file; "+
		"if it is to go on from them, run riffle state reset %[1]s, then riffle state move %s %[1]s", f.job.File, from)
}

// Move gives an entry's values to a job that has none.
func Move(from Entry, to Job) error {
	folderLock, err := lockFolder(from.home)
	if err != nil {
		return cannotLock(from.Name(), err)
	}
	defer func() { _ = folderLock.Close() }()
	lock, err := from.lock()
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	f := &finder{home: from.home, job: to, current: describe(from.home, to)}
	if f.entries, err = allEntries(f.home); err != nil {
		return err
	}
	for _, own := range where(f.entries, func(e Entry) bool { return f.isOwn(e) && e.stem != from.stem }) {
		if err := own.giveUp(); err != nil {
			return err
		}
	}
	return from.setOwner(f.current)
}

// giveUp removes an entry that has no values.
func (e Entry) giveUp() error {
	lock, err := e.lock()
	if err != nil {
		return err
	}
	if e.hasValues() {
		err = fmt.Errorf("%s has saved values of its own; forget them first, with riffle state reset %[1]s", e.File())
	} else {
		err = os.Remove(e.path(ownerSuffix))
	}
	return errors.Join(err, lock.Close())
}
