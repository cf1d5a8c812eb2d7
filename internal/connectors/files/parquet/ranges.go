package parquet

import (
	"context"

	"github.com/riffle/riffle/internal/connectors/files"
	"github.com/riffle/riffle/internal/operator"
)

// A divider divides files by their row groups, which a partial range counts.
type divider struct{ *files.Inputs }

func (d divider) Divide(ctx context.Context, size int64) (ranges []operator.FileRange, err error) {
	wholes, err := d.Inputs.Divide(ctx, size)
	for _, whole := range wholes {
		if whole.Bytes <= size {
			ranges = append(ranges, whole)
			continue
		}
		f, err := openFile(ctx, d.Inputs, whole.Path)
		if err != nil {
			return nil, err
		}
		_ = f.Close() // It was only read.
		groups := int64(len(f.groups))
		count := max(min((whole.Bytes+size-1)/size, groups), 1)
		for i := range count {
			part := whole
			part.IsPartial, part.Bytes = true, whole.Bytes/count
			part.Start, part.End = groups*i/count, groups*(i+1)/count
			ranges = append(ranges, part)
		}
	}
	return ranges, err
}

// narrow leaves only a range's row groups of the file that was just opened.
func (r *reading) narrow(part operator.FileRange) error {
	if err := files.CheckUnchanged(part, r.file.data); err != nil {
		return err
	}
	for _, group := range r.groups[:part.Start] {
		r.fileRows += group.NumRows
	}
	r.groups = r.groups[part.Start:part.End]
	return nil
}
