package files

import (
	"fmt"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/connectors/files/storage"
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
// They are staged, and published together.
type fileSet struct {
	*Destination
	env    operator.Env
	format Format
	stage  storage.Stage
	// compressor is nil for plain files. It has begun an archive in compressing, if that is set.
	compressor  compressor
	compressing *file

	files    []*file
	byPath   map[string]*file
	touched  []*file // those written since the last transaction ended
	buffered int
	rows     int64
	// hasComplete is set once a transaction has ended.
	hasComplete bool
	failed      bool
	// isSalvaged is set once only those are left, after the run has failed.
	isSalvaged bool
}

func (d *Destination) openFiles(env operator.Env, format Format, c compressor) (Output, error) {
	s := &fileSet{Destination: d, env: env, format: format, compressor: c, byPath: map[string]*file{}}
	s.stage = storage.For(d.Path).NewStage(env.Context(), env.FileOperation)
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
		return nil, fmt.Errorf("%s would make more than %d files, which is the limit; "+
			"put a field with fewer values in the path", s.Path, mostFiles)
	}
	draft, err := s.stage.Create(path, s.template != nil || s.MakesFolder)
	if err != nil {
		return nil, cannotWrite(path, err)
	}
	f := &file{Draft: draft, path: path, complete: -1}
	s.files = append(s.files, f)
	s.byPath[key] = f
	pending := pendingFile{target: s.name, path: path, temporary: f.Temporary()}
	if err := s.uses.pending.add(pending, f.IgnoresCase); err != nil {
		return nil, err
	}
	if s.template != nil {
		written := s.writtenFolder + strings.TrimPrefix(path, s.folder)
		if err := s.uses.addWrite(use{node: s.name, path: path, written: written}); err != nil {
			return nil, err
		}
	}
	if s.target.Append || s.uses.isRead(path, s.name) {
		if err := f.Reserve(); err != nil {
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
		f.isTouched = true
		s.touched = append(s.touched, f)
	}
	f.added += int64(len(p))
	if s.template == nil {
		return s.write(f, p)
	}
	// Each flush ends an archive, so where it falls must not depend on the batches.
	for {
		fits := min(len(p), waitingBytes-s.buffered)
		f.buffer = append(f.buffer, p[:fits]...)
		p = p[fits:]
		s.buffered = s.buffered + fits
		if len(p) == 0 {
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
			s.compressing = nil
			err = s.check(f, s.compressor.Close())
		}
		f.buffer = nil
		if err != nil {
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
	s.touched = s.touched[:0]
	s.hasComplete = true
}

func (s *fileSet) Finish(rows int64) error {
	s.rows = rows
	return s.flush()
}

func (*fileSet) Phase() operator.Phase { return operator.Files }

func (s *fileSet) Prepare() error {
	for _, f := range s.files {
		if err := f.Prepare(); err != nil {
			return s.check(f, err)
		}
	}
	return nil
}

func (s *fileSet) Commit() error {
	for i, f := range s.files {
		if err := f.Commit(); err != nil {
			s.failed = true
			if i > 0 {
				return fmt.Errorf("%w; %d of the target's %d files were already published",
					cannotWrite(f.path, err), i, len(s.files))
			}
			return cannotWrite(f.path, err)
		}
	}
	if s.isSalvaged {
		s.env.Log().Warn(nil, "the transactions that were complete before the failure are in %s", s.Path)
	} else {
		logCommit(s.env, s.Path, s.rows)
	}
	return s.stage.Close()
}

func (s *fileSet) Abort() error { return s.stage.Close() }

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
