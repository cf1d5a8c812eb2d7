// Package textfile reads the small files that people write: mappings, tasks and parameter files.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxSize is the largest file that is read.
const MaxSize = 16 << 20

// Read returns a file's bytes, or enough of them for Decode to refuse.
func Read(path string) ([]byte, error) {
	var data []byte
	file, err := os.Open(path)
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(file, MaxSize+1))
		err = errors.Join(err, file.Close())
	}
	if err == nil {
		return data, nil
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return nil, fmt.Errorf("cannot read %s: %w; check the path", path, err)
}

// Fault says why a file is not text, and where unless Line is 0.
type Fault struct {
	Line, Column int
	Message      string
}

// Decode returns a file as UTF-8, which it is unless a byte-order mark says UTF-16.
func Decode(data []byte) ([]byte, *Fault) {
	if len(data) > MaxSize {
		const message = "the file is larger than %d MB, which is the limit; is it data rather than a definition?"
		return nil, &Fault{Message: fmt.Sprintf(message, MaxSize>>20)}
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	end := textLength(text)
	if err == nil && end == len(text) {
		return text, nil
	}
	lines := Lines(text[:end])
	column := utf8.RuneCountInString(lines[len(lines)-1]) + 1
	return nil, &Fault{len(lines), column, "this is not UTF-8 text; save the file as UTF-8"}
}

// textLength returns how many leading bytes are UTF-8 text. A zero byte is not:
// it is the sign of UTF-16 without a byte-order mark.
func textLength(data []byte) int {
	end := 0
	for end < len(data) {
		r, size := utf8.DecodeRune(data[end:])
		if r == 0 || r == utf8.RuneError && size == 1 {
			break
		}
		end += size
	}
	return end
}

// Lines splits text at every kind of line end.
func Lines(text []byte) []string {
	return strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), "\n")
}
