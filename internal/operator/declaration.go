package operator

import (
	"slices"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
)

// Role is the list of a mapping in which a node stands.
type Role uint8

// The roles.
const (
	Source Role = iota
	Transformation
	Target
)

func (r Role) String() string { return [...]string{"source", "transformation", "target"}[r] }

// SmallestCache is the least cacheSize of a node that states no larger one.
const SmallestCache = 1 << 20

// Declaration is all that the rest of Riffle knows of one node type.
type Declaration struct {
	Role Role
	Type string
	Help string
	// Extensions are those by which commands know the files that a source reads.
	Extensions []string
	// LeastCache is the smallest cacheSize allowed, or 0 if the node holds no rows.
	LeastCache int64
	// New returns a pointer to a struct whose tags declare the properties; see
	// package property.
	New func() Definition
}

// Definition is one node's properties.
type Definition interface {
	// Inputs names the nodes that feed this one.
	Inputs() []property.Text
	// Bind checks the properties against the inputs, and reports every fault to
	// the Binder. It describes the outputs as well as it can even then, so that
	// the nodes downstream are checked too. It is called anew for each partition.
	Bind(*Binder) Binding
}

// Referrer is a Definition some of whose inputs are looked into, and do not flow
// through. Every partition gets all their rows, which are not counted as rows in.
type Referrer interface {
	References() []int
}

// Sorter is the Definition with which the plan makes inline and inserted sorts.
type Sorter interface {
	Definition
	// SortBy stands in for its properties.
	SortBy(keys []column.Key, perTransaction bool)
}

// Binding is a node, ready to run.
type Binding struct {
	// Outputs is empty for a target, or if the fields cannot be known.
	Outputs []Stream
	Run     func(Env) error

	// Callable is set by a node that expressions call, and that has no outputs.
	Callable Callable
	// Together, if set, says which rows the node must see in one partition.
	Together *Together
	Spread   Spread

	// Reads, unless nil, lists all that the node looks at in its one input. It rejects no such row.
	Reads []int
	// Spare, if set, is told before Run of the columns of its one output that nothing reads. They may be NULL.
	Spare func(unread []int)

	// Absorbs lists the inputs that are drained first, before anything is emitted.
	Absorbs []int
	// Interleaves is set if a Step or Run may wait for a Cursor or in Await.
	Interleaves bool
	// Awaited, if set, reports once all are bound whether another node waits for this one.
	Awaited func() bool
	// Skipped, if set, is called in place of Run when a target in Binder.After fails.
	Skipped func()
	// OnlyQueues is set if the cache holds nothing but waiting input, so that it needs no full share.
	OnlyQueues bool
	// Buffers is what the node holds beside its batches and its cache, such as a
	// decompressor's window. It is charged while the node runs, and auto caches get less.
	Buffers int64
}

// Stream describes the rows of one output.
type Stream struct {
	// Name follows the node's name and a dot, on a node with several outputs.
	Name   string
	Schema column.Schema
	// Order lists the keys by which the rows are known to be sorted.
	Order []column.Key
	// OrderRestarts is set if that holds only inside each transaction.
	OrderRestarts bool
	// Scrambled lists the columns that went through the sort which gave that order.
	// The sort has undone any order of their own that they had.
	Scrambled []int
	// Split says how the rows are divided among partitions, if that is by keys.
	Split Split
	// HasCommits is set if the rows may be divided into transactions.
	HasCommits bool
	// Bytes is the size of the files that the rows come from, or 0 if unknown.
	Bytes int64
}

// Split is a division of rows in which those with equal keys share a partition.
type Split struct {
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
			if key.Column = slices.Index(from, key.Column); key.Column < 0 {
				break
			}
			kept = append(kept, key)
		}
		return kept
	}
	kept := Stream{Schema: schema, Order: moved(s.Order), OrderRestarts: s.OrderRestarts, HasCommits: s.HasCommits, Bytes: s.Bytes}
	if keys := moved(s.Split.Keys); len(keys) == len(s.Split.Keys) {
		kept.Split = Split{s.Split.Method, keys}
	}
	for to, c := range from {
		if slices.Contains(s.Scrambled, c) && slices.Index(from, c) == to {
			kept.Scrambled = append(kept.Scrambled, to)
		}
	}
	return kept
}

// Range returns the numbers from 0 up to n.
func Range(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

// OneInput is embedded by the definition of a node with one input.
type OneInput struct {
	Input property.Text `json:"input,required" help:"The name of the node that feeds this one."`
}

// Inputs implements Definition.
func (o *OneInput) Inputs() []property.Text { return []property.Text{o.Input} }

// NoInput is embedded by the definition of a source.
type NoInput struct{}

// Inputs implements Definition.
func (NoInput) Inputs() []property.Text { return nil }

// Scoped is embedded by the definition of a node that can work on one
// transaction at a time.
type Scoped struct {
	Scope string `json:"scope" enum:"allInput,transaction" default:"allInput" help:"allInput drops transaction boundaries. transaction handles each transaction apart, and keeps them."`
}

// PerTransaction reports whether the scope is transaction.
func (s Scoped) PerTransaction() bool { return s.Scope == "transaction" }
