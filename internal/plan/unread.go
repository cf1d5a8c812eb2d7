package plan

import (
	"slices"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/sessionlog"
)

// pruneUnread tells the nodes that ask which of their columns nothing reads, unless their rows are to be logged.
func (b *Builder) pruneUnread() {
	read := map[*Part][]int{}
	for _, n := range b.Nodes {
		for _, part := range n.Parts {
			for _, edge := range part.Inputs {
				if edge.From.Prune != nil {
					read[edge.From] = append(read[edge.From], part.readsOf(edge)...)
				}
			}
		}
	}
	for part, columns := range read {
		if part.Tracing < sessionlog.VerboseData {
			all := column.Range(len(part.Binding.Outputs[0].Schema))
			part.Prune(slices.DeleteFunc(all, func(c int) bool { return slices.Contains(columns, c) }))
		}
	}
}

// readsOf returns the columns that a part reads, as they are numbered before any select.
func (p *Part) readsOf(edge Edge) []int {
	columns := p.Reads
	if columns == nil {
		columns = column.Range(len(edge.Schema))
	}
	for _, selected := range [][]int{edge.Columns, edge.From.Leaving[edge.Output].Columns} {
		if selected != nil {
			columns = column.Pick(selected, columns)
		}
	}
	return columns
}
