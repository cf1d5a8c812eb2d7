package spark

import (
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"

	"github.com/riffle/riffle/internal/engine"
)

// appendRejects adds the rows of one task's file to the run's, inside the frame that both have.
func appendRejects(path, from string, frame engine.RejectFrame) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	var start int64
	if earlier, err := os.Stat(path); err == nil {
		if err := os.Truncate(path, earlier.Size()-int64(frame.After)); err != nil {
			return err
		}
		start = int64(frame.Before)
	}
	rows, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }() // It was only read.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, io.NewSectionReader(rows, start, math.MaxInt64-start))
	return errors.Join(err, file.Sync(), file.Close())
}
