package files

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"syscall"

	"github.com/riffle/riffle/internal/base/wholefile"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/files/storage"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/sessionlog"
)

// A stream is an Output that is written as the rows come, and cannot be taken back.
type stream struct {
	env        operator.Env
	name       string
	writer     io.Writer
	closer     io.Closer
	compressor compressor // nil, or the writer
	// header waits for the first rows, so that a run that fails early writes nothing.
	header []byte
	rows   int64
}

func newStream(env operator.Env, name string, w io.Writer, closer io.Closer, format Format, c compressor) *stream {
	s := &stream{env: env, name: name, closer: closer, compressor: c, header: format.Header}
	s.writer = &interruptible{ctx: env.Context(), writer: w}
	if c != nil {
		c.Reset(s.writer)
		s.writer = c
	}
	env.Enlist(s)
	return s
}

func (s *stream) Write(_ string, p []byte) error {
	if s.header != nil {
		p = slices.Concat(s.header, p)
		s.header = nil
	}
	if len(p) == 0 {
		return nil
	}
	_, err := s.writer.Write(p)
	return cannotWrite(s.name, err)
}

func (*stream) EndTransaction() {}

func (s *stream) Finish(rows int64) error {
	s.rows = rows
	err := s.Write("", nil)
	if err == nil && s.compressor != nil {
		err = cannotWrite(s.name, s.compressor.Close())
	}
	return errors.Join(err, s.close())
}

func (*stream) Prepare() error { return nil }

func (*stream) Phase() operator.Phase { return operator.Files }

func (s *stream) Commit() error {
	logCommit(s.env, s.name, s.rows)
	return nil
}

func (s *stream) Abort() error { return s.close() }

func (s *stream) close() error {
	closer := s.closer
	s.closer = nil
	if closer == nil {
		return nil
	}
	return cannotWrite(s.name, closer.Close())
}

func logCommit(env operator.Env, name string, rows int64) {
	env.Log().Log(sessionlog.TargetCommit, sessionlog.Fields{"rows": rows, "target": name}, "%d rows written to %s", rows, name)
}

func cannotWrite(name string, err error) error {
	advice := "check the path and its disk"
	switch {
	case err == nil:
		return nil
	case errors.Is(err, storage.ErrReserved), errors.Is(err, storage.ErrChanged):
		advice = "run this again when the other has finished"
	case errors.Is(err, syscall.EPIPE):
		advice = "the program that reads it closed the pipe before the last row"
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		advice = "the disk is full, so free some space; a file needs room beside the one that it replaces"
	case errors.Is(err, syscall.ENAMETOOLONG):
		name = column.Truncate(name, 200) + "…"
		advice = "most disks allow 255 bytes in a name, so shorten it, or the values that go into it"
	case errors.Is(err, syscall.EISDIR):
		advice = "name a file inside it"
	case errors.Is(err, fs.ErrNotExist):
		advice = "create its folder, or change the path, as --target-dir does"
	case errors.Is(err, fs.ErrPermission):
		advice = "both the file and its folder must be writable"
	}
	return fmt.Errorf("cannot write %s: %w; %s", name, wholefile.Cause(err), advice)
}
