package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"syscall"

	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/internal/base/wholefile"
	"github.com/riffle/riffle/internal/connectors/files/storage"
)

// Input is one open file.
type Input struct {
	// Name is the path as the mapping gives it, or "standard input".
	Name string
	// IsStream is set where bytes may be slow to come, as from a pipe.
	IsStream bool

	file    storage.Reader // nil for standard input
	read    meter          // its count starts again at TakeProgress
	content io.Reader
}

// Open opens one of the paths that List gave. A name that ends in .gz or .zst is
// decompressed.
func (in *Inputs) Open(ctx context.Context, path string) (*Input, error) {
	input := &Input{Name: "standard input", IsStream: true, read: meter{reader: in.stdin}}
	if path != standardStream {
		current := in.current(path)
		file, err := unlessDone(ctx, func() (storage.Reader, error) { return storage.For(current).Open(ctx, current) })
		if err != nil {
			return nil, cannotRead(path, err)
		}
		info, err := file.Stat()
		input = &Input{Name: path, IsStream: err != nil || !info.Mode().IsRegular(), file: file, read: meter{reader: file}}
	}
	if input.IsStream {
		input.read.reader = &interruptible{ctx: ctx, reader: input.read.reader}
	}
	input.content = &input.read
	if c := compressionOf(path); c != nil {
		input.content = c.decompress(input.content)
	}
	return input, nil
}

func (i *Input) Read(p []byte) (int, error) {
	n, err := i.content.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = cannotRead(i.Name, err)
	}
	return n, err
}

// Whole returns the file for reading at any offset, or nil for a stream or an archive.
func (i *Input) Whole() *io.SectionReader {
	if i.file == nil || i.IsStream || IsCompressed(i.Name) {
		return nil
	}
	info, err := i.file.Stat()
	if err != nil {
		return nil
	}
	return io.NewSectionReader(i.file, 0, info.Size())
}

// TakeProgress returns the bytes of the file read since the last call.
func (i *Input) TakeProgress() int {
	bytes := int(i.read.bytes)
	i.read.bytes = 0
	return bytes
}

// Close lets go of any decompressor too. It may be called more than once.
func (i *Input) Close() error {
	file := i.file
	i.file, i.content = nil, &i.read
	if file == nil {
		return nil
	}
	return file.Close()
}

func cannotRead(path string, err error) error {
	if errors.As(err, &archiveError{}) {
		return fmt.Errorf("cannot read %s: %w", path, err)
	}
	advice := "check the path, which is relative to the current directory"
	switch {
	case errors.Is(err, syscall.EISDIR):
		advice = "name a file, or a glob such as " + filepath.Join(path, "*.csv")
	case errors.Is(err, fs.ErrPermission):
		advice = "make it readable to this user"
	case errors.Is(err, fs.ErrNotExist):
		names, _ := storage.For(path).Glob(storage.Beside(storage.QuoteGlob(path), "*"), nil)
		for i := range names {
			names[i] = filepath.Base(names[i])
		}
		if nearest := suggest.Nearest(filepath.Base(path), names); nearest != "" {
			advice += "; that folder has " + nearest
		}
	}
	return fmt.Errorf("cannot read %s: %w; %s", path, wholefile.Cause(err), advice)
}
