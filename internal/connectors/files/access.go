package files

import (
	"io"
	"os"

	"golang.org/x/text/encoding"
)

// Codec returns the encoding for a format that decodes a value at a time. It is nil for UTF-8.
func (e Encoding) Codec() encoding.Encoding { return e.codec }

// Whole returns the file for reading at any offset, or nil for a stream or an archive.
func (i *Input) Whole() *io.SectionReader {
	file, isFile := i.closer.(*os.File)
	if !isFile || i.IsStream || IsCompressed(i.Name) {
		return nil
	}
	info, err := file.Stat()
	if err != nil {
		return nil
	}
	return io.NewSectionReader(file, 0, info.Size())
}

// OnlyPath returns the path that every Stretch has, unless it holds a {field}.
func (d *Destination) OnlyPath() (path string, isOnly bool) { return d.Path, d.template == nil }
