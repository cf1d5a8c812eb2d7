package sessionlog

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"
)

// Line is one line of a log.
type Line struct {
	Time    time.Time `json:"time"`
	Level   string    `json:"level"`
	Message string    `json:"msg"`
	Event   string    `json:"event"`
	Node    string    `json:"node"`
	Format  int       `json:"format"`
	// Raw is the line as it was written, without its end.
	Raw []byte `json:"-"`
}

// Read calls visit for each line in turn, holding one at a time. A last line
// that was cut off, as by a kill, is left out.
func Read(r io.Reader, visit func(*Line) error) error {
	lines := bufio.NewReaderSize(r, 64<<10)
	for number := 1; ; number++ {
		raw, err := lines.ReadBytes('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		line := &Line{Raw: bytes.TrimSpace(raw)}
		switch malformed := json.Unmarshal(line.Raw, line); {
		case err != nil && malformed != nil && (number > 1 || len(raw) == 0):
			return nil
		case malformed != nil || number == 1 && line.Format == 0:
			return fmt.Errorf("line %d is not a line of a session log; name a file that riffle run wrote", number)
		case line.Format > Format:
			return fmt.Errorf("the log has format %d, and this Riffle reads up to %d; use a newer Riffle", line.Format, Format)
		}
		if err := visit(line); err != nil {
			return err
		}
	}
}
