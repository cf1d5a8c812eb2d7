package files

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/riffle/riffle/internal/config/property"
)

const (
	// widestWindow is what zstd uses at level 19. Only --ultra and --long go further.
	widestWindow  = 8 << 20
	writtenWindow = 1 << 20
)

// A compression is a kind of archive, known by the end of a file's name. Archives
// of one kind may be joined end to end.
type compression struct {
	name string
	// reading and writing are the memory that one reader and one writer hold.
	reading, writing int64
	newReader        func(io.Reader) (io.Reader, error)
	newWriter        func() (compressor, error)
}

// A compressor writes one archive from each Reset to the next Close.
type compressor interface {
	io.WriteCloser
	Reset(io.Writer)
}

// With a concurrency of 1, zstd starts no goroutine, so nothing has to be closed.
var compressions = map[string]*compression{
	".gz": {
		name: "gzip", reading: 128 << 10, writing: 1280 << 10,
		newReader: func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) },
		newWriter: func() (compressor, error) { return gzip.NewWriter(nil), nil },
	},
	".zst": {
		name: "zstd", reading: widestWindow + 2<<20, writing: 4 << 20,
		newReader: func(r io.Reader) (io.Reader, error) {
			return zstd.NewReader(r, zstd.WithDecoderConcurrency(1),
				zstd.WithDecoderLowmem(true), zstd.WithDecoderMaxWindow(widestWindow))
		},
		newWriter: func() (compressor, error) {
			return zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithLowerEncoderMem(true),
				zstd.WithWindowSize(writtenWindow), zstd.WithZeroFrames(true))
		},
	},
}

// compressionOf returns nil for a plain file.
func compressionOf(path string) *compression {
	return compressions[strings.ToLower(filepath.Ext(path))]
}

// IsCompressed reports whether a file of that name is read and written as an archive.
func IsCompressed(path string) bool { return compressionOf(path) != nil }

// A decompressor reads an archive's content, and explains a fault in the archive.
type decompressor struct {
	*compression
	archive    meter
	content    io.Reader
	hasContent bool
	err        error
}

func (c *compression) decompress(archive io.Reader) io.Reader {
	return &decompressor{compression: c, archive: meter{reader: archive}}
}

func (d *decompressor) Read(p []byte) (n int, err error) {
	if d.err != nil {
		return 0, d.err
	}
	if d.content == nil {
		d.content, err = d.newReader(&d.archive)
	}
	if err == nil {
		n, err = d.content.Read(p)
	}
	d.hasContent = d.hasContent || n > 0
	d.err = d.explain(err)
	return n, d.err
}

// An archiveError says what to do about an archive that cannot be read.
type archiveError struct{ error }

func (d *decompressor) explain(err error) error {
	isOther := errors.Is(err, gzip.ErrHeader) || errors.Is(err, zstd.ErrMagicMismatch)
	switch {
	case err == nil, errors.Is(err, io.EOF) && d.archive.bytes > 0:
		return err
	case d.archive.err != nil:
		return d.archive.err
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		err = fmt.Errorf("the %s archive is cut short; copy it again, or wait until it is written", d.name)
	case isOther && d.hasContent:
		err = fmt.Errorf("the %s archive has other bytes after its end; get a good copy", d.name)
	case isOther:
		err = fmt.Errorf("it is named as a %s archive, and holds something else; if it is not compressed, rename it", d.name)
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		err = fmt.Errorf("it needs a window above the limit of %s; "+
			"compress it without --long or --ultra, or pipe it through zstd -dc to the path -", property.Size(widestWindow))
	default:
		err = fmt.Errorf("the %s archive is damaged (%w); get a good copy", d.name, err)
	}
	return archiveError{err}
}

// A meter counts the bytes that are read, and keeps any failure to read them.
type meter struct {
	reader io.Reader
	bytes  int64
	err    error
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.reader.Read(p)
	m.bytes += int64(n)
	if err != nil && !errors.Is(err, io.EOF) {
		m.err = err
	}
	return n, err
}

// A rewinder gives an archive's content at any offset. To go back, it starts again.
type rewinder struct {
	open    func() io.Reader
	content io.Reader
	at      int64
}

// contentOf reads an archive through, which checks it, and returns its content.
func contentOf(open func() io.Reader) (*io.SectionReader, error) {
	size, err := io.Copy(io.Discard, open())
	return io.NewSectionReader(&rewinder{open: open}, 0, size), err
}

func (r *rewinder) ReadAt(p []byte, offset int64) (int, error) {
	if r.content == nil || offset < r.at {
		r.content, r.at = r.open(), 0
	}
	skipped, err := io.CopyN(io.Discard, r.content, offset-r.at)
	r.at += skipped
	if err != nil {
		return 0, err
	}
	n, err := io.ReadFull(r.content, p)
	r.at += int64(n)
	return n, err
}
