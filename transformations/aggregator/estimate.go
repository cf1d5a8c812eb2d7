package aggregator

import (
	"github.com/riffle/riffle/cache"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/memory/inmemory"
)

// An overflow records a full table, to estimate the cache that would have avoided the spill.
type overflow struct {
	// These describe the table as it was when it filled.
	groups, keyBytes, textBytes int
	laterGroups                 int
	// states and later are the sorters' figures from before this transaction.
	states, later cache.SortStats
}

// estimateCache ends a transaction's figures. A larger cache has a table that takes
// more groups, each of which leaves at least one row less to sort, and none if it
// takes them all. The estimate is the least size in which the table and the sorters fit.
func (r *hashedRun) estimateCache() {
	o := r.overflow
	states := r.states.Stats()
	later := r.laterRows.Stats()
	r.overflow = overflow{states: states, later: later}
	laterRows := int(later.Records - o.later.Records)
	if o.groups == 0 || laterRows == 0 {
		return
	}
	stateBytes := int(states.Bytes-o.states.Bytes)/o.groups + 1
	rowBytes := int(later.Bytes-o.later.Bytes)/laterRows + 1
	keyBytes, textBytes := o.keyBytes/o.groups+1, o.textBytes/o.groups+1
	sizeFor := func(groups, rows int) int {
		table := inmemory.KeySetSize(keyBytes*groups, groups) + textBytes*groups + r.table.sizeFor(groups)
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
