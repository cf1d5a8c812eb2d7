package engine

import (
	"time"

	"github.com/riffle/riffle/cache"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/plan"
)

// Figures are one node's totals.
type Figures struct {
	*plan.Node
	// RowsIn is, for a source, the rows read. RowsOut is, for a target, the rows written.
	RowsIn, RowsOut, Rejected int64
	// Busy is the node's work, summed over workers. Waiting is the rest of its life.
	Busy, Waiting time.Duration
	Memory        cache.Usage
}

// Figures returns each node's totals, in the plan's order, once Execute has returned.
func (r *Run) Figures() []Figures {
	all := make([]Figures, len(r.nodes))
	for i, n := range r.nodes {
		f := Figures{
			Node: n.Node, RowsIn: n.rowsIn.Load(), RowsOut: n.rowsOut.Load(), Rejected: n.rejected.Load(),
			Busy: time.Duration(n.busy.Load()), Memory: n.memory.Usage(),
		}
		f.Waiting = max(n.lifetime-f.Busy, 0)
		switch n.Role {
		case operator.Source:
			f.RowsIn = f.RowsOut + f.Rejected
		case operator.Target:
			f.RowsOut = f.RowsIn - f.Rejected
		case operator.Transformation:
		}
		all[i] = f
	}
	return all
}

// Memory returns the figures of the whole budget.
func (r *Run) Memory() cache.Usage { return r.budget.Usage() }

// Progress returns how far the run has come. It may be called at any time.
func (r *Run) Progress() (bytesRead, rowsRead, rowsWritten int64) {
	for _, n := range r.nodes {
		switch n.Role {
		case operator.Source:
			rowsRead += n.rowsOut.Load()
		case operator.Target:
			rowsWritten += n.rowsIn.Load()
		case operator.Transformation:
		}
	}
	return r.bytesRead.Load(), rowsRead, rowsWritten
}
