package spark

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"slices"
	"sync"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/rowops"
	"github.com/riffle/riffle/internal/plan/stages"
)

// A shuffle is a task's end of the rows that pass through Spark.
type shuffle struct {
	// arriving gives columns of rows, and is closed after the last.
	arriving chan *binaryColumn
	abandon  context.CancelCauseFunc
	task     int

	mu    sync.Mutex
	out   io.Writer
	bytes map[int]int64 // by Crossing
}

// newShuffle starts to read the task's input. That stays open for as long as Spark wants
// the task, so its end abandons the work.
func newShuffle(ctx context.Context, abandon context.CancelCauseFunc, in io.Reader, out io.Writer, task int) *shuffle {
	s := &shuffle{arriving: make(chan *binaryColumn), abandon: abandon, task: task, out: out, bytes: map[int]int64{}}
	go func() {
		defer abandon(errAbandoned)
		for rows := new(binaryColumn); rows.read(in) == nil; rows = new(binaryColumn) {
			if rows.len() == 0 {
				close(s.arriving)
				_, _ = io.Copy(io.Discard, in) // Any end is the same.
				return
			}
			select {
			case s.arriving <- rows:
			case <-ctx.Done():
				return
			}
		}
	}()
	return s
}

// read gives each row to the output that its stamp names.
func (s *shuffle) read(env operator.Env, crossings []*stages.Crossing) error {
	arrived, next := columnOf(), 0
	return env.Produce(func(lane operator.Lane) operator.Producer {
		decoders := make([]*arrivalDecoder, len(crossings))
		var rows [][]byte
		take := func() (bool, error) {
			if next == arrived.len() {
				select {
				case <-env.Context().Done():
					return false, operator.ErrStopped
				case arrived = <-s.arriving:
					if arrived == nil {
						return false, nil
					}
					next = 0
				}
			}
			output := arrived.value(next)[:2]
			most := column.BatchRows(len(crossings[binary.BigEndian.Uint16(output)].Stream.Schema))
			rows = rows[:0]
			for size := 0; next < arrived.len() && len(rows) < most && size < column.BatchBytes; next++ {
				row := arrived.value(next)
				if !bytes.HasPrefix(row, output) {
					break
				}
				rows = append(rows, row)
				size += len(row)
			}
			return true, nil
		}
		return operator.Producer{Take: take, Make: func() error {
			output := int(binary.BigEndian.Uint16(rows[0]))
			if decoders[output] == nil {
				decoders[output] = newArrivalDecoder(crossings[output])
			}
			return lane.EmitTo(output, decoders[output].decode(rows))
		}}
	})
}

// An arrivalDecoder turns the stamped rows of one Crossing into batches.
type arrivalDecoder struct {
	decoder   *column.RowDecoder
	batch     *column.Batch
	positions *column.Vector // the batch's last column, if they are wanted
}

func newArrivalDecoder(x *stages.Crossing) *arrivalDecoder {
	types := x.Stream.Schema.Types()
	d := &arrivalDecoder{decoder: column.NewRowFormat(types).NewDecoder(), batch: column.NewBatch(types)}
	d.positions = column.NewVector(column.Of(column.Bigint), 0)
	if x.Position != "" {
		d.batch.Columns = append(d.batch.Columns, d.positions)
	}
	return d
}

// decode takes the stamps off rows.
func (d *arrivalDecoder) decode(rows [][]byte) *column.Batch {
	d.positions.Resize(len(rows))
	for i, row := range rows {
		d.positions.Ints[i] = int64(binary.BigEndian.Uint64(row[2:]))
		rows[i] = row[stampSize:]
	}
	d.batch.Rows = len(rows)
	d.decoder.Decode(d.batch.Columns, rows)
	return d.batch
}

// write hands the rows of one Crossing to Spark.
func (s *shuffle) write(env operator.Env, crossings []*stages.Crossing, number int, schema column.Schema) error {
	x := crossings[number]
	output := 0
	for _, other := range crossings[:number] {
		if other.To == x.To && !other.IsWhole {
			output++
		}
	}
	keys := x.Keys
	payload := column.Range(len(schema))
	for _, name := range x.Restores {
		at := slices.IndexFunc(schema, func(f column.Field) bool { return f.Hidden && f.Name == name })
		keys = append(keys, column.Key{Column: at})
		payload = slices.DeleteFunc(payload, func(c int) bool { return c == at })
	}
	var written rowops.RowCounter
	return env.Input(0).Drain(func(lane operator.Lane) operator.Step {
		encoder := column.NewEncoder(schema, keys, payload)
		var keyColumn, rowColumn binaryColumn
		stamp := binary.BigEndian.AppendUint16(make([]byte, 0, stampSize), uint16(output))[:stampSize]
		var tieBreak []byte
		if x.SplitsTies {
			tieBreak = stamp
		}
		return func(b *column.Batch) error {
			before, err := written.Add(lane, b.Rows)
			if err != nil || b.Rows == 0 {
				return err
			}
			first := uint64(s.task)<<rowBits + uint64(before)
			encoder.Encode(b)
			keyColumn.reset()
			rowColumn.reset()
			for i := range b.Rows {
				binary.BigEndian.PutUint64(stamp[2:], first+uint64(i))
				keyColumn.add(encoder.Key(i), tieBreak)
				rowColumn.add(stamp, encoder.Payload(i))
			}
			return s.send(number, &keyColumn, &rowColumn)
		}
	})
}

func (s *shuffle) send(number int, keys, rows *binaryColumn) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.bytes[number] += int64(len(keys.data) + len(rows.data))
	if err := writeRecords(s.out, number, keys, rows); err != nil {
		s.abandon(errAbandoned)
		return operator.ErrStopped
	}
	return nil
}
