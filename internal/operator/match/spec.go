// Package match finds, for each row of one stream, the rows of another that meet
// some conditions. The Joiner and the Lookup are both made of it.
//
// One side is built into something that can be searched, and the other probes it.
// There are four ways to search, which all give the same matches in the same order:
//
//	a hash table        for equalities, while the built side fits the cache
//	a merge             for equalities, when both sides are sorted
//	sort, merge, sort   for equalities beyond the cache: see spilled.go
//	a tree of pages     for inequalities, and for probes that cannot wait
package match

import (
	"bytes"
	"encoding/binary"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/memory/kv"
	"github.com/riffle/riffle/internal/operator"
)

// Spec describes a match.
type Spec struct {
	Build, Probe Side
	// Comparisons has one item for each of the sides' Operands.
	Comparisons []Comparison
	// Columns lists those of the built side that are wanted.
	Columns []int
	Policy  Policy
	// NullsMatch makes NULL equal to NULL.
	NullsMatch bool
	// Sorted is set if both sides come in the order of their Keys.
	Sorted bool
	// KeepProbed and KeepBuilt pass on the rows of that side that match nothing.
	KeepProbed, KeepBuilt bool
	// KeepCommits passes on the probing side's commits.
	KeepCommits bool
	// SinkTakesTurn is set if the Sink calls Lane.InOrder itself.
	SinkTakesTurn bool
	// Changing lists more columns of the built side, which probes may change, and
	// Compared those of them that make a row differ. See dynamic.go.
	Changing, Compared []int
	// FoldCase ignores letter case in Compared.
	FoldCase bool
}

// Side is one input.
type Side struct {
	Input int
	operator.Stream
	// Keys must equal the other side's, and Operands meet the Comparisons.
	Keys, Operands []column.Key
	// OrderProof is how far its order can be relied on, under Sorted.
	OrderProof operator.OrderProof
}

// Comparison has a bit for less, equal and greater, from the lowest. It is met
// when the built value stands to the probing one in a way whose bit is set.
type Comparison uint8

// The bits of a Comparison.
const (
	Less Comparison = 1 << iota
	Equal
	Greater
)

func (c Comparison) isMet(built, probing []byte) bool {
	return c>>(bytes.Compare(built, probing)+1)&1 != 0
}

// Policy says which of several matches a row gets.
type Policy uint8

// The policies. First and Last go by the operands, then by the wanted columns.
const (
	All Policy = iota
	// Any is the first that arrived.
	Any
	First
	Last
	// Single marks a row that has more than one as Ambiguous.
	Single
)

// Stats counts what a match met.
type Stats struct {
	// Duplicates counts the built rows that the conditions cannot tell from an earlier one.
	Built, Duplicates                 int64
	Matched, Unmatched, MatchedOnNull int64
}

// A finder gives the entries that one probe matches. An entry is a record whose
// payload is a built row. Its key, the tag, is what the search needs beside: the
// row's rank under First and Last, its arrival number under KeepBuilt, or a record
// of its Compared and Changing columns.
type finder interface {
	seek(p *probe) error
	// next returns nil after the last entry. Each lasts until the next call.
	next() ([]byte, error)
}

// A probe is what is sought for one row.
type probe struct {
	key      []byte
	hash     uint64
	operands [][]byte
	// isHopeless is set if a NULL rules out any match.
	isHopeless bool
}

// keeps says what happens to an entry that comes for a key which has count
// entries already, of which the first is given.
func (p Policy) keeps(entry, first []byte, count int) (added, replaces bool) {
	if count == 0 || p == All || p == Single && count == 1 {
		return true, false
	}
	order := bytes.Compare(tagOf(entry), tagOf(first))
	return false, p == First && order < 0 || p == Last && order > 0
}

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

func (e *sideEncoder) isHopeless(row int) bool {
	for _, operand := range e.operands {
		if operand.KeyHasNull(row) {
			return true
		}
	}
	return !e.nullsMatch && e.keys.KeyHasNull(row)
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
	if e.sideEncoder.encode(b); e.ranks != nil {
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
