package files

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/wholefile"
)

const (
	// mostFiles is the most that one target writes.
	mostFiles = 100_000
	// fileBuffers is the memory in which the rows of many files wait for their turn.
	fileBuffers = 4 << 20
)

// A fileSet is the Output of a target's one file, or of its file for each value.
// They are written beside their places, and published together.
type fileSet struct {
	*Destination
	env    operator.Env
	format Format
	set    *wholefile.Set

	files    []*file
	byPath   map[string]*file
	touched  []*file // those written since the last transaction ended
	buffered int
	folders  []string // that were made for the files, innermost last
	rows     int64
	// hasComplete is set once a transaction has ended.
	hasComplete bool
	failed      bool
}

type file struct {
	*wholefile.File
	path      string
	buffer    []byte
	appended  fs.FileInfo // the file as it was when it was copied
	complete  int64       // its size at the end of the last transaction, or -1
	isTouched bool
}

func (d *Destination) openFiles(env operator.Env, format Format) (Output, error) {
	s := &fileSet{Destination: d, env: env, format: format, set: wholefile.NewSet(env.FileOperation), byPath: map[string]*file{}}
	env.Enlist(s)
	if d.template != nil {
		return s, nil
	}
	_, err := s.create(d.target.Path.Value)
	return s, err
}

func (s *fileSet) create(path string) (*file, error) {
	if len(s.files) == mostFiles {
		return nil, fmt.Errorf("%s would make more than %d files, which is the limit; put a field with fewer values in the path", s.target.Path.Value, mostFiles)
	}
	if s.template != nil {
		if err := s.makeFolder(filepath.Dir(path)); err != nil {
			return nil, cannotWrite(path, err)
		}
	}
	whole, err := s.set.Create(path)
	if err != nil {
		return nil, cannotWrite(path, err)
	}
	f := &file{File: whole, path: path, complete: -1}
	s.files, s.byPath[path] = append(s.files, f), f
	if other := s.pending.add(path, pendingFile{s.name, whole.Temporary()}); other != "" {
		return nil, fmt.Errorf("%s is also written by %s; give each its own path", path, other)
	}
	start := s.format.Header
	if s.target.Append {
		if start, err = s.copyExisting(f); err != nil {
			return nil, err
		}
	}
	return f, s.add(f, start)
}

func (s *fileSet) makeFolder(folder string) error {
	if _, err := os.Stat(folder); !errors.Is(err, fs.ErrNotExist) || folder == filepath.Dir(folder) {
		return err
	}
	if err := s.makeFolder(filepath.Dir(folder)); err != nil {
		return err
	}
	s.folders = append(s.folders, folder)
	return os.MkdirAll(folder, 0o777)
}

// copyExisting starts a file with what it holds now, and returns what must follow.
func (s *fileSet) copyExisting(f *file) ([]byte, error) {
	existing, err := os.Open(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return s.format.Header, nil
	}
	if err != nil {
		return nil, cannotRead(f.path, err)
	}
	defer func() { _ = existing.Close() }()
	if f.appended, err = existing.Stat(); err != nil || f.appended.Size() == 0 {
		return s.format.Header, cannotWrite(f.path, err)
	}
	start, err := s.format.Continue(io.NewSectionReader(existing, 0, f.appended.Size()))
	if err != nil {
		return nil, fmt.Errorf("cannot append to %s: %w", f.path, err)
	}
	_, err = io.Copy(f, &interruptible{ctx: s.env.Context(), reader: existing})
	return start, cannotWrite(f.path, err)
}

func (s *fileSet) Write(path string, p []byte) (err error) {
	f := s.byPath[path]
	if f == nil {
		f, err = s.create(path)
	}
	if err == nil {
		err = s.add(f, p)
	}
	return err
}

func (s *fileSet) add(f *file, p []byte) error {
	if !f.isTouched {
		f.isTouched, s.touched = true, append(s.touched, f)
	}
	if s.template == nil {
		_, err := f.Write(p)
		return cannotWrite(f.path, err)
	}
	s.buffered -= cap(f.buffer)
	f.buffer = append(f.buffer, p...)
	if s.buffered += cap(f.buffer); s.buffered < fileBuffers {
		return nil
	}
	return s.flush()
}

func (s *fileSet) flush() error {
	for _, f := range s.files {
		if len(f.buffer) == 0 {
			continue
		}
		if _, err := f.Write(f.buffer); err != nil {
			s.failed = true
			return cannotWrite(f.path, err)
		}
		f.buffer = nil
	}
	s.buffered = 0
	return nil
}

func (s *fileSet) EndTransaction() {
	for _, f := range s.touched {
		f.complete, f.isTouched = f.Size()+int64(len(f.buffer)), false
	}
	s.touched, s.hasComplete = s.touched[:0], true
}

func (s *fileSet) Finish(rows int64) error {
	s.rows = rows
	return s.flush()
}

func (*fileSet) MayRefuse() bool { return false }

func (s *fileSet) Prepare() error {
	for _, f := range s.files {
		err := f.Prepare()
		if err == nil && s.target.Append && !f.isAsCopied() {
			err = errors.New("something else changed it during this run, and appending now would undo that")
		}
		if err != nil {
			s.failed = true
			return cannotWrite(f.path, err)
		}
	}
	return nil
}

func (f *file) isAsCopied() bool {
	now, err := os.Stat(f.path)
	if err != nil || f.appended == nil {
		return err != nil && f.appended == nil
	}
	return os.SameFile(now, f.appended) && now.Size() == f.appended.Size() && now.ModTime().Equal(f.appended.ModTime())
}

func (s *fileSet) Commit() error {
	if err := s.publish(); err != nil {
		return err
	}
	logCommit(s.env, s.target.Path.Value, s.rows)
	return nil
}

func (s *fileSet) publish() error {
	for i, f := range s.files {
		if err := f.Commit(); err != nil {
			s.failed = true
			if i > 0 {
				return fmt.Errorf("%w; %d of the target's %d files were already published", cannotWrite(f.path, err), i, len(s.files))
			}
			return cannotWrite(f.path, err)
		}
	}
	return s.set.Close()
}

// Abort still publishes the complete transactions, where the session commits them.
func (s *fileSet) Abort() error {
	var err error
	if s.hasComplete && !s.failed {
		err = s.publishComplete()
	}
	err = errors.Join(err, s.set.Close())
	for _, folder := range slices.Backward(s.folders) {
		_ = os.Remove(folder) // It stays if it holds anything.
	}
	return err
}

func (s *fileSet) publishComplete() error {
	if err := s.flush(); err != nil {
		return err
	}
	s.files = slices.DeleteFunc(s.files, func(f *file) bool { return f.complete < 0 })
	for _, f := range s.files {
		if err := f.Truncate(f.complete); err != nil {
			return cannotWrite(f.path, err)
		}
	}
	err := s.Prepare()
	if err == nil {
		err = s.publish()
	}
	if err == nil {
		s.env.Log().Warn(nil, "the transactions that were complete before the failure are in %s", s.target.Path.Value)
	}
	return err
}
