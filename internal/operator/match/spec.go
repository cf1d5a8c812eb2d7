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

	"github.com/riffle/riffle/internal/column"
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

// Stats counts the rows of a match.
type Stats struct {
	// Duplicates counts the built rows that the conditions cannot tell from an earlier one.
	Built, Duplicates                 int64
	Matched, Unmatched, MatchedOnNull int64
}

// count adds one probing row.
func (s *Stats) count(matched bool, e *sideEncoder, row int) {
	if !matched {
		s.Unmatched++
		return
	}
	s.Matched++
	if e.nullsMatch && e.keys.KeyHasNull(row) {
		s.MatchedOnNull++
	}
}

// Add adds the counts of probing rows from other.
func (s *Stats) Add(other Stats) {
	s.Matched += other.Matched
	s.Unmatched += other.Unmatched
	s.MatchedOnNull += other.MatchedOnNull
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
	// cannotMatch is set if a NULL rules out any match.
	cannotMatch bool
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
