package aggregator

import (
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/memory/budget"
)

// groups holds the keys and states of some groups, a row for each.
type groups struct {
	*aggregator
	column.Batch
	// grown is by how many bytes the strings that are kept have grown.
	grown   int
	present []int32
	window  column.Batch
	encoder *column.Encoder
}

func (a *aggregator) newGroups(keys []column.Key) *groups {
	encoder := column.NewEncoder(a.states, keys, column.Range(len(a.states)))
	return &groups{aggregator: a, Batch: *column.NewBatch(a.states.Types()), encoder: encoder}
}

// reserve makes room for so many groups in all, or reports that the cache has none.
func (g *groups) reserve(c *budget.Account, count int) bool {
	for _, v := range g.Columns {
		fits := budget.Grow(c, &v.Nulls, count)
		switch v.Type.Storage() {
		case column.InInts:
			fits = fits && budget.Grow(c, &v.Ints, count)
		case column.InWides:
			fits = fits && budget.Grow(c, &v.Wides, count)
		case column.InFloats:
			fits = fits && budget.Grow(c, &v.Floats, count)
		case column.InStrings:
			fits = fits && budget.Grow(c, &v.Strings, count)
		}
		if !fits {
			return false
		}
	}
	return true
}

// open starts a group, and returns its number.
func (g *groups) open() int32 {
	g.Rows++
	for _, v := range g.Columns {
		v.AppendNull()
	}
	return int32(g.Rows - 1)
}

// setKeys gives a group the keys of a row that is folded.
func (g *groups) setKeys(group int32, folded *column.Batch, row int) {
	for k := range g.keys {
		v := g.Columns[k]
		v.Keep(int(group), folded.Columns[k], row)
		if v.Type.Storage() == column.InStrings {
			g.grown += len(v.Strings[group]) + 8
		}
	}
}

// fold adds rows [start, end) to the groups that ids gives for them.
func (g *groups) fold(folded *column.Batch, ids []int32, start, end int) {
	state := g.Columns[len(g.keys):]
	for i, aggregate := range g.aggregates {
		if aggregate.Add == nil {
			continue
		}
		values := folded.Columns[len(g.keys)+i]
		g.present = column.Resized(g.present, end-start)
		present, count := g.present, 0
		for i, null := range values.Nulls[start:end] {
			present[count] = int32(start + i)
			if !null || aggregate.TakesNulls {
				count++
			}
		}
		g.grown += aggregate.Add(state[aggregate.StateAt:], ids, values, present[:count])
	}
}

// encode gives visit the first count groups as records, some at a time.
func (g *groups) encode(count int, visit func(e *column.Encoder, rows int) error) error {
	most := column.BatchRows(len(g.Columns))
	for start, end := 0, 0; start < count; start = end {
		for bytes := 0; end < min(count, start+most) && bytes < column.BatchBytes; end++ {
			bytes += g.TextBytes(end)
		}
		g.window.Window(&g.Batch, start, end, nil)
		g.encoder.Encode(&g.window)
		if err := visit(g.encoder, end-start); err != nil {
			return err
		}
	}
	return nil
}
