package parquet

import (
	"context"

	"github.com/riffle/riffle/internal/connectors/files"
	"github.com/riffle/riffle/internal/operator"
)

// Divide implements operator.Divider. A partial piece is a range of row groups.
func (s *source) Divide(ctx context.Context, size int64) (pieces []operator.FileRange, err error) {
	wholes, err := s.inputs.Divide(ctx, size)
	for _, whole := range wholes {
		if whole.Bytes <= size {
			pieces = append(pieces, whole)
			continue
		}
		f, err := openFile(ctx, s.inputs, whole.Path)
		if err != nil {
			return nil, err
		}
		_ = f.Close() // It was only read.
		groups := int64(len(f.groups))
		count := max(min((whole.Bytes+size-1)/size, groups), 1)
		for i := range count {
			piece := whole
			piece.IsPartial, piece.Start, piece.End, piece.Bytes = true, groups*i/count, groups*(i+1)/count, whole.Bytes/count
			pieces = append(pieces, piece)
		}
	}
	return pieces, err
}

// narrow leaves only a piece's row groups of the file that was just opened.
func (r *reading) narrow(piece operator.FileRange) error {
	if err := files.CheckUnchanged(piece, r.file.data); err != nil {
		return err
	}
	for _, group := range r.groups[:piece.Start] {
		r.fileRows += group.NumRows
	}
	r.groups = r.groups[piece.Start:piece.End]
	return nil
}

// Restrict implements operator.Divider.
func (s *source) Restrict(ranges []operator.FileRange) { s.inputs.Restrict(ranges) }
