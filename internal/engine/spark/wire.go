package spark

import (
	"encoding/binary"
	"io"
	"net"

	"github.com/riffle/riffle/internal/column"
)

// What passes between a task and the driver's function that runs it. A column is laid
// out as Arrow lays out binary values, so the driver copies no value on its own:
//
//	count uint32, offsets [count+1]uint32, bytes          all little-endian
//
// To the task go a column that holds the job, columns of rows, and an empty column. From
// it come a Crossing's number (int32), a column of keys and a column of rows, again and
// again, and last reportChannel with the task's number as its one key and the report as its row.
//
// A row begins with its stamp: which of the stage's shuffled Crossings it is on (uint16),
// and its position (uint64), both big-endian. So sorting rows as bytes restores their order.

const (
	reportChannel = -1
	stampSize     = 10
	// rowBits of a position number the row, and the rest its task.
	rowBits = 40
)

// A binaryColumn is values laid end to end.
type binaryColumn struct {
	offsets []byte
	data    []byte
}

func (c *binaryColumn) reset() {
	c.offsets = append(c.offsets[:0], 0, 0, 0, 0)
	c.data = c.data[:0]
}

func (c *binaryColumn) len() int { return len(c.offsets)/4 - 1 }

// add appends one value, which is head followed by tail.
func (c *binaryColumn) add(head, tail []byte) {
	c.data = append(append(c.data, head...), tail...)
	c.offsets = binary.LittleEndian.AppendUint32(c.offsets, uint32(len(c.data)))
}

func (c *binaryColumn) offset(i int) uint32 {
	return binary.LittleEndian.Uint32(c.offsets[4*i:]) - binary.LittleEndian.Uint32(c.offsets)
}

func (c *binaryColumn) value(i int) []byte { return c.data[c.offset(i):c.offset(i+1)] }

func (c *binaryColumn) write(w io.Writer) error {
	_, err := (&net.Buffers{binary.LittleEndian.AppendUint32(nil, uint32(c.len())), c.offsets, c.data}).WriteTo(w)
	return err
}

// read takes offsets that need not start at 0, as those of a slice of an Arrow array.
func (c *binaryColumn) read(r io.Reader) error {
	var count uint32
	if err := binary.Read(r, binary.LittleEndian, &count); err != nil {
		return err
	}
	c.offsets = column.Resized(c.offsets[:0], 4*(int(count)+1))
	if _, err := io.ReadFull(r, c.offsets); err != nil {
		return err
	}
	c.data = column.Resized(c.data[:0], int(c.offset(c.len())))
	_, err := io.ReadFull(r, c.data)
	return err
}

func columnOf(values ...[]byte) *binaryColumn {
	c := &binaryColumn{}
	c.reset()
	for _, value := range values {
		c.add(value, nil)
	}
	return c
}

func writeRecords(w io.Writer, channel int, keys, rows *binaryColumn) error {
	err := binary.Write(w, binary.LittleEndian, int32(channel))
	if err == nil {
		err = keys.write(w)
	}
	if err == nil {
		err = rows.write(w)
	}
	return err
}
