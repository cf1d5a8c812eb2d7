package operator

import (
	"context"
	"errors"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/mapping"
)

// Binding is all that Bind has learnt of a node.
type Binding struct {
	// Outputs is empty for a target, or if the fields cannot be known.
	Outputs []Stream
	// Written lists a target's columns.
	Written []TargetColumn
	// Callable is set by a node that expressions call, and that has no outputs.
	Callable Callable
	// Orders lists those that the node needs. Where one calls for a sort, the plan inserts it and binds the node again.
	Orders   []Order
	Division Division
	// SetsFlags is set by a node that replaces the update flag of its rows.
	SetsFlags *Flags
	// Notes records decisions for riffle explain.
	Notes []string

	// The package comment says when each of these is called. Only Run is required.
	Link    func(*Resources)
	Inspect *Inspection
	Open    func() error
	Run     func(Env) error
	Close   func() error

	// Reads, unless nil, lists all that the node looks at in its one input. It rejects no such row.
	Reads []int
	// Prune, if set, is told before Run of the columns of its one output that nothing reads. They may be NULL.
	Prune func(unread []int)

	// Absorbs lists the inputs that are drained first, before anything is emitted.
	Absorbs []int
	// Interleaves is set if a Step or Run may wait for a Cursor or in Await.
	Interleaves bool
	// Awaited, if set, reports once all are linked whether another node waits for this one.
	Awaited func() bool
	// Skipped, if set, is called in place of Run when a target in Binder.After fails.
	Skipped func()
	// OnlyQueues is set if the cache holds nothing but waiting input, so that it needs no full share.
	OnlyQueues bool
	// Buffers is what the node holds beside its batches and its cache, such as a
	// decompressor's window. It is charged while the node runs, and auto caches get less.
	Buffers int64
}

// Inspection is how a source learns from its data the fields that it does not declare.
type Inspection struct {
	// At is where a failure to do so is reported.
	At mapping.Position
	// Complete reads what it must, and fills in the Binding. Its error says why the source cannot be read.
	Complete func(context.Context, *Binding) error
}

// ErrNotRunning is what reading Settings.Stdin gives while a plan is only checked.
var ErrNotRunning = errors.New("standard input is not read before the run")

// TargetColumn is one column that a target writes.
type TargetColumn struct {
	column.Field
	// From is the input column that feeds it, or -1.
	From  int
	Rules column.Rules
}

// Flags says which update flags, beside DD_INSERT, some rows may have.
type Flags struct{ Update, Delete bool }

// Order is an order in which a node needs one of its inputs.
type Order struct {
	Input int
	Keys  []column.Key
	// PerTransaction is set if it may start again in each transaction.
	PerTransaction bool
}

// OrderProof is how far a node can rely on an order.
type OrderProof uint8

// The kinds of proof.
const (
	// Proven needs no check.
	Proven OrderProof = iota
	// ToCheck is only promised, and must be checked as rows pass.
	ToCheck
	// Unchecked rows are to be taken as they come.
	Unchecked
	// NotInserted is ToCheck where the session's settings kept a sort from being inserted.
	NotInserted
)
