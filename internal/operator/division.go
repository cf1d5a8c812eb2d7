package operator

import (
	"context"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/mapping"
)

// Division says how a node's work divides, among a mapping's partitions and among a cluster's
// tasks. The zero value lets partitions hold any rows, and runs as one task, which is always right.
type Division struct {
	// Keys has, for each input, the keys by which the node groups, matches or orders rows. The lists
	// correspond, so their encodings can be compared. Empty lists make all rows one group.
	Keys map[int][]column.Key
	// Grouping says whether rows with equal Keys must share a partition.
	Grouping Grouping
	// Promised gives the order that each input is promised to have, which dividing it anew must keep.
	Promised map[int][]column.Key
	// IsOnlyGrouped is set if the promise is of groups, in no order that a merge could keep.
	IsOnlyGrouped bool
	// GivesEachKeyOnce is set if the node makes one row of all those with equal keys.
	GivesEachKeyOnce bool
	// KeepsUnmatched is set for each input whose rows go on even if they match nothing.
	KeepsUnmatched map[int]bool

	// Way says which rows a task may be given, in arrival order, without changing the result.
	Way Way
	// Why may say, for riffle explain, what makes the Way InSequence.
	Why string
	// Probe is the input whose order the output follows, for RowByRow and ByMatch.
	Probe int
	// Sorts is set if the node begins by sorting by Keys, so that its rows may come sorted.
	Sorts bool
	// Divider is set by a source that can be read in ranges, and File by a target that
	// only replaces one file, and so could write it in parts.
	Divider Divider
	File    *TargetFile
	// LocalOnly lists what keeps the node from running on a cluster at all.
	LocalOnly []Obstacle
}

// Grouping is how far a node needs rows with equal keys together.
type Grouping uint8

// The groupings.
const (
	// Ungrouped partitions may hold any rows.
	Ungrouped Grouping = iota
	// KeysPreferred is Ungrouped, but a partitioner that names no keys takes the node's.
	KeysPreferred
	// KeysTogether needs all rows with equal keys in one partition.
	KeysTogether
)

// Way is how a node's input may be dealt among tasks.
type Way uint8

// The ways. Under RowByRow, ByKeyRange and Concatenated, the tasks' outputs, one after
// the other, are the node's.
const (
	// InSequence needs all the rows.
	InSequence Way = iota
	// RowByRow takes any stretch of the Probe, and all of each other input.
	RowByRow
	// ByKeyRange takes, from each input, the rows in one range of its keys.
	ByKeyRange
	// ByMatch takes the rows with some values of the keys. The output must then be put back in order.
	ByMatch
	// Concatenated takes any stretch of its inputs laid end to end.
	Concatenated
)

// Obstacle is something that only the local engine can do.
type Obstacle struct {
	At          mapping.Position
	Cause, Cure string
}

// Divider is a source whose files can be read in ranges, apart.
type Divider interface {
	// Divide returns ranges of about size bytes where the format allows, in row order.
	Divide(ctx context.Context, size int64) ([]FileRange, error)
	// Restrict, before Run, has it read only those.
	Restrict([]FileRange)
}

// FileRange is a file, or some of it.
type FileRange struct {
	Path string
	// Bytes is about how much there is to read, and FileBytes the file's size when it was divided.
	Bytes, FileBytes int64
	// IsPartial is set if Start and End bound the range, in the format's own unit.
	IsPartial  bool
	Start, End int64
	// Line is the number of the first line, in text.
	Line int64
	// IsRough is set while Start may stand inside a record. A BoundaryScanner mends that.
	IsRough bool
}

// BoundaryScanner is a Divider whose ranges must all be scanned for quotes before any is read.
type BoundaryScanner interface {
	Scan(ctx context.Context, rough FileRange) (BoundaryScan, error)
	// Align returns the ranges as they are to be read, given the scan of each rough one.
	Align(ranges []FileRange, scans []BoundaryScan) []FileRange
}

// BoundaryScan is what can be learnt of a rough range without those before it.
type BoundaryScan struct {
	Lines int64
	// EndsInside says whether it ends inside quotes: after a start outside them, and after one inside.
	EndsInside [2]bool
	// After a start inside quotes, the first record begins at NextRecord, below
	// LinesAbove lines of the range. It is 0 if none does.
	NextRecord, LinesAbove int64
}

// TargetFile is the one file that a target replaces. A task changes its Path before Run, to write a part.
type TargetFile struct {
	Path string
	// MakesFolder is set if a missing folder is to be made.
	MakesFolder bool
}
