package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/riffle/riffle/internal/base/wholefile"
)

// A file is one of a fileSet.
type file struct {
	*wholefile.File
	path   string
	buffer []byte
	// isReserved is set if the new content is made from the old. old is then the file as it was.
	isReserved bool
	old        fs.FileInfo
	// copied is the size of what was copied, to append to.
	copied int64
	// added counts the bytes after those, before compression, and complete is what
	// it was at the end of the last transaction, or -1.
	added, complete int64
	isTouched       bool
}

// copyExisting starts the file with what it holds now, and returns what must follow.
func (f *file) copyExisting(ctx context.Context, format Format, c *compression) ([]byte, error) {
	existing, err := os.Open(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return format.Header, nil
	}
	if err != nil {
		return nil, cannotRead(f.path, err)
	}
	defer func() { _ = existing.Close() }()
	if f.old, err = existing.Stat(); err != nil || f.old.Size() == 0 {
		return format.Header, cannotWrite(f.path, err)
	}
	open := func() io.Reader { return cancellable{ctx, io.NewSectionReader(existing, 0, f.old.Size())} }
	content, start := io.NewSectionReader(existing, 0, f.old.Size()), format.Header
	if c != nil {
		content, err = contentOf(func() io.Reader { return c.decompress(open()) })
	}
	if err == nil && content.Size() > 0 {
		start, err = format.Continue(content)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot append to %s: %w", f.path, err)
	}
	f.copied, err = io.CopyBuffer(f, open(), make([]byte, min(f.old.Size(), 256<<10)))
	return start, cannotWrite(f.path, err)
}

var errChanged = errors.New("something else changed it during this run, and publishing now would undo that")

// reserve keeps other runs from the file, and notes how it is.
func (f *file) reserve() error {
	err := f.Reserve()
	f.isReserved = err == nil
	f.old, _ = os.Stat(f.path) // There may be none.
	return err
}

// checkUnchanged notices a program that takes no reservation.
func (f *file) checkUnchanged() error {
	now, err := os.Stat(f.path)
	switch {
	case !f.isReserved, err != nil && f.old == nil:
		return nil
	case err != nil, f.old == nil:
		return errChanged
	case !os.SameFile(now, f.old), now.Size() != f.old.Size(), !now.ModTime().Equal(f.old.ModTime()):
		return errChanged
	}
	return nil
}

// dropIncomplete leaves the file with its complete transactions. An archive cannot
// be cut, so they are compressed again.
func (s *fileSet) dropIncomplete(f *file) error {
	if s.compression == nil {
		return f.Truncate(f.copied + f.complete)
	}
	if f.complete == f.added {
		return nil
	}
	written, err := os.Open(f.Temporary())
	if err != nil {
		return err
	}
	defer func() { _ = written.Close() }()
	if f.File, err = s.set.Create(f.path); err != nil {
		return err
	}
	if _, err := io.CopyN(f, written, f.copied); err != nil {
		return err
	}
	s.compressor.Reset(f)
	if _, err := io.CopyN(s.compressor, s.compression.decompress(written), f.complete); err != nil {
		return err
	}
	return s.compressor.Close()
}
