package sessionlog

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Line is one line of a log.
type Line struct {
	Time    time.Time `json:"time"`
	Level   string    `json:"level"`
	Message string    `json:"msg"`
	Event   string    `json:"event"`
	Node    string    `json:"node"`
	// Partition is nil unless the node has several.
	Partition *int `json:"partition"`
	Format    int  `json:"format"`
	// Raw is the line as it was written, without its end. It lasts until the next line is read.
	Raw []byte `json:"-"`
}

const (
	longestFirstLine = 1 << 20
	// longestLine has room for the longest row, twice, with every byte escaped.
	longestLine = 1 << 30
)

// Read calls visit for each line in turn, holding one at a time. A last line
// that was cut off, as by a kill, is left out. So are the lines that skip, if
// set, picks by their text.
func Read(r io.Reader, skip func(raw []byte) bool, visit func(*Line) error) error {
	number, isFirst, isWhole := 0, true, true
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(make([]byte, 64<<10), longestLine)
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		advance, token, err := bufio.ScanLines(data, atEOF)
		isWhole = advance > 0 && data[advance-1] == '\n'
		if isFirst && advance == 0 && len(data) > longestFirstLine {
			return 0, nil, notALog(number + 1)
		}
		return advance, token, err
	})
	for lines.Scan() {
		number++
		raw := bytes.TrimSpace(lines.Bytes())
		if len(raw) == 0 || !isFirst && skip != nil && skip(raw) {
			continue
		}
		line, err := parseLine(raw)
		switch {
		case err != nil && !isWhole && !isFirst:
			return nil
		case isFirst && (err != nil || line.Format == 0):
			return notALog(number)
		case err != nil:
			return fmt.Errorf("line %d is damaged: it is not the JSON that Riffle wrote; "+
				"remove that line from a copy to read the rest", number)
		case line.Format > Format:
			return fmt.Errorf("the log has format %d, and this Riffle reads up to %d; use a newer Riffle",
				line.Format, Format)
		}
		if err := visit(line); err != nil {
			return err
		}
		isFirst = false
	}
	return lines.Err()
}

func notALog(number int) error {
	return fmt.Errorf("line %d is not the start of a session log; name a file that riffle run wrote", number)
}

func parseLine(raw []byte) (*Line, error) {
	line := &Line{Raw: raw}
	return line, line.Decode(line)
}

// Decode reads the line's fields into a struct.
func (l *Line) Decode(fields any) error {
	return json.Unmarshal(l.Raw, fields, jsontext.AllowInvalidUTF8(true))
}

// IsRow reports whether a line is a row event as Riffle writes it, without parsing it.
func IsRow(raw []byte) bool { return bytes.HasPrefix(raw, []byte(`{"event":"row",`)) }

// Last returns a file's last whole line, or nil if it finds none near the end.
func Last(file *os.File) (*Line, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	for size := int64(16 << 10); size <= 64<<20; size *= 4 {
		tail := make([]byte, min(size, info.Size()))
		if _, err := file.ReadAt(tail, info.Size()-int64(len(tail))); err != nil {
			return nil, err
		}
		for _, raw := range slices.Backward(bytes.Split(tail, []byte("\n"))) {
			if line, err := parseLine(bytes.TrimSpace(raw)); err == nil && line.Event != "" {
				return line, nil
			}
		}
		if size >= info.Size() {
			break
		}
	}
	return nil, nil
}
