package postgres

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"math"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/connectors/database/server"
	"github.com/riffle/riffle/internal/operator"
)

// tuples holds a batch of inserts in COPY's binary format, which the server need not parse.
type tuples struct {
	*writer
	data []byte
	// starts[i] is where row i begins, and the last is the end.
	starts []int
}

const (
	binaryHeader  = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00" + "\x00\x00\x00\x00"
	binaryTrailer = "\xff\xff"
	nullLength    = "\xff\xff\xff\xff"
	// epochDay is 2000-01-01, from which the server counts.
	epochDay = 10957
)

var network = binary.BigEndian

func (t *tuples) Encode(vectors []*column.Vector, errs []operator.RowError) []operator.RowError {
	data, starts := t.data[:0], append(t.starts[:0], 0)
	for row := range vectors[0].Len() {
		data = network.AppendUint16(data, uint16(len(vectors)))
		for i, v := range vectors {
			data = append(data, nullLength...)
			if v.Nulls[row] {
				continue
			}
			longer, err := t.binaryFormats[i](data, v, row)
			if err != nil {
				errs = append(errs, operator.RowError{Row: row, Field: t.Fields[i].Name, Err: err})
				continue
			}
			network.PutUint32(longer[len(data)-len(nullLength):], uint32(len(longer)-len(data)))
			data = longer
		}
		starts = append(starts, len(data))
	}
	t.data, t.starts = data, starts
	return errs
}

func (t *tuples) Apply(ctx context.Context, start int, actions []dialect.Action) (dialect.Misses, error) {
	rows := t.data[t.starts[start]:t.starts[start+len(actions)]]
	file := io.MultiReader(strings.NewReader(binaryHeader), bytes.NewReader(rows), strings.NewReader(binaryTrailer))
	_, err := t.conn.conn.CopyFrom(ctx, file, t.copying+" (FORMAT binary)")
	return dialect.Misses{}, t.conn.explain(ctx, err)
}

// newBinaryFormat returns nil unless the column holds the field's own kind of value. The
// formatter of its text, asText, knows which values the column would change.
func newBinaryFormat(from column.Type, declared string, asText server.Formatter) server.Formatter {
	switch to, _ := server.Parts(declared); {
	case to == "bigint" && from.IsWhole():
		return func(dst []byte, v *column.Vector, row int) ([]byte, error) {
			return network.AppendUint64(dst, uint64(v.Ints[row])), nil
		}
	case to == "integer" && from.Kind == column.Integer:
		return func(dst []byte, v *column.Vector, row int) ([]byte, error) {
			return network.AppendUint32(dst, uint32(v.Ints[row])), nil
		}
	case to == "boolean" && from.Kind == column.Boolean:
		return func(dst []byte, v *column.Vector, row int) ([]byte, error) {
			return append(dst, byte(v.Ints[row])), nil
		}
	case to == "double" && from == column.Of(column.Double):
		return func(dst []byte, v *column.Vector, row int) ([]byte, error) {
			return network.AppendUint64(dst, math.Float64bits(v.Floats[row]+0)), nil // Adding makes -0 into 0.
		}
	case to == "date" && from.Kind == column.Date:
		return func(dst []byte, v *column.Vector, row int) ([]byte, error) {
			return network.AppendUint32(dst, uint32(v.Ints[row]-epochDay)), nil
		}
	case to == "timestamp" && from.IsTime():
		return func(dst []byte, v *column.Vector, row int) ([]byte, error) {
			_, err := asText(dst, v, row)
			instant := v.Instant(row)
			return network.AppendUint64(dst, uint64((instant.Hi-column.Midnight(epochDay).Hi)*1e6+int64(instant.Lo/1e3))), err
		}
	case to == "numeric" && (from.IsWhole() || from.Kind == column.Decimal):
		return func(dst []byte, v *column.Vector, row int) ([]byte, error) {
			text, err := asText(dst, v, row)
			if err != nil {
				return nil, err
			}
			var room [48]byte
			return appendNumeric(text[:len(dst)], append(room[:0], text[len(dst):]...)), nil
		}
	case to == "bytea" && from.Kind == column.Binary:
		return asText
	case (to == "text" || to == "varchar" || to == "char") && from.Kind == column.String:
		return func(dst []byte, v *column.Vector, row int) ([]byte, error) {
			if strings.IndexByte(v.Strings[row], 0) >= 0 {
				return nil, errZeroByte
			}
			return asText(dst, v, row)
		}
	}
	return nil
}

// appendNumeric writes a number such as -12.50 in base 10000. Before those digits stand
// their count, the power of the first, the sign, and the number of decimals.
func appendNumeric(dst, text []byte) []byte {
	const negative = 0x4000
	var sign uint16
	if text[0] == '-' {
		sign, text = negative, text[1:]
	}
	whole, fraction, _ := bytes.Cut(text, []byte{'.'})
	before, after := (len(whole)+3)/4, (len(fraction)+3)/4
	for _, n := range [...]uint16{uint16(before + after), uint16(before - 1), sign, uint16(len(fraction))} {
		dst = network.AppendUint16(dst, n)
	}
	digit, filled := uint16(0), 4*before-len(whole)
	for _, part := range [...][]byte{whole, fraction, []byte("000")[:4*after-len(fraction)]} {
		for _, c := range part {
			digit = digit*10 + uint16(c-'0')
			filled++
			if filled == 4 {
				dst = network.AppendUint16(dst, digit)
				digit, filled = 0, 0
			}
		}
	}
	return dst
}
