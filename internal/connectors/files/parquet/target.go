package parquet

import (
	"cmp"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/connectors/files"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/bind"
	"github.com/riffle/riffle/internal/operator/rowops"
)

// Target declares the parquet target.
var Target = operator.Declaration{
	Role: operator.Target, Type: "parquet", Help: "Writes Parquet files.",
	New: func() operator.Definition { return &target{} },
}

type target struct {
	files.Target
	Fields        []bind.Field  `json:"fields" help:"The columns to write, matched by name. Left out, they are the fields that arrive."`
	Compression   string        `json:"compression" enum:"snappy,zstd,gzip,none|uncompressed" default:"snappy" help:"How pages are compressed."`
	TimestampUnit string        `json:"timestampUnit" enum:"micros,millis,nanos,int96" default:"micros" help:"How a datetime is stored. One that the unit cannot hold is a row error."`
	RowGroupSize  property.Size `json:"rowGroupSize" default:"16MB" help:"How much a row group holds before it is compressed. The target takes three times that in memory."`

	input       column.Schema
	columns     []operator.TargetColumn
	stored      []*storedColumn
	destination *files.Destination
}

const usualGroup, smallestGroup, largestGroup = 16 << 20, 1 << 10, 1 << 30

func (t *target) Bind(b *operator.Binder) operator.Binding {
	t.input = b.Inputs[0].Schema
	t.columns = bind.TargetColumns(b, t.Fields)
	t.destination = t.BindFile(b)
	for i := range t.columns {
		c := &t.columns[i]
		c.Type = cmp.Or(c.Type, column.Of(column.String))
		t.stored = append(t.stored, storeAs(c.Field, t.TimestampUnit))
		if c.Rules.Layout != nil {
			b.Errorf(t.Fields[i].Format.At, "Parquet stores a date as a number, without a format; "+
				"remove it, or make text with TO_CHAR")
		}
	}
	t.RowGroupSize = cmp.Or(t.RowGroupSize, usualGroup)
	if t.RowGroupSize < smallestGroup || t.RowGroupSize > largestGroup {
		b.Errorf(b.At("rowGroupSize"), `rowGroupSize must be from %s to %s; write a size such as "64MB"`,
			property.Size(smallestGroup), property.Size(largestGroup))
	}
	if t.Append {
		b.Errorf(b.At("append"), "a Parquet file ends with the index of its rows, so it cannot be appended to; "+
			"write a new file for each run, and read them with a glob")
	}
	if files.IsCompressed(t.Path.Value) {
		b.Errorf(t.Path.At, `a Parquet file inside an archive cannot be read; name it .parquet, and set "compression"`)
	}
	if b.CommitsTransactions && b.Inputs[0].HasCommits {
		b.Errorf(b.At("type"), `a Parquet file is valid only once it is finished, `+
			`so it cannot keep the transactions before a failure; `+
			`set "commit": "end", or write another format`)
	}
	binding := t.destination.Binding(b, t.columns, t.run)
	binding.Buffers += 3 * int64(t.RowGroupSize)
	return binding
}

func (t *target) run(env operator.Env) error {
	output, err := t.destination.Open(env, files.Format{Header: []byte(magic)})
	if err != nil {
		return err
	}
	w := newWriting(t, output, env.Workers())
	if path, isOnly := t.destination.OnlyPath(); isOnly {
		_, err = w.file(path)
	}
	if err == nil {
		err = env.Input(0).Drain(w.newStep)
	}
	if err != nil {
		_ = w.awaitGroup() // The first fault is the one to report.
		return err
	}
	return w.finish()
}

func (w *writing) newStep(lane operator.Lane) operator.Step {
	converter, prepared := rowops.NewConverter(w.columns), make([]column.Vector, len(w.columns))
	var (
		batch     column.Batch
		errs      []operator.RowError
		stretches []files.Stretch
		sizes     []int64
	)
	write := func(b *column.Batch) error {
		columns := b.Columns[len(w.input):]
		stretches = w.destination.Stretches(stretches[:0], b)
		sizes = w.measure(sizes, columns, b.Rows)
		return lane.InOrder(func() error { return w.add(columns, stretches, sizes) })
	}
	return func(in *column.Batch) error {
		converted, unconverted := converter.Convert(in)
		batch.Rows, batch.Columns = in.Rows, append(batch.Columns[:0], converted.Columns...)
		errs = append(errs[:0], unconverted...)
		for i, c := range w.stored {
			if c.prepare == nil {
				continue
			}
			from, to := batch.Columns[len(w.input)+i], &prepared[i]
			to.Type, batch.Columns[len(w.input)+i] = c.typ, to
			to.Resize(in.Rows)
			copy(to.Nulls, from.Nulls)
			for row, isNull := range from.Nulls {
				if isNull {
					continue
				}
				if err := c.prepare(to, from, row); err != nil {
					errs = append(errs, operator.RowError{Row: row, Field: c.Name, Err: err})
				}
			}
		}
		return lane.PassValid(&batch, w.input, rowops.FirstOfEachRow(errs), write)
	}
}

// measure returns the bytes that the rows before each row, and before the end, take in a row group.
func (t *target) measure(sizes []int64, columns []*column.Vector, rows int) []int64 {
	sizes = column.Resized(sizes, rows+1)
	clear(sizes)
	var fixed int64
	for i, c := range t.stored {
		fixed += int64(1 + cmp.Or(c.width, 4))
		if c.width > 0 {
			continue
		}
		for row, text := range columns[i].Strings {
			if !columns[i].Nulls[row] {
				sizes[row+1] += int64(len(text))
			}
		}
	}
	for row := range rows {
		sizes[row+1] += sizes[row] + fixed
	}
	return sizes
}
