package operator

import (
	"context"
	"slices"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/expression"
	"github.com/riffle/riffle/mapping"
)

// What a node says of itself so that a cluster can divide its work. A node that says
// nothing runs there as one task, which is always right.

// Spread says how a node's input may be divided among tasks, each with a binding of
// its own, without changing the result. Each task gets its rows in arrival order.
type Spread struct {
	Way Way
	// Why may say, for riffle explain, what makes the Way InSequence.
	Why string
	// Keys has, for each input, keys whose encodings can be compared with the others'.
	Keys map[int][]column.Key
	// Probe is the input whose order the output follows, for RowByRow and ByMatch.
	Probe int
	// Sorts is set if the node begins by sorting by Keys, so that its rows may come sorted.
	// With SplitsTies, rows of one key may also go to neighbouring tasks.
	Sorts, SplitsTies bool
	// KeepsUnmatched is set if the other input's unmatched rows come last, in their order.
	KeepsUnmatched bool
}

// Way is a kind of Spread.
type Way uint8

// The ways. Under RowByRow, ByKeyRange and Concatenated, the tasks' outputs, one after
// the other, are the node's.
const (
	// InSequence needs all the rows.
	InSequence Way = iota
	// RowByRow takes any stretch of the Probe, and all of each other input.
	RowByRow
	// ByKeyRange takes, from each input, the rows in one range of its Keys.
	ByKeyRange
	// ByMatch takes the rows with some values of Keys. The output must then be put back in order.
	ByMatch
	// Concatenated takes any stretch of its inputs laid end to end.
	Concatenated
)

// Stateless returns the Spread of a node that treats each row on its own, unless its
// expressions keep state.
func Stateless(compilers ...*expression.Compiler) Spread {
	if slices.ContainsFunc(compilers, func(c *expression.Compiler) bool { return c.Sequential }) {
		return Spread{Why: "its expressions keep state from row to row"}
	}
	return Spread{Way: RowByRow}
}

// InRanges returns the Spread of a node with one input, whose output is in the order of
// the keys. An order that is only promised can be checked only in one task.
func InRanges(in Stream, keys []column.Key, assurance Assurance) Spread {
	if len(keys) == 0 {
		return Spread{Why: "all its rows are one group"}
	}
	if assurance != Proven && !in.IsSortedBy(keys, false) {
		return Spread{Why: "it must check an order that is only promised"}
	}
	return Spread{Way: ByKeyRange, Keys: map[int][]column.Key{0: keys}}
}

// Divider is a source that can be read in pieces, apart.
type Divider interface {
	// Divide returns pieces of about size bytes where the format allows, in row order.
	Divide(ctx context.Context, size int64) ([]Piece, error)
}

// Piece is a file, or some of it.
type Piece struct {
	Path string
	// Bytes is about how much there is to read, and FileBytes the file's size when it was divided.
	Bytes, FileBytes int64
	// IsPartial is set if Start and End bound the piece, in the format's own unit.
	IsPartial  bool
	Start, End int64
	// Line is the number of the first line, in text.
	Line int64
	// IsRough is set while Start may stand inside a record. A Surveyor mends that.
	IsRough bool
}

// Surveyor is a Divider whose pieces must all be looked through before any is read.
type Surveyor interface {
	Survey(ctx context.Context, rough Piece) (Survey, error)
	// Settle returns the pieces as they are to be read, given the Survey of each rough one.
	Settle(pieces []Piece, surveys []Survey) []Piece
}

// Survey is what can be learnt of a rough piece without those before it. Each pair is
// for a start outside quotes, then for one inside.
type Survey struct {
	Lines      int64
	EndsInside [2]bool
	// After a start inside quotes, the first record begins at NextRecord, below
	// LinesAbove lines of the piece. It is 0 if none does.
	NextRecord, LinesAbove int64
}

// TargetFile is the one file that a target replaces.
type TargetFile struct {
	Path string
	// MakesFolder is set if a missing folder is to be made.
	MakesFolder bool
}

// Cluster is what the nodes of a plan know of being run on one.
type Cluster struct {
	// Pieces is, in a task, what its divided source is to read. It is set before any Run.
	Pieces []Piece
	// PartPaths gives, in a task, the file that each of its targets is to write.
	PartPaths map[string]string
}

// RefuseOnCluster reports something that only the local engine can do.
func (b *Binder) RefuseOnCluster(at mapping.Position, what, cure string) {
	if b.Cluster != nil {
		b.Errorf(at, "%s cannot run on Spark, since %s; %s, or use the local engine", b.Name, what, cure)
	}
}
