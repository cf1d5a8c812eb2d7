package spark

import (
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"

	"github.com/riffle/riffle/internal/engine"
	"github.com/riffle/riffle/internal/sessionlog"
)

// appendRejects adds the rows of one task's file to the run's, inside the margins that both have.
func appendRejects(path, from string, margins engine.RejectMargins) error {
	var start int64
	if earlier, err := os.Stat(path); err == nil {
		if err := os.Truncate(path, earlier.Size()-int64(margins.After)); err != nil {
			return err
		}
		start = int64(margins.Before)
	}
	rows, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }() // It was only read.
	file, err := sessionlog.CreateReject(filepath.Dir(path), filepath.Base(path))
	if err != nil {
		return err
	}
	_, err = io.Copy(file, io.NewSectionReader(rows, start, math.MaxInt64-start))
	return errors.Join(err, file.Sync(), file.Close())
}
