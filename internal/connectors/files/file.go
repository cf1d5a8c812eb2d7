package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/riffle/riffle/internal/connectors/files/storage"
)

// A file is one of a fileSet.
type file struct {
	storage.Draft
	path   string
	buffer []byte

	// copied is the size of what was copied, to append to.
	copied int64
	// added counts the bytes after those, before compression, and complete is what
	// it was at the end of the last transaction, or -1.
	added, complete int64
	isTouched       bool
}

// copyExisting starts the file with what it holds now, and returns what must follow.
func (f *file) copyExisting(ctx context.Context, format Format, c *compression) ([]byte, error) {
	existing, err := storage.For(f.path).Open(ctx, f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return format.Header, nil
	}
	if err != nil {
		return nil, cannotRead(f.path, err)
	}
	defer func() { _ = existing.Close() }()
	info, err := existing.Stat()
	if err != nil || info.Size() == 0 {
		return format.Header, cannotWrite(f.path, err)
	}
	content := io.NewSectionReader(existing, 0, info.Size())
	open := func() io.Reader { return cancellable{ctx, io.NewSectionReader(existing, 0, info.Size())} }
	start := format.Header
	if c != nil {
		content, err = contentOf(func() io.Reader { return c.decompress(open()) })
	}
	if err == nil && content.Size() > 0 {
		start, err = format.Continue(content)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot append to %s: %w", f.path, err)
	}
	f.copied, err = io.CopyBuffer(f, open(), make([]byte, min(info.Size(), 256<<10)))
	return start, cannotWrite(f.path, err)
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
	written, err := storage.For(f.Temporary()).Open(s.env.Context(), f.Temporary())
	if err != nil {
		return err
	}
	defer func() { _ = written.Close() }()
	if f.Draft, err = s.stage.Create(f.path, false); err != nil {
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
