package jsonl

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/files"
	"github.com/riffle/riffle/internal/connectors/files/records"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/bind"
)

// Target declares the jsonl target.
var Target = operator.Declaration{
	Role: operator.Target, Type: "jsonl", Help: "Writes JSON Lines: one object to a line.",
	New: func() operator.Definition { return &target{} },
}

type target struct {
	files.Target
	Fields []bind.Field `json:"fields" help:"The keys to write, matched by name. Left out, they are the fields that arrive."`

	columns []operator.TargetColumn
	// keys holds what goes before each value.
	keys [][]byte
}

func (t *target) Bind(b *operator.Binder) operator.Binding {
	t.columns = bind.TargetColumns(b, t.Fields)
	for _, c := range t.columns {
		t.keys = append(t.keys, append(appendString(nil, c.Name), ':'))
	}
	lines := &records.Target{
		Destination: t.BindFile(b), Input: b.Inputs[0].Schema, Columns: t.columns,
		Format: files.Format{Continue: continueFile}, NewFormatter: t.newFormatter,
	}
	return lines.Destination.Binding(b, t.columns, lines.Run)
}

func continueFile(existing *io.SectionReader) ([]byte, error) {
	start := make([]byte, 64)
	n, _ := existing.ReadAt(start, 0) // Copying the file meets any error again.
	start = bytes.TrimSpace(bytes.TrimPrefix(start[:n], []byte("\ufeff")))
	if len(start) > 0 && start[0] != '{' {
		return nil, errors.New("it does not hold JSON objects in UTF-8; use another file")
	}
	return records.MissingEnd(existing, []byte("\n")), nil
}

func (t *target) newFormatter() records.Formatter {
	var date []byte
	return func(dst []byte, columns []*column.Vector, row int) ([]byte, *operator.RowError) {
		dst = append(dst, '{')
		for c, v := range columns {
			if c > 0 {
				dst = append(dst, ',')
			}
			dst = append(dst, t.keys[c]...)
			switch {
			case v.Nulls[row]:
				dst = append(dst, "null"...)
			case v.Type.Kind == column.String:
				dst = appendString(dst, v.Strings[row])
			case v.Type.IsNumber() || v.Type.Kind == column.Boolean:
				dst = v.AppendText(dst, row)
			case t.columns[c].Rules.Layout != nil:
				date = t.columns[c].Rules.Layout.Append(date[:0], v.Instant(row))
				dst = appendString(dst, column.View(date))
			default:
				dst = append(v.AppendText(append(dst, '"'), row), '"')
			}
		}
		return append(dst, '}', '\n'), nil
	}
}

func appendString(dst []byte, text string) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // It fails only on invalid UTF-8, which no string holds.
	return dst
}
