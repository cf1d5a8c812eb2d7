// Package plan is the second stage of planning. It binds each node of a resolved job to the fields
// of its inputs, proves or inserts orders and partitioners, and shares out the memory. It reads no
// rows, and knows no type of node. Package stages then cuts a finished plan for a cluster.
package plan

import (
	"errors"
	"slices"

	"github.com/riffle/riffle/internal/operator/exchange"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/plan/resolve"
	"github.com/riffle/riffle/internal/sessionlog"
	"github.com/riffle/riffle/mapping"
)

// Plan is a job, ready to run if it has neither errors nor a Failure.
type Plan struct {
	*resolve.Job
	// Nodes come after those that feed them, and otherwise as listed.
	Nodes  []*Node
	Memory int64
	// LongestRow is the most bytes that a row may have.
	LongestRow int
	// CommitsTransactions is set if targets commit at each boundary.
	CommitsTransactions bool
}

// Open locks and loads what the nodes have saved. It is for a plan that is bound.
func (p *Plan) Open() {
	for _, n := range p.Nodes {
		for _, part := range n.Parts {
			if part.Open != nil {
				p.fail(part.Open())
			}
		}
	}
}

// Close releases what was opened or locked for the plan.
func (p *Plan) Close() error {
	errs := []error{p.Job.Close()}
	for _, n := range p.Nodes {
		for _, part := range n.Parts {
			if part.Close != nil {
				errs = append(errs, part.Close())
			}
		}
	}
	return errors.Join(errs...)
}

// Node is a node that the mapping lists, or a sort, partitioner or collector
// that serves one.
type Node struct {
	Name, Type string
	Role       operator.Role
	Tracing    sessionlog.Tracing
	// Serves is nil for a node that is listed.
	Serves *Node
	// IsAttached marks a source or target that the Builder's caller added.
	IsAttached bool
	// Notes says what the plan decided here, and why.
	Notes []string
	// Parts has one item, unless the rows are partitioned.
	Parts []*Part
	// After lists the targets that a source waits for, and Calls the lookups that expressions call.
	After, Calls []*Node
	// CommitInterval is the rows in each of a source's transactions, or 0.
	CommitInterval int
	// CacheBytes is for all the parts. It is 0, and WorkDirectories empty, for a node that holds no rows.
	CacheBytes      int64
	WorkDirectories []string
	// Feeds are the inputs of a listed node before any partitioner, sort or collector.
	Feeds, Outputs []Flow
	// SortKeys are those of the node's inline sort.
	SortKeys []column.Key

	written        *mapping.Value
	declaration    *operator.Declaration
	definition     operator.Definition
	common         commonProperties
	input          inputProperties
	cache          cacheProperties
	visit          visitState
	hasFaults      bool
	needsOrder     bool
	takesCacheSize bool // from the node that it serves
	listed         int
	follows        []string
}

// Properties returns the node's properties after a task's overrides, or nil if the plan added it.
func (n *Node) Properties() *mapping.Value {
	if n.Serves != nil {
		return nil
	}
	return n.written
}

// IsPartitioned reports whether the node's rows are divided by an explicit partition, its own or one upstream.
func (n *Node) IsPartitioned() bool {
	return n.partitionMethod() != exchange.Auto || slices.ContainsFunc(n.Feeds, func(f Flow) bool { return f.IsApart })
}

// IsSequential reports whether the node asks for one stream.
func (n *Node) IsSequential() bool {
	return n.input.Execution == "sequential" || n.collectMethod() != exchange.Auto
}

// AfterAt returns where a source's after is written.
func (n *Node) AfterAt() mapping.Position { return n.common.source.After[0].At }

// Part is a node, bound for one partition.
type Part struct {
	*Node
	operator.Binding
	// Index counts from 0.
	Index  int
	count  int // of the node's parts
	Inputs []Edge
	// Leaving describes each output after select and drop.
	Leaving []Selection
}

// Edge leads into a part from one output of another.
type Edge struct {
	From   *Part
	Output int
	// IsReference is set for rows that are looked into, and do not flow through.
	IsReference bool
	// Selection is what the part takes of it, which on a target is its own select.
	Selection
}

// Selection is some columns of a stream.
type Selection struct {
	operator.Stream
	// Columns is nil when all are taken as they are.
	Columns []int
}
