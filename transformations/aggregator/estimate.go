package aggregator

import (
	"github.com/riffle/riffle/cache"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/memory/inmemory"
)

// An overflow holds what a hashedRun must know to tell what cache would have spared it a spill.
type overflow struct {
	// These describe the table as it was when it filled.
	groups, keyBytes, textBytes int
	laterGroups                 int
	// states and later are the sorters' figures from before this transaction.
	states, later cache.SortStats
}

func (r *hashedRun) noteOverflow() { r.overflow.groups = r.table.Rows }

// estimateCache ends a transaction's figures. A larger cache has a table that takes
// more groups, each of which leaves at least one row less to sort, and none if it
// takes them all. The estimate is the least size in which both parts fit.
func (r *hashedRun) estimateCache() {
	o, states, later := r.overflow, r.states.Stats(), r.laterRows.Stats()
	r.overflow = overflow{states: states, later: later}
	laterRows := int(later.Records - o.later.Records)
	if o.groups == 0 || laterRows == 0 {
		return
	}
	stateBytes, rowBytes := int(states.Bytes-o.states.Bytes)/o.groups+1, int(later.Bytes-o.later.Bytes)/laterRows+1
	sizeFor := func(groups, rows int) int {
		table := inmemory.KeySetSize((o.keyBytes/o.groups+1)*groups, groups) + (o.textBytes/o.groups+1)*groups + r.table.sizeFor(groups)
		return max(table, r.states.SizeFor(stateBytes*groups, groups), r.laterRows.SizeFor(rowBytes*rows, rows))
	}
	all := o.groups + o.laterGroups
	least := sizeFor(all, 0)
	for groups := o.groups; groups < all; groups += groups/16 + 1 {
		least = min(least, sizeFor(groups, laterRows-(groups-o.groups)))
	}
	r.memory.WouldSuffice(least)
}

// sizeFor returns what reserve charges on the way to so many groups.
func (g *groups) sizeFor(count int) int {
	room, width := 0, 0
	for room < count {
		room = moreRoom(room)
	}
	for _, v := range g.Columns {
		width += 1 + [...]int{column.InInts: 8, column.InFloats: 8, column.InWides: 16, column.InStrings: 16}[v.Type.Storage()]
	}
	return room * width
}
