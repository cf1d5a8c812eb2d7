package csv

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/connectors/files"
	"github.com/riffle/riffle/internal/connectors/files/notation"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/bind"
	"github.com/riffle/riffle/internal/operator/rowops"
)

// Target declares the csv target.
var Target = operator.Declaration{
	Role: operator.Target, Type: "csv", Help: "Writes delimited text.",
	New: func() operator.Definition { return &target{} },
}

type target struct {
	files.Target
	syntaxProperties
	Fields         []bind.Field  `json:"fields" help:"The columns to write, matched by name. Left out, they are the fields that arrive."`
	HeaderPrefix   string        `json:"headerPrefix" help:"Text to begin the header with, such as #."`
	Quoting        string        `json:"quoting" enum:"needed,strings,all,none" default:"needed" help:"Which values are quoted. NULL never is."`
	LineEnd        property.Text `json:"lineEnd" default:"\n" help:"What ends a row: \"\\n\", \"\\r\\n\" or \"\\r\", or by name lf, crlf or cr."`
	NullValue      string        `json:"nullValue" help:"The text to write for NULL."`
	EscapeFormulas bool          `json:"escapeFormulas" default:"false" help:"Put an apostrophe before text that a spreadsheet would run as a formula."`
	AllowSplitRows bool          `json:"allowSplitRows" default:"false" help:"Without quoting, write a value that holds the delimiter or a line break as it is. Otherwise it is a row error."`

	input       column.Schema
	columns     []operator.TargetColumn
	destination *files.Destination
	encoding    files.Encoding
	style       style
}

func (t *target) Bind(b *operator.Binder) operator.Binding {
	t.input = b.Inputs[0].Schema
	t.columns = bind.TargetColumns(b, t.Fields)
	t.destination = t.BindFile(b)
	t.encoding = files.BindEncoding(b, t.Encoding)
	t.style = style{
		dialect: t.bindDialect(b), numbers: notation.BindNumbers(b, t.DecimalSeparator, t.ThousandsSeparator), quoting: t.Quoting,
		lineEnd: notation.LineEnd(t.LineEnd.Value), null: t.NullValue, escapeFormulas: t.EscapeFormulas,
	}
	t.style.delimiter = cmp.Or(t.style.delimiter, ",")
	if t.style.lineEnd == "" && t.LineEnd.Known {
		b.Errorf(t.LineEnd.At, `lineEnd cannot be %q; the choices are "\n", "\r\n" and "\r"`, t.LineEnd.Value)
	}
	if t.style.quote == 0 {
		t.style.quoting = "none"
		if t.Quoting == "all" || t.Quoting == "strings" {
			b.Errorf(b.At("quoting"), "quoting is %s, and there is no quote to do it with; remove one of the two settings",
				t.Quoting)
		}
	}
	if strings.Contains(t.NullValue, t.style.delimiter) || strings.ContainsAny(t.NullValue, "\r\n") {
		b.Errorf(b.At("nullValue"), "nullValue holds the delimiter or a line break, and NULL is never quoted; choose another")
	}
	if t.refusesSplits() {
		t.checkBareHeader(b)
	}
	return t.destination.Binding(b, t.columns, t.run)
}

// header returns the start of a new file, as UTF-8.
func (t *target) header() []byte {
	start := []byte(t.encoding.Preamble())
	if !t.Header {
		return start
	}
	names, s := make([]*column.Vector, len(t.columns)), t.style
	for i, c := range t.columns {
		names[i] = column.NewVector(column.Of(column.String), 1)
		names[i].Strings[0] = c.Name
	}
	if s.quoting == "strings" {
		s.quoting = "needed"
	}
	f := newFormatter(s, make([]operator.TargetColumn, len(names)))
	return f.appendRows(append(start, t.HeaderPrefix...), names, 0, 1)
}

func (t *target) format() (format files.Format, err error) {
	header, err := t.encoding.NewEncoder().Encode(t.header())
	if err != nil {
		return format, fmt.Errorf("the header cannot be written in %s; rename the fields, or choose another encoding",
			t.encoding.Name)
	}
	return files.Format{Header: header, Continue: t.continueFile}, nil
}

// continueFile holds a file that is appended to to the same header, and ends its last line.
func (t *target) continueFile(existing *io.SectionReader) ([]byte, error) {
	if err := t.encoding.CheckMark(existing); err != nil {
		return nil, err
	}
	want := bytes.TrimRight(bytes.TrimPrefix(t.header(), []byte(t.encoding.Preamble())), "\r\n")
	text, _ := t.encoding.Decode(existing)
	start, err := io.ReadAll(io.LimitReader(text, int64(len(want)+1)))
	if err != nil {
		return nil, err
	}
	if len(start) == 0 {
		return t.encoding.NewEncoder().Encode(t.header()[len(t.encoding.Preamble()):])
	}
	if t.Header && !bytes.EqualFold(bytes.TrimRight(start, "\r\n"), want) {
		return nil, fmt.Errorf("its header is not %s; write the same columns in the same order, or use another file",
			column.Quote(string(want)))
	}
	for _, end := range []string{"\n", "\r"} {
		encoded, _ := t.encoding.NewEncoder().Encode([]byte(end))
		last := make([]byte, len(encoded))
		if _, err := existing.ReadAt(last, existing.Size()-int64(len(last))); err == nil && bytes.Equal(last, encoded) {
			return nil, nil
		}
	}
	return t.encoding.NewEncoder().Encode([]byte(t.style.lineEnd))
}

// A writing is one run of a target.
type writing struct {
	*target
	output files.Output
	rows   int64 // used in InOrder
}

func (t *target) run(env operator.Env) error {
	w := &writing{target: t}
	format, err := t.format()
	if err == nil {
		w.output, err = t.destination.Open(env, format)
	}
	if err == nil {
		err = env.Input(0).Drain(w.newStep)
	}
	if err != nil {
		return err
	}
	return w.output.Finish(w.rows)
}

// A writer formats batches on one lane.
type writer struct {
	*writing
	lane      operator.Lane
	formatter *formatter
	encoder   *files.Encoder
	stretches []files.Stretch
	text      []byte
	ends      []int // of each stretch in text
}

func (w *writing) newStep(lane operator.Lane) operator.Step {
	own := &writer{writing: w, lane: lane, formatter: newFormatter(w.style, w.columns), encoder: w.encoding.NewEncoder()}
	converter := rowops.NewConverter(w.columns)
	return func(in *column.Batch) error {
		b, errs := converter.Convert(in)
		if !own.encoder.HoldsAll() {
			errs = own.addUnencodable(errs, b)
		}
		if w.refusesSplits() {
			errs = own.addSplitting(errs, b)
		}
		return lane.PassValid(b, w.input, errs, own.write)
	}
}

func (w *writer) addUnencodable(errs []operator.RowError, b *column.Batch) []operator.RowError {
	for c, v := range b.Columns[len(w.input):] {
		for row := 0; v.Type.Kind == column.String && row < b.Rows; row++ {
			if !v.Nulls[row] && !w.encoder.Holds(v.Strings[row]) {
				err := fmt.Errorf("%s has a character that %s cannot hold; replace it, or write UTF-8",
					v.Describe(row), w.encoding.Name)
				errs = append(slices.Clip(errs), operator.RowError{Row: row, Field: w.columns[c].Name, Err: err})
			}
		}
	}
	return rowops.FirstOfEachRow(errs)
}

func (w *writer) write(b *column.Batch) error {
	w.stretches = w.destination.Stretches(w.stretches[:0], b)
	w.text, w.ends = w.text[:0], w.ends[:0]
	for _, s := range w.stretches {
		start := len(w.text)
		w.text = w.formatter.appendRows(w.text, b.Columns[len(w.input):], s.Start, s.End)
		if !w.encoder.HoldsAll() {
			encoded, err := w.encoder.Encode(w.text[start:])
			if err != nil {
				return errors.Join(fmt.Errorf("the delimiter or another setting cannot be written in %s", w.encoding.Name), err)
			}
			w.text = append(w.text[:start], encoded...)
		}
		w.ends = append(w.ends, len(w.text))
	}
	return w.lane.InOrder(func() error {
		start := 0
		for i, s := range w.stretches {
			if s.Commit {
				w.output.EndTransaction()
			} else if err := w.output.Write(s.Path, w.text[start:w.ends[i]]); err != nil {
				return err
			}
			start = w.ends[i]
		}
		w.rows += int64(b.Rows)
		return nil
	})
}
