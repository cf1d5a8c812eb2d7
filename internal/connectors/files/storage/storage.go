// Package storage is how file sources and targets reach the place that keeps their files.
// For chooses a Store from a path.
//
// A Store's errors wrap those of package fs, such as fs.ErrNotExist, where they mean the same.
// A path may begin with a scheme, so callers must not clean it as filepath.Join and Dir do.
package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/riffle/riffle/internal/base/wholefile"
)

// A Store keeps files. Any number of goroutines may use it.
type Store interface {
	Stat(path string) (fs.FileInfo, error)
	Open(ctx context.Context, path string) (Reader, error)
	// Glob returns the files and folders that match, in name order, and then those of
	// the staged paths that will match once they are committed.
	Glob(pattern string, staged []string) ([]string, error)
	// Matches reports whether a pattern leads to a path, which need not exist yet.
	Matches(pattern, path string) bool
	// Identity returns one spelling for all paths that lead to the same file.
	Identity(path string) string
	// NewStage returns an empty Stage, which calls hook, unless it is nil, before each operation.
	NewStage(ctx context.Context, hook wholefile.Hook) Stage
}

// A Reader is an open file. Only a regular one can be read at an offset.
type Reader interface {
	fs.File
	io.ReaderAt
}

// A Stage holds the new content of any number of files. It serves one goroutine at a time.
type Stage interface {
	// Create starts new content for a path. The file there is untouched until the Commit.
	Create(path string, makesFolder bool) (Draft, error)
	// Close discards what is not committed, with the folders that were made for it, and
	// ends the reservations. It may be called more than once.
	Close() error
}

// A Draft is the new content of one file.
type Draft interface {
	io.Writer
	// Truncate drops what was written after the first size bytes.
	Truncate(size int64) error
	// Temporary returns a path at which the content can be read until it is committed.
	Temporary() string
	// IgnoresCase reports whether names that differ only in letter case are one file there.
	IgnoresCase() bool
	// Reserve comes before the old content is read to make the new. From then on, this Stage's
	// drafts of the path fail with ErrChanged, or other Stages' with ErrReserved, rather than lose rows.
	Reserve() error
	// Prepare makes the content durable. Nothing more may be written.
	Prepare() error
	// Commit puts the prepared content in place, all at once.
	Commit() error
}

// The errors of a reservation.
var (
	ErrReserved = wholefile.ErrReserved
	ErrChanged  = errors.New("something else changed it during this run, and publishing now would undo that")
)

// byScheme holds the stores of paths that begin with "scheme://".
var byScheme = map[string]Store{}

// For returns the store that a path or a pattern lies in.
func For(path string) Store {
	if scheme, _, hasScheme := strings.Cut(path, "://"); hasScheme && byScheme[scheme] != nil {
		return byScheme[scheme]
	}
	return disk{}
}

func isOnDisk(path string) bool { return For(path) == disk{} }

// Beside returns the path that a name has if it is taken as relative to a file's folder.
func Beside(file, name string) string {
	switch {
	case !isOnDisk(name), filepath.IsAbs(name):
		return name
	case !isOnDisk(file):
		return file[:strings.LastIndex(file, "/")+1] + name
	}
	return filepath.Dir(file) + string(filepath.Separator) + name
}

// QuoteGlob escapes a path for use in a pattern.
var QuoteGlob = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace
