package spark

import (
	"slices"
	"time"

	"github.com/riffle/riffle/internal/engine"
	"github.com/riffle/riffle/internal/memory/budget"
	"github.com/riffle/riffle/internal/plan"
)

// A tally is one node's figures, from one task or from many.
type tally struct {
	Name string `json:"name"`
	// Emitted holds the rows of each part's outputs.
	Emitted    [][]int64      `json:"emitted"`
	Rejected   int64          `json:"rejected"`
	Dropped    int64          `json:"dropped"`
	Busy       time.Duration  `json:"busy"`
	Waiting    time.Duration  `json:"waiting"`
	PeakBytes  int64          `json:"peakBytes"`
	SpillBytes int64          `json:"spillBytes"`
	Phases     []engine.Phase `json:"phases"`
}

func talliesOf(run *engine.Run) (tallies []tally) {
	for _, f := range run.Figures() {
		if f.IsAttached {
			continue
		}
		t := tally{
			Name: f.Name, Rejected: f.Rejected, Dropped: f.Dropped, Busy: f.Busy, Waiting: f.Waiting,
			PeakBytes: f.Memory.Peak, SpillBytes: f.Memory.Spilled, Phases: f.Phases,
		}
		for _, part := range f.Parts {
			rows := make([]int64, len(part.Leaving))
			for output := range rows {
				rows[output] = run.Rows(plan.Link{Edges: []plan.Edge{{From: part, Output: output}}})
			}
			t.Emitted = append(t.Emitted, rows)
		}
		tallies = append(tallies, t)
	}
	return tallies
}

// totals holds the sum of each node's tallies, by its name.
type totals map[string]*tally

// add keeps the highest peak, and widens each phase to hold that of every task.
func (all totals) add(tallies []tally) {
	for _, more := range tallies {
		t := all[more.Name]
		if t == nil {
			all[more.Name] = &more
			continue
		}
		for part, outputs := range more.Emitted {
			for output, rows := range outputs {
				t.Emitted[part][output] += rows
			}
		}
		t.Rejected += more.Rejected
		t.Dropped += more.Dropped
		t.Busy += more.Busy
		t.Waiting += more.Waiting
		t.SpillBytes += more.SpillBytes
		t.PeakBytes = max(t.PeakBytes, more.PeakBytes)
		for _, phase := range more.Phases {
			i := slices.IndexFunc(t.Phases, func(p engine.Phase) bool { return p.Name == phase.Name })
			if i < 0 {
				t.Phases = append(t.Phases, phase)
				continue
			}
			times := []time.Time{phase.Start, phase.End, t.Phases[i].Start, t.Phases[i].End}
			t.Phases[i].Start = slices.MinFunc(times, time.Time.Compare)
			t.Phases[i].End = slices.MaxFunc(times, time.Time.Compare)
		}
	}
}

func (all totals) rowsOn(edge plan.Edge) int64 {
	if t := all[edge.From.Name]; t != nil {
		return t.Emitted[edge.From.Index][edge.Output]
	}
	return 0
}

// figures takes a node's rows in from those that feed it, so that what every task
// was given whole counts once.
func (all totals) figures(n *plan.Node) engine.Figures {
	t := all[n.Name]
	if t == nil {
		return engine.Figures{Node: n}
	}
	f := engine.Figures{
		Node: n, Rejected: t.Rejected, Dropped: t.Dropped, Busy: t.Busy, Waiting: t.Waiting,
		Memory: budget.Usage{Peak: t.PeakBytes, Spilled: t.SpillBytes}, Phases: t.Phases,
	}
	for _, part := range n.Parts {
		var rows int64
		for _, edge := range part.Inputs {
			if !edge.IsReference {
				rows += all.rowsOn(edge)
			}
		}
		f.RowsIn += rows
		f.PartitionRows = append(f.PartitionRows, rows)
		for _, emitted := range t.Emitted[part.Index] {
			f.RowsOut += emitted
		}
	}
	return f.Balanced()
}
