package mapping

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFileSize is the largest mapping, task or parameter file that is read.
const maxFileSize = 16 << 20

// Mapping is a mapping as it was written, with the task that runs it, if any.
type Mapping struct {
	Root *Value
	Task *Value
}

// Load reads a mapping, or a task and the mapping that it names. Its error is
// of type Findings. If only the mapping that a task names is at fault, the result
// holds the task.
func Load(path string) (*Mapping, error) {
	data, err := readFile(path, Position{File: path})
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse is Load for text that is already in memory. The path names it in
// findings, and places the files that a task refers to.
func Parse(path string, data []byte) (*Mapping, error) {
	root, err := parseObject(path, data)
	if err != nil {
		return nil, err
	}
	named := root.Get("mapping")
	if named == nil {
		return &Mapping{Root: root}, nil
	}
	if named.Kind != Text {
		return nil, Findings{{Position: named.Position, Message: `a task's "mapping" is the path of a mapping file, in quotes`}}
	}
	if data, err = readFile(named.Path(), named.Position); err != nil {
		return &Mapping{Task: root}, err
	}
	inner, err := parseObject(named.Path(), data)
	if err != nil {
		return &Mapping{Task: root}, err
	}
	if inner.Get("mapping") != nil {
		return nil, Findings{{Position: named.Position, Message: fmt.Sprintf("%s is a task; name the mapping that it runs", named.Path())}}
	}
	return &Mapping{Root: inner, Task: root}, nil
}

// Path returns a text as the path of another definition file: relative to the
// file that holds it.
func (v *Value) Path() string {
	if filepath.IsAbs(v.Text) {
		return v.Text
	}
	return filepath.Join(filepath.Dir(v.Position.File), v.Text)
}

func parseObject(path string, data []byte) (*Value, error) {
	data, err := decodeText(path, data)
	if err != nil {
		return nil, err
	}
	root, err := parseJSON(path, data)
	if err == nil && root.Kind != Object {
		return nil, Findings{{Position: root.Position, Message: `a mapping or task is a JSON object; begin it with {`}}
	}
	return root, err
}

// readFile reports a failure at the place that named the file.
func readFile(path string, namedAt Position) ([]byte, error) {
	var data []byte
	file, err := os.Open(path)
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(file, maxFileSize+1))
		err = errors.Join(err, file.Close())
	}
	if err == nil {
		return data, nil
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return nil, Findings{{Position: namedAt, Message: fmt.Sprintf("cannot read %s: %v; check the path", path, err)}}
}

// decodeText returns a file as UTF-8, which it is unless a byte-order mark says UTF-16.
func decodeText(path string, data []byte) ([]byte, error) {
	if len(data) > maxFileSize {
		return nil, Findings{{Position: Position{File: path}, Message: fmt.Sprintf("the file is larger than %d MB, which is the limit; is it data rather than a definition?", maxFileSize>>20)}}
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	end := textLength(text)
	if err == nil && end == len(text) {
		return text, nil
	}
	place := jsonParser{data: text, position: Position{path, 1, 1}}
	return nil, Findings{{Position: place.at(end), Message: "this is not UTF-8 text; save the file as UTF-8"}}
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
