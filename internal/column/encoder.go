package column

import "github.com/riffle/riffle/internal/memory/kv"

// encodeSlack is the room that writers may overwrite past a value.
const encodeSlack = 8

// Encoder turns the rows of a batch into records, each a key and a payload, a
// column at a time. It serves one goroutine, and what it returns lasts until the
// next Encode.
//
// Records lie end to end, as package kv lays them out.
type Encoder struct {
	keys    []keyWriter
	format  *RowFormat
	columns []int

	out                     []byte
	starts                  []int // of each record, and of the end
	keySizes, payloadSizes  []int
	at                      []int
	payloadColumns, keyView []*Vector
}

// NewEncoder returns an encoder of those keys, whose payload is those columns of
// the schema. Either may be empty.
func NewEncoder(schema Schema, keys []Key, columns []int) *Encoder {
	e := &Encoder{format: NewRowFormat(Pick(schema.Types(), columns)), columns: columns}
	for _, key := range keys {
		if key.Collation != "" {
			e.keys = append(e.keys, keyWriter{Key: key, weigh: newWeigher(key.Collation)})
		}
		e.keys = append(e.keys, keyWriter{Key: key})
	}
	return e
}

// Format returns the layout of the payloads.
func (e *Encoder) Format() *RowFormat { return e.format }

// Encode makes a record of each row.
func (e *Encoder) Encode(b *Batch) {
	e.keySizes, e.payloadSizes = Resized(e.keySizes, b.Rows), Resized(e.payloadSizes, b.Rows)
	e.starts = Resized(e.starts, b.Rows+1)
	e.at = Resized(e.at, b.Rows)
	clear(e.keySizes)
	e.keyView = e.keyView[:0]
	for k := range e.keys {
		values := b.Columns[e.keys[k].Column]
		e.keys[k].load(values)
		if e.keys[k].weigh == nil {
			e.keyView = append(e.keyView, values)
		}
		e.keys[k].measure(e.keySizes)
	}
	e.payloadColumns = PickInto(e.payloadColumns, b.Columns, e.columns)
	e.format.measure(e.payloadColumns, e.payloadSizes)
	e.layOut()
	for k := range e.keys {
		e.keys[k].write(e.out, e.at)
	}
	// Key writers overrun what they write, so the payloads and sizes come after.
	e.closeGaps()
	if b.Rows > 0 {
		e.format.write(e.payloadColumns, e.out, e.at)
	}
	out, keySizes, payloadSizes := e.out, e.keySizes[:b.Rows], e.payloadSizes[:b.Rows]
	for i, start := range e.starts[:b.Rows] {
		kv.PutHeader(out[start:], keySizes[i], payloadSizes[i])
	}
}

// gap returns the room left after each record while keys are written. Without
// it, the overrun of a later key could cross a short payload and reach an
// earlier key of the next record.
func (e *Encoder) gap() int {
	if len(e.keys) > 1 && e.format.fixed < encodeSlack {
		return encodeSlack
	}
	return 0
}

// layOut places the records, and points at to where each key goes.
func (e *Encoder) layOut() {
	end, gap, rows := 0, e.gap(), len(e.keySizes)
	starts, at, payloadSizes := e.starts[:rows], e.at[:rows], e.payloadSizes[:rows]
	for i, keySize := range e.keySizes {
		starts[i] = end
		end += kv.HeaderSize(keySize, payloadSizes[i])
		at[i] = end + i*gap
		end += keySize + payloadSizes[i]
	}
	e.starts[len(e.keySizes)] = end
	e.out = Resized(e.out[:0], end+len(e.keySizes)*gap+encodeSlack)
}

// closeGaps moves each key back to its place in its record.
func (e *Encoder) closeGaps() {
	gap := e.gap()
	for i := 1; gap > 0 && i < len(e.at); i++ {
		key := e.out[e.at[i]-e.keySizes[i] : e.at[i]]
		e.at[i] -= i * gap
		copy(e.out[e.at[i]-len(key):], key)
	}
}

// Records returns the records of rows [start, end).
func (e *Encoder) Records(start, end int) []byte { return e.out[e.starts[start]:e.starts[end]] }

// Key returns the key of row i.
func (e *Encoder) Key(i int) []byte {
	end := e.starts[i+1] - e.payloadSizes[i]
	return e.out[end-e.keySizes[i] : end]
}

// Payload returns the payload of row i.
func (e *Encoder) Payload(i int) []byte {
	return e.out[e.starts[i+1]-e.payloadSizes[i] : e.starts[i+1]]
}

// KeyColumns returns the vectors that the keys were made from.
func (e *Encoder) KeyColumns() []*Vector { return e.keyView }

// KeyHasNull reports whether any key of row i is NULL.
func (e *Encoder) KeyHasNull(i int) bool {
	for _, v := range e.keyView {
		if v.Nulls[i] {
			return true
		}
	}
	return false
}
