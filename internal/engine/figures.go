package engine

import (
	"sync"
	"time"

	"github.com/riffle/riffle/internal/memory/budget"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/plan"
)

// Figures are one node's totals.
type Figures struct {
	*plan.Node
	// RowsIn is, for a source, the rows read. RowsOut is, for a target, the rows written.
	RowsIn, RowsOut, Rejected int64
	// Dropped counts the rows that a target neither wrote nor rejected, or that a Router sent nowhere.
	Dropped int64
	// Busy is the node's work, summed over workers. Waiting is the time in which none worked for it.
	Busy, Waiting time.Duration
	Memory        budget.Usage
	// PartitionRows holds the rows that came into each partition.
	PartitionRows []int64
	// CacheToAvoidSpill is 0 unless the node spilled, and came far enough to know.
	CacheToAvoidSpill int64
	Phases            []Phase
}

// Figures returns each node's totals, in the plan's order, once Execute has returned.
func (r *Run) Figures() []Figures {
	var all []Figures
	for parts := r.nodes; len(parts) > 0; parts = parts[len(parts[0].Parts):] {
		all = append(all, r.sum(parts[:len(parts[0].Parts)]))
	}
	return all
}

func (r *Run) sum(parts []*node) Figures {
	f := Figures{Node: parts[0].Node, Memory: r.accounts[parts[0].Node].Usage(), Phases: phases(parts)}
	for _, n := range parts {
		f.RowsIn += n.rowsIn.Load()
		f.RowsOut += n.rowsOut()
		f.Rejected += n.rejected.Load()
		f.Dropped += n.dropped.Load()
		f.Busy += n.work.summed
		f.Waiting = max(f.Waiting, n.lifetime-n.work.covered)
		f.PartitionRows = append(f.PartitionRows, n.rowsIn.Load())
		f.CacheToAvoidSpill = max(f.CacheToAvoidSpill, n.CacheToAvoidSpill())
	}
	return f.Balanced()
}

// Balanced fills in the rows that a source has read, or a target written.
func (f Figures) Balanced() Figures {
	switch f.Role {
	case operator.Source:
		f.RowsIn = f.RowsOut + f.Rejected
	case operator.Target:
		f.RowsOut = f.RowsIn - f.Rejected - f.Dropped
	case operator.Transformation:
	}
	return f
}

func (n *node) rowsOut() (rows int64) {
	for i := range n.emitted {
		rows += n.emitted[i].Load()
	}
	return rows
}

// Rows returns how many rows went along a link.
func (r *Run) Rows(link plan.Link) (rows int64) {
	for _, edge := range link.Edges {
		rows += r.byPart[edge.From].emitted[edge.Output].Load()
	}
	return rows
}

// RecentMemory returns the most that the budget held since the last call.
func (r *Run) RecentMemory() int64 { return r.budget.RecentPeak() }

// Memory returns the figures of the whole budget.
func (r *Run) Memory() budget.Usage { return r.budget.Usage() }

// Progress returns how far the run has come. It may be called at any time.
func (r *Run) Progress() (bytesRead, rowsRead, rowsWritten int64) {
	for _, n := range r.nodes {
		switch n.Role {
		case operator.Source:
			rowsRead += n.rowsOut()
		case operator.Target:
			rowsWritten += n.rowsIn.Load()
		case operator.Transformation:
		}
	}
	return r.bytesRead.Load(), rowsRead, rowsWritten
}

// A stopwatch times work that several workers may be doing at once.
type stopwatch struct {
	mu      sync.Mutex
	working int
	since   time.Time // when working last left 0
	// summed adds up every worker's time, and covered counts each moment once.
	summed, covered time.Duration
}

func (s *stopwatch) start(now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.working++
	if s.working == 1 {
		s.since = now
	}
}

func (s *stopwatch) stop(started, now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.summed += now.Sub(started)
	s.working--
	if s.working == 0 {
		s.covered += now.Sub(s.since)
	}
}
