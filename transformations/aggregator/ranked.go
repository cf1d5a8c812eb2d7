package aggregator

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/riffle/riffle/cache"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/expression"
	"github.com/riffle/riffle/internal/memory/kv"
)

// rankedValues sorts the arguments of MEDIAN and PERCENTILE, by group, aggregate
// and value, so that a group of any size stays inside the cache.
type rankedValues struct {
	sorter      *cache.Sorter
	aggregates  []rankedAggregate
	key, record []byte
}

type rankedAggregate struct {
	expression.Aggregate
	argument, state int // its first columns among the folded rows and the states
	encoder         *column.Encoder
	decoder         *column.RowDecoder
	value           []*column.Vector
}

func (a *aggregator) needsRanks() bool {
	return slices.ContainsFunc(a.aggregates, func(aggregate expression.Aggregate) bool { return aggregate.Place != nil })
}

func (a *aggregator) newRankedValues(sorter *cache.Sorter) *rankedValues {
	r := &rankedValues{sorter: sorter}
	for i, aggregate := range a.aggregates {
		if aggregate.Place == nil {
			continue
		}
		argument, state := len(a.keys)+i, len(a.keys)+aggregate.StateAt
		encoder := column.NewEncoder(a.folded, []column.Key{{Column: argument}}, []int{argument})
		value := column.NewVectors([]column.Type{aggregate.Value.Type})
		ranked := rankedAggregate{aggregate, argument, state, encoder, encoder.Format().NewDecoder(), value}
		r.aggregates = append(r.aggregates, ranked)
	}
	return r
}

// add takes the values of rows [start, end), whose groups ids gives.
func (r *rankedValues) add(folded *column.Batch, ids []int32, start, end int) error {
	var window column.Batch
	count := 0
	r.record = r.record[:0]
	for i, a := range r.aggregates {
		window.Window(folded, start, end, nil)
		a.encoder.Encode(&window)
		for row := range window.Rows {
			if !window.Columns[a.argument].Nulls[row] {
				r.key = binary.BigEndian.AppendUint32(r.key[:0], uint32(ids[start+row]))
				r.key = binary.BigEndian.AppendUint32(r.key, uint32(i))
				r.key = append(r.key, a.encoder.Key(row)...)
				r.record = kv.Append(r.record, r.key, a.encoder.Payload(row))
				count++
			}
		}
	}
	return r.sorter.Add(r.record, count)
}

// resolve gives the first count groups, which are all that have values here, the
// two values around each rank.
func (r *rankedValues) resolve(states *column.Batch, count int) error {
	sorted, err := r.sorter.Sorted()
	if err != nil {
		return err
	}
	for group := range count {
		for _, a := range r.aggregates {
			state := states.Columns[a.state:]
			values := state[0].Ints[group]
			if values == 0 {
				continue
			}
			for place, wanted := int64(0), a.Place(values); place < values && sorted.Next(); place++ {
				if place == wanted || place == wanted+1 {
					a.decoder.Decode(a.value, [][]byte{sorted.Payload()})
					state[1+place-wanted].Set(group, a.value[0], 0)
				}
			}
		}
	}
	return errors.Join(sorted.Err(), r.sorter.Reset())
}
