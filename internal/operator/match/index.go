package match

import (
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/memory/inmemory"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/rowops"
)

// Index is the built side of a Spec alone, for probes that come one call at a
// time and from anywhere.
type Index struct{ builder *builder }

// NewIndex reads the built side. The Index must be closed, even after an error.
func NewIndex(env operator.Env, spec *Spec) (*Index, error) {
	b := newBuilder(env, spec)
	b.isRanked = true
	err := b.read()
	if err == nil {
		err = b.index()
	}
	return &Index{b}, err
}

// Stats counts the built rows.
func (x *Index) Stats() Stats { return Stats{Built: x.builder.count, Duplicates: x.builder.duplicates} }

// Close frees the index, once nothing searches it.
func (x *Index) Close() error { return x.builder.close() }

// Search finds a match for each row of a batch, and gives found the results some
// at a time: those of the rows from first on. It serves one goroutine.
type Search func(b *column.Batch, found func(first int, built *column.Batch, outcomes []Outcome)) error

// NewSearch returns a Search for batches that the side describes, adding to stats.
func (x *Index) NewSearch(side Side, stats *Stats) Search {
	spec := x.builder.Spec
	types := column.Pick(spec.Build.Schema.Types(), spec.Columns)
	encoder := spec.newSideEncoder(side, nil)
	f := x.builder.newFinder()
	rows := rowops.NewRows(types)
	nullRow := column.NewRowFormat(types).NullRow()
	var p probe
	var outcomes []Outcome
	return func(b *column.Batch, found func(int, *column.Batch, []Outcome)) error {
		encoder.encode(b)
		for row := range b.Rows {
			encoder.fill(&p, row)
			p.hash = inmemory.Hash(p.key)
			outcome, err := findOne(f, &p, spec.Policy, rows, nullRow)
			if err != nil {
				return err
			}
			stats.count(outcome != OnlyProbed, &encoder, row)
			outcomes = append(outcomes, outcome)
			if rows.IsFull() || row == b.Rows-1 {
				found(row+1-len(outcomes), rows.Decode(), outcomes)
				rows.Reset()
				outcomes = outcomes[:0]
			}
		}
		return nil
	}
}

func findOne(f finder, p *probe, policy Policy, rows *rowops.Rows, nullRow []byte) (Outcome, error) {
	if err := f.seek(p); err != nil {
		return 0, err
	}
	entry, err := f.next()
	if entry == nil {
		rows.Add(nullRow)
		return OnlyProbed, err
	}
	rows.Add(rowOf(entry))
	if policy != Single {
		return Matched, nil
	}
	entry, err = f.next()
	if entry != nil {
		return Ambiguous, nil
	}
	return Matched, err
}
