package sorter

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"github.com/riffle/riffle/cache"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/memory/budget"
	"github.com/riffle/riffle/internal/memory/kv"
	"github.com/riffle/riffle/internal/operator"
)

// groupCheckShare is the sixteenths of the cache that a groupCheck takes.
const groupCheckShare = 2

// A groupCheck finds a value of the leading keys that starts two groups, whose duplicates
// would both be kept. It sorts the groups' keys, so any number fit. A nil one checks nothing.
type groupCheck struct {
	input       operator.Stream
	keys        []column.Key
	starts      *cache.Sorter // each group's key, with the number of its first row
	rows        uint64
	key, record []byte
}

// newGroupCheck returns the check that the Sorter needs, and what that leaves of the cache.
func (s *sorter) newGroupCheck(env operator.Env) (*groupCheck, *budget.Account) {
	keys, isGrouped := s.leadingKeys()
	if !isGrouped || s.keep == cache.KeepAll {
		return nil, env.Memory()
	}
	g := &groupCheck{input: s.input, keys: keys}
	g.starts = cache.NewSorter(env.Context(), env.Memory().Part(groupCheckShare), cache.KeepAll, 1)
	return g, env.Memory().Part(16 - groupCheckShare)
}

// add must see every row, in order.
func (g *groupCheck) add(clusters []*column.Encoder, row int, startsGroup bool) error {
	if g == nil {
		return nil
	}
	g.rows++
	if !startsGroup {
		return nil
	}
	g.key = g.key[:0]
	for _, cluster := range clusters {
		g.key = append(g.key, cluster.Key(row)...)
	}
	var number [8]byte
	binary.BigEndian.PutUint64(number[:], g.rows)
	g.record = kv.Append(g.record[:0], g.key, number[:])
	return g.starts.Add(g.record, 1)
}

// verify checks the groups since it was last called.
func (g *groupCheck) verify() error {
	if g == nil {
		return nil
	}
	sorted, err := g.starts.Sorted()
	if err != nil {
		return err
	}
	var earlier uint64
	for sorted.Next() {
		row := binary.BigEndian.Uint64(sorted.Payload())
		if earlier > 0 && bytes.Equal(sorted.Key(), g.key) {
			return fmt.Errorf("%s is not grouped by %s as promised: its row %d has the value of row %d, "+
				"with others between, so duplicates would be kept; remove the mode previouslyGrouped",
				g.input.Name, column.DescribeKeys(g.input.Schema, g.keys), row, earlier)
		}
		earlier = row
		g.key = append(g.key[:0], sorted.Key()...)
	}
	if err := sorted.Err(); err != nil {
		return err
	}
	return g.starts.Reset()
}

func (g *groupCheck) close() error {
	if g == nil {
		return nil
	}
	return g.starts.Close()
}
