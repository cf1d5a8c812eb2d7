package files

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/riffle/riffle/internal/operator"
)

// Divide implements operator.Divider, for a format that is read a file at a time.
func (in *Inputs) Divide(context.Context, int64) ([]operator.Piece, error) {
	paths, err := in.List()
	pieces := make([]operator.Piece, len(paths))
	for i, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, cannotRead(path, err)
		}
		pieces[i] = operator.Piece{Path: path, Bytes: info.Size(), FileBytes: info.Size()}
	}
	return pieces, err
}

// DivideWith makes d the source's Divider, unless its rows must be numbered from the first.
func (in *Inputs) DivideWith(b *operator.Binder, d operator.Divider) {
	if !in.source.RowNumberField.Given {
		b.Divider = d
	}
}

// IsDivided reports whether this run reads only some pieces of the source.
func (in *Inputs) IsDivided() bool { return in.cluster != nil && in.cluster.Pieces != nil }

// Pieces returns what this run is to read, in order.
func (in *Inputs) Pieces() ([]operator.Piece, error) {
	if in.IsDivided() {
		return in.cluster.Pieces, nil
	}
	paths, err := in.List()
	pieces := make([]operator.Piece, len(paths))
	for i, path := range paths {
		pieces[i].Path = path
	}
	return pieces, err
}

// CheckUnchanged refuses a file whose other pieces may have been read from other content.
func CheckUnchanged(piece operator.Piece, whole *io.SectionReader) error {
	if whole == nil || whole.Size() != piece.FileBytes {
		return fmt.Errorf("%s has changed since the job began; run again once nothing writes to it", piece.Path)
	}
	return nil
}
