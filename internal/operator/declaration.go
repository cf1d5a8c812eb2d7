package operator

import (
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/property"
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

// Binding is a node, ready to run.
type Binding struct {
	// Outputs is empty for a target, or if the fields cannot be known.
	Outputs []Stream
	Run     func(Env) error

	// Absorbs lists the inputs that are drained first, before anything is emitted.
	Absorbs []int
	// References lists the inputs that are looked into, and not counted as rows in.
	References []int
	// Interleaves is set if a Step or Run may wait for a Cursor or in Await.
	Interleaves bool
	// Awaited, if set, reports once all are bound whether another node waits for this one.
	Awaited func() bool
	// Skipped, if set, is called in place of Run when a target in Binder.After fails.
	Skipped func()
	// OnlyQueues is set if the cache holds nothing but waiting input.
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
	// HasCommits is set if the rows may be divided into transactions.
	HasCommits bool
	// Bytes is the size of the files that the rows come from, or 0 if unknown.
	Bytes int64
}

// Same returns the stream of a node that passes on some of the rows, unchanged.
func (s Stream) Same() Stream {
	s.Name = ""
	return s
}

// Keeping returns the stream of a node that keeps the rows in order, with the
// given fields. from gives the input column that each field copies, or -1.
func (s Stream) Keeping(schema column.Schema, from []int) Stream {
	kept := Stream{Schema: schema, HasCommits: s.HasCommits, Bytes: s.Bytes}
	for _, key := range s.Order {
		to := -1
		for i := len(from) - 1; i >= 0; i-- {
			if from[i] == key.Column {
				to = i
			}
		}
		if key.Column = to; to < 0 {
			break
		}
		kept.Order = append(kept.Order, key)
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
