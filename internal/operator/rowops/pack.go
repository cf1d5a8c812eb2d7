package rowops

import (
	"encoding/binary"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/memory/kv"
	"github.com/riffle/riffle/internal/memory/spill"
	"github.com/riffle/riffle/internal/operator"
)

// Packer turns whole batches into messages for a queue: the number of commits,
// each commit, then a record for each row. It serves one goroutine.
type Packer struct {
	encoder *column.Encoder
	message []byte
}

// NewPacker returns a packer of batches with those fields.
func NewPacker(schema column.Schema) *Packer {
	return &Packer{encoder: column.NewEncoder(schema, nil, column.Range(len(schema)))}
}

// Pack returns a message that lasts until the next call.
func (p *Packer) Pack(b *column.Batch) []byte {
	p.message = binary.AppendUvarint(p.message[:0], uint64(len(b.Commits)))
	for _, commit := range b.Commits {
		p.message = binary.AppendUvarint(p.message, uint64(commit))
	}
	p.encoder.Encode(b)
	p.message = append(p.message, p.encoder.Records(0, b.Rows)...)
	return p.message
}

// Unpacker is the inverse of Packer.
type Unpacker struct {
	decoder *column.RowDecoder
	batch   *column.Batch
	rows    [][]byte
}

// NewUnpacker returns an unpacker of batches with those fields.
func NewUnpacker(schema column.Schema) *Unpacker {
	return &Unpacker{decoder: column.NewRowFormat(schema.Types()).NewDecoder(), batch: column.NewBatch(schema.Types())}
}

// Unpack returns a batch that lasts until the next call, while message is unchanged.
func (u *Unpacker) Unpack(message []byte) *column.Batch {
	next := func() int {
		n, size := binary.Uvarint(message)
		message = message[size:]
		return int(n)
	}
	u.batch.Commits, u.rows = u.batch.Commits[:0], u.rows[:0]
	for range next() {
		u.batch.Commits = append(u.batch.Commits, next())
	}
	for len(message) > 0 {
		var row []byte
		_, row, message = kv.Split(message)
		u.rows = append(u.rows, row)
	}
	u.batch.Rows = len(u.rows)
	u.decoder.Decode(u.batch.Columns, u.rows)
	return u.batch
}

// ReadBack empties a queue of packed batches, giving each to the Step of some lane.
func ReadBack(env operator.Env, batches *spill.Queue, schema column.Schema, newStep func(operator.Lane) operator.Step) error {
	return env.Produce(func(lane operator.Lane) operator.Producer {
		step := newStep(lane)
		unpacker := NewUnpacker(schema)
		var message []byte
		return operator.Producer{
			Take: func() (_ bool, err error) {
				if batches.IsEmpty() {
					return false, nil
				}
				message, err = batches.Pop(message)
				return true, err
			},
			Make: func() error { return step(unpacker.Unpack(message)) },
		}
	})
}
