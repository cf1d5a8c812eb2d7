package files

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/riffle/riffle/internal/operator"
)

// Divide implements operator.Divider, for a format that is read a file at a time.
func (in *Inputs) Divide(context.Context, int64) ([]operator.FileRange, error) {
	paths, err := in.List()
	pieces := make([]operator.FileRange, len(paths))
	for i, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, cannotRead(path, err)
		}
		pieces[i] = operator.FileRange{Path: path, Bytes: info.Size(), FileBytes: info.Size()}
	}
	return pieces, err
}

// Restrict implements operator.Divider.
func (in *Inputs) Restrict(ranges []operator.FileRange) { in.ranges = ranges }

// IsDivided reports whether this run reads only some ranges of the source.
func (in *Inputs) IsDivided() bool { return in.ranges != nil }

// Pieces returns what this run is to read, in order.
func (in *Inputs) Pieces() ([]operator.FileRange, error) {
	if in.IsDivided() {
		return in.ranges, nil
	}
	paths, err := in.List()
	pieces := make([]operator.FileRange, len(paths))
	for i, path := range paths {
		pieces[i].Path = path
	}
	return pieces, err
}

// CheckUnchanged refuses a file whose other pieces may have been read from other content.
func CheckUnchanged(piece operator.FileRange, whole *io.SectionReader) error {
	if whole == nil || whole.Size() != piece.FileBytes {
		return fmt.Errorf("%s has changed since the job began; run again once nothing writes to it", piece.Path)
	}
	return nil
}
