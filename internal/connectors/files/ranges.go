package files

import (
	"context"
	"fmt"
	"io"

	"github.com/riffle/riffle/internal/operator"
)

// Divide implements operator.Divider, for a format that is read a file at a time.
func (in *Inputs) Divide(context.Context, int64) ([]operator.FileRange, error) {
	ranges, err := in.wholeFiles()
	for i, r := range ranges {
		info, err := stat(r.Path)
		if err != nil {
			return nil, cannotRead(r.Path, err)
		}
		ranges[i].Bytes, ranges[i].FileBytes = info.Size(), info.Size()
	}
	return ranges, err
}

// Restrict implements operator.Divider.
func (in *Inputs) Restrict(ranges []operator.FileRange) { in.ranges = ranges }

// IsDivided reports whether this run reads only some ranges of the source.
func (in *Inputs) IsDivided() bool { return in.ranges != nil }

// Ranges returns what this run is to read, in order.
func (in *Inputs) Ranges() ([]operator.FileRange, error) {
	if in.IsDivided() {
		return in.ranges, nil
	}
	return in.wholeFiles()
}

func (in *Inputs) wholeFiles() ([]operator.FileRange, error) {
	paths, err := in.List()
	ranges := make([]operator.FileRange, len(paths))
	for i, path := range paths {
		ranges[i].Path = path
	}
	return ranges, err
}

// CheckUnchanged refuses a file whose other ranges may have been read from other content.
func CheckUnchanged(r operator.FileRange, whole *io.SectionReader) error {
	if whole == nil || whole.Size() != r.FileBytes {
		return fmt.Errorf("%s has changed since the job began; run again once nothing writes to it", r.Path)
	}
	return nil
}
