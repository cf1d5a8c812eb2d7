package operator

import (
	"context"
	"errors"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/memory/budget"
	"github.com/riffle/riffle/internal/memory/workdir"
	"github.com/riffle/riffle/internal/sessionlog"
)

// ErrStopped is what a node gets from a neighbour that failed, or from a run that
// is cancelled. It is never reported as the cause of a failure.
var ErrStopped = errors.New("stopped")

// Env is what the engine gives a running node.
type Env interface {
	Context() context.Context
	Log() *sessionlog.Logger
	// Memory is the account of the node's cache. It must be back to zero when Run returns.
	Memory() *budget.Account
	// CacheToAvoidSpill is a cacheSize, for the whole node, that would have spared this partition its spills so far.
	CacheToAvoidSpill() int64
	// Disk is where the cache spills.
	Disk() *workdir.Disk
	// OnSpillFile has notice called, in place of the usual log line, before each
	// spill file is made. It must be called before any row is read.
	OnSpillFile(notice func(path string))
	// Workers is the most lanes that work at once.
	Workers() int
	// LongestRow is the most bytes that a row may have.
	LongestRow() int

	// Input returns input i, in the order of Definition.Inputs.
	Input(i int) Input
	// Produce runs a Producer on each of several lanes, until one has nothing to take.
	Produce(newProducer func(Lane) Producer) error
	// Await waits for something that another node does. A node that calls it before
	// its inputs have ended must be bound as Interleaves.
	Await(done <-chan struct{}) error
	// IsRead reports whether any node reads an output.
	IsRead(output int) bool

	// Enlist hands a Participant to the commit coordinator. Nodes that share one each enlist it.
	Enlist(Participant)
	// Checkpoint has the coordinator commit what an enlisted participant holds so far.
	Checkpoint(Checkpointer) error
	// ReportRead adds to the bytes that a source has read, for the progress bar.
	ReportRead(bytes int)
	// ReportDropped counts rows that a target, by design, neither writes nor rejects, or
	// that a node with several outputs gives to none.
	ReportDropped(rows int)
	// FileOperation is called before an operation on a target's file. An error
	// from it stands for the operation's own; tests use it to fail each in turn.
	FileOperation(operation, path string) error
}

// Input is a stream to be read once, to its end, by Drain or by Cursor.
type Input interface {
	// Drain gives every batch to the Step of some lane, and returns after the last.
	Drain(newStep func(Lane) Step) error
	// Cursor returns a function that gives the batches in order, then nil. Each
	// lasts until the next call. A node that uses it must be bound as Interleaves.
	Cursor() func() (*column.Batch, error)
}

// Step handles one batch on one lane.
type Step func(*column.Batch) error

// Producer is one lane's part in making rows.
type Producer struct {
	// Take claims the next piece of work, or reports that none is left. The Takes
	// of all lanes run one at a time, and their order is the order of the rows.
	Take func() (bool, error)
	// Make turns the piece into batches and emits them, beside the other lanes.
	Make func() error
}

// Lane is one worker's way through a node. What is made for a lane serves one
// goroutine.
type Lane interface {
	// Emit passes a batch on through the node's first output.
	Emit(*column.Batch) error
	// EmitTo is Emit for any output.
	EmitTo(output int, b *column.Batch) error
	// InOrder runs work once all earlier batches have been through it.
	InOrder(work func() error) error
	// KeepTurn runs work after which later batches still wait for this one. For each batch or piece,
	// every Emit to one output, and every InOrder, must be inside KeepTurn unless it is the last.
	KeepTurn(work func() error) error
	// PassValid gives pass each stretch of b between the rows in error, which ascend,
	// and rejects those rows. The first columns of b are those of shown, and go
	// to the reject file.
	PassValid(b *column.Batch, shown column.Schema, errs []RowError, pass func(*column.Batch) error) error
	// Reject rejects one row of b at once. It is for targets, which pass nothing on.
	Reject(b *column.Batch, shown column.Schema, err RowError) error
}

// RowError says why one row of a batch cannot go on.
type RowError struct {
	Row int
	// Field may be empty, when the row as a whole is at fault.
	Field string
	Err   error
	// IsMeant marks a row that the mapping itself rejects. It is no error, so it does
	// not count towards stopOnErrors.
	IsMeant bool
	// Source is set by a source that reads text.
	Source *SourceText
}

// SourceText is where a rejected row stood, and its text there.
type SourceText struct {
	File string
	Line int64
	// Text is for people, and Raw is the same row as its source would read it, line end included.
	Text, Raw string
	Format    *RejectFormat
}

// RejectFormat is what must stand around rows for their source to read them from a file of their own.
type RejectFormat struct {
	Extension     string
	Before, After string
}

// NodeError is a failure of a run, with the node at which it happened.
type NodeError struct {
	Node string
	Err  error
}

func (e *NodeError) Error() string { return e.Node + ": " + e.Err.Error() }

func (e *NodeError) Unwrap() error { return e.Err }
