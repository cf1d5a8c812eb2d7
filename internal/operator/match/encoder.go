package match

import (
	"encoding/binary"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/memory/kv"
)

// sideEncoder encodes the conditions of one side's rows. It serves one goroutine.
type sideEncoder struct {
	keys       *column.Encoder
	operands   []*column.Encoder
	nullsMatch bool
}

func (s *Spec) newSideEncoder(side Side, columns []int) sideEncoder {
	e := sideEncoder{keys: column.NewEncoder(side.Schema, side.Keys, columns), nullsMatch: s.NullsMatch}
	for _, operand := range side.Operands {
		e.operands = append(e.operands, column.NewEncoder(side.Schema, []column.Key{operand}, nil))
	}
	return e
}

func (e *sideEncoder) encode(b *column.Batch) {
	e.keys.Encode(b)
	for _, operand := range e.operands {
		operand.Encode(b)
	}
}

func (e *sideEncoder) cannotMatch(row int) bool {
	for _, operand := range e.operands {
		if operand.KeyHasNull(row) {
			return true
		}
	}
	return !e.nullsMatch && e.keys.KeyHasNull(row)
}

func (e *sideEncoder) fill(p *probe, row int) {
	p.key = e.keys.Key(row)
	p.cannotMatch = e.cannotMatch(row)
	p.operands = p.operands[:0]
	for _, operand := range e.operands {
		p.operands = append(p.operands, operand.Key(row))
	}
}

// entryEncoder makes the entries of the built side.
type entryEncoder struct {
	sideEncoder
	ranks     *column.Encoder // nil unless the policy needs them
	changing  *column.Encoder // nil unless the match is dynamic
	numbered  bool
	tag, made []byte
}

func (s *Spec) newEntryEncoder() *entryEncoder {
	e := &entryEncoder{sideEncoder: s.newSideEncoder(s.Build, s.Columns), numbered: s.KeepBuilt}
	if len(s.Changing) > 0 {
		compared := column.Ascending(s.Compared)
		for i := range compared {
			compared[i].FoldCase = s.FoldCase
		}
		e.changing = column.NewEncoder(s.Build.Schema, compared, s.Changing)
	}
	if s.Policy == First || s.Policy == Last {
		e.ranks = column.NewEncoder(s.Build.Schema, column.Ascending(s.Columns), nil)
	}
	return e
}

func (e *entryEncoder) encode(b *column.Batch) {
	e.sideEncoder.encode(b)
	if e.ranks != nil {
		e.ranks.Encode(b)
	}
	if e.changing != nil {
		e.changing.Encode(b)
	}
}

// entry returns that of a row, which lasts until the next call.
func (e *entryEncoder) entry(row int, arrival int64) []byte {
	var tag []byte
	if e.changing != nil {
		tag = e.changing.Records(row, row+1)
	} else if e.ranks != nil {
		tag = e.ranks.Key(row)
	} else if e.numbered {
		e.tag = binary.BigEndian.AppendUint64(e.tag[:0], uint64(arrival))
		tag = e.tag
	}
	e.made = kv.Append(e.made[:0], tag, e.keys.Payload(row))
	return e.made
}

func tagOf(entry []byte) []byte {
	tag, _, _ := kv.Split(entry)
	return tag
}

func rowOf(entry []byte) []byte {
	_, row, _ := kv.Split(entry)
	return row
}
