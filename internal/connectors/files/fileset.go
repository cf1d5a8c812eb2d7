package files

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/base/wholefile"
	"github.com/riffle/riffle/internal/operator"
)

const (
	// mostFiles is the most that one target writes.
	mostFiles = 100_000
	// waitingBytes is how much the files of a {field} path gather between writes.
	// Their buffers take up to twice that.
	waitingBytes = 2 << 20
)

// A fileSet is the Output of a target's one file, or of its file for each value.
// They are written beside their places, and published together.
type fileSet struct {
	*Destination
	env    operator.Env
	format Format
	set    *wholefile.Set
	// compressor is nil for plain files. It has begun an archive in compressing, if that is set.
	compressor  compressor
	compressing *file

	files    []*file
	byPath   map[string]*file
	touched  []*file // those written since the last transaction ended
	buffered int
	folders  []string // that were made for the files, innermost last
	rows     int64
	// hasComplete is set once a transaction has ended.
	hasComplete bool
	failed      bool
	// isSalvaged is set once only those are left, after the run has failed.
	isSalvaged bool
}

func (d *Destination) openFiles(env operator.Env, format Format, c compressor) (Output, error) {
	s := &fileSet{Destination: d, env: env, format: format, compressor: c, set: wholefile.NewSet(env.FileOperation), byPath: map[string]*file{}}
	env.Enlist(s)
	if d.template != nil {
		return s, nil
	}
	_, err := s.create(d.Path)
	return s, err
}

func (s *fileSet) create(key string) (*file, error) {
	path, _, _ := strings.Cut(key, endOfPath)
	if len(s.files) == mostFiles {
		return nil, fmt.Errorf("%s would make more than %d files, which is the limit; put a field with fewer values in the path", s.Path, mostFiles)
	}
	if s.template != nil || s.MakesFolder {
		if err := s.makeFolder(filepath.Dir(path)); err != nil {
			return nil, cannotWrite(path, err)
		}
	}
	whole, err := s.set.Create(path)
	if err != nil {
		return nil, cannotWrite(path, err)
	}
	f := &file{File: whole, path: path, complete: -1}
	s.files, s.byPath[key] = append(s.files, f), f
	if err := s.pending.add(pendingFile{target: s.name, path: path, temporary: whole.Temporary()}, whole.IgnoresCase); err != nil {
		return nil, err
	}
	if s.template != nil {
		if err := s.uses.addWrite(use{node: s.name, path: path, written: s.writtenFolder + strings.TrimPrefix(path, s.folder)}); err != nil {
			return nil, err
		}
	}
	if s.target.Append || s.uses.isRead(path, s.name) {
		if err := f.reserve(); err != nil {
			return nil, cannotWrite(path, err)
		}
	}
	start := s.format.Header
	if s.target.Append {
		if start, err = f.copyExisting(s.env.Context(), s.format, s.compression); err != nil {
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
	if f.added += int64(len(p)); s.template == nil {
		return s.write(f, p)
	}
	// Each flush ends an archive, so where it falls must not depend on the batches.
	for {
		fits := min(len(p), waitingBytes-s.buffered)
		if f.buffer, p, s.buffered = append(f.buffer, p[:fits]...), p[fits:], s.buffered+fits; len(p) == 0 {
			return nil
		}
		if err := s.flush(); err != nil {
			return err
		}
	}
}

func (s *fileSet) write(f *file, p []byte) (err error) {
	if s.compressor == nil {
		_, err = f.Write(p)
	} else {
		if s.compressing == nil {
			s.compressing = f
			s.compressor.Reset(f)
		}
		_, err = s.compressor.Write(p)
	}
	return s.check(f, err)
}

// check notes a failure to write, after which nothing is published.
func (s *fileSet) check(f *file, err error) error {
	s.failed = s.failed || err != nil
	return cannotWrite(f.path, err)
}

// flush leaves every file whole.
func (s *fileSet) flush() (err error) {
	for _, f := range s.files {
		if len(f.buffer) > 0 {
			err = s.write(f, f.buffer)
		}
		if err == nil && s.compressing == f {
			s.compressing, err = nil, s.check(f, s.compressor.Close())
		}
		if f.buffer = nil; err != nil {
			return err
		}
	}
	s.buffered = 0
	return nil
}

func (s *fileSet) EndTransaction() {
	for _, f := range s.touched {
		f.complete, f.isTouched = f.added, false
	}
	s.touched, s.hasComplete = s.touched[:0], true
}

func (s *fileSet) Finish(rows int64) error {
	s.rows = rows
	return s.flush()
}

func (*fileSet) Phase() operator.Phase { return operator.Files }

func (s *fileSet) Prepare() error {
	for _, f := range s.files {
		err := f.Prepare()
		if err == nil {
			err = f.checkUnchanged()
		}
		if err != nil {
			return s.check(f, err)
		}
	}
	return nil
}

func (s *fileSet) Commit() error {
	for i, f := range s.files {
		err := f.checkUnchanged() // Databases may have taken long to commit.
		if err == nil {
			err = f.Commit()
		}
		if err != nil {
			s.failed = true
			if i > 0 {
				return fmt.Errorf("%w; %d of the target's %d files were already published", cannotWrite(f.path, err), i, len(s.files))
			}
			return cannotWrite(f.path, err)
		}
	}
	if s.isSalvaged {
		s.env.Log().Warn(nil, "the transactions that were complete before the failure are in %s", s.Path)
		return s.Abort() // The files that had none go, with their folders.
	}
	logCommit(s.env, s.Path, s.rows)
	return s.set.Close()
}

func (s *fileSet) Abort() error {
	err := s.set.Close()
	for _, folder := range slices.Backward(s.folders) {
		_ = os.Remove(folder) // It stays if it holds anything.
	}
	return err
}

// Salvage keeps the complete transactions, where the session commits them.
func (s *fileSet) Salvage() (bool, error) {
	if !s.hasComplete || s.failed {
		return false, nil
	}
	if err := s.flush(); err != nil {
		return false, err
	}
	s.files = slices.DeleteFunc(s.files, func(f *file) bool {
		// The rows of a source that the run did not come to are nowhere else.
		return f.complete < 0 || !s.target.Append && s.uses.isRead(f.path, s.name)
	})
	for _, f := range s.files {
		if err := s.dropIncomplete(f); err != nil {
			return false, cannotWrite(f.path, err)
		}
	}
	s.isSalvaged = len(s.files) > 0
	return s.isSalvaged, nil
}
