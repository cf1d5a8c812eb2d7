package operator

import (
	"slices"

	"github.com/riffle/riffle/internal/column"
)

// Stream describes the rows of one output.
type Stream struct {
	// Name follows the node's name and a dot, on a node with several outputs.
	Name   string
	Schema column.Schema
	// Order lists the keys by which the rows are known to be sorted.
	Order []column.Key
	// OrderRestarts is set if that holds only inside each transaction.
	OrderRestarts bool
	// Reordered lists the columns that went through the sort which gave that order.
	// The sort has undone any order of their own that they had.
	Reordered []int
	// Partitioning says how the rows are divided among partitions, if that is by keys.
	Partitioning Partitioning
	// HasCommits is set if the rows may be divided into transactions.
	HasCommits bool
	// Bytes is the size of the files that the rows come from, or 0 if unknown.
	Bytes int64
}

// Partitioning is a division of rows in which those with equal keys share a partition.
type Partitioning struct {
	Method string
	Keys   []column.Key
}

// Same returns the stream of a node that passes on some of the rows, unchanged.
func (s Stream) Same() Stream {
	s.Name = ""
	return s
}

// Keeping returns the stream of a node that keeps the rows in order, with the
// given fields. from gives the input column that each field copies, or -1.
func (s Stream) Keeping(schema column.Schema, from []int) Stream {
	moved := func(keys []column.Key) (kept []column.Key) {
		for _, key := range keys {
			key.Column = slices.Index(from, key.Column)
			if key.Column < 0 {
				break
			}
			kept = append(kept, key)
		}
		return kept
	}
	kept := Stream{
		Schema: schema, Order: moved(s.Order), OrderRestarts: s.OrderRestarts, HasCommits: s.HasCommits, Bytes: s.Bytes,
	}
	if keys := moved(s.Partitioning.Keys); len(keys) == len(s.Partitioning.Keys) {
		kept.Partitioning = Partitioning{s.Partitioning.Method, keys}
	}
	for to, c := range from {
		if slices.Contains(s.Reordered, c) && slices.Index(from, c) == to {
			kept.Reordered = append(kept.Reordered, to)
		}
	}
	return kept
}

// IsSortedBy reports whether the stream is proven to be in the order of the keys,
// or with perTransaction in that order inside each transaction.
func (s Stream) IsSortedBy(keys []column.Key, perTransaction bool) bool {
	if s.OrderRestarts && s.HasCommits && !perTransaction || len(keys) > len(s.Order) {
		return false
	}
	for i, want := range keys {
		have := s.Order[i]
		if want.Plain() != have.Plain() || s.rounds(want) != s.rounds(have) && (s.rounds(have) || i < len(keys)-1) {
			return false
		}
	}
	return true
}

// rounds reports whether a key compares its values as doubles, which may make different ones equal.
func (s Stream) rounds(key column.Key) bool {
	return key.As.Kind == column.Double && s.Schema[key.Column].Type.ExceedsDouble()
}

// WithoutCommits returns the stream of a node that drops transaction boundaries.
func (s Stream) WithoutCommits() Stream {
	if s.OrderRestarts && s.HasCommits {
		s.Order, s.Reordered = nil, nil
	}
	s.HasCommits, s.OrderRestarts = false, false
	return s
}
