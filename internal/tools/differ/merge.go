package differ

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/riffle/riffle/cache"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/memory/kv"
	"github.com/riffle/riffle/internal/operator"
)

// A record's key is the row's key and then a digest of its other values. Rows that
// share a key thus come in one order on both sides, whatever order they had.
const digestSize = 8

func (c *comparison) run(env operator.Env) (err error) {
	var sides [2]side
	for i := range sides {
		sorter := cache.NewSorter(env.Context(), env.Memory().Part(8), cache.KeepAll, env.Workers())
		defer func() { err = errors.Join(err, sorter.Close()) }()
		if err := env.Input(i).Drain(func(lane operator.Lane) operator.Step { return c.newFiller(lane, sorter, i) }); err != nil {
			return err
		}
		if sides[i].Merger, err = sorter.Sorted(); err != nil {
			return err
		}
	}
	return c.merge(env.Context(), &sides[0], &sides[1])
}

func (c *comparison) newFiller(lane operator.Lane, sorter *cache.Sorter, side int) operator.Step {
	n := c.newNormaliser()
	var records, key, payload, text []byte
	return func(b *column.Batch) error {
		records = records[:0]
		for row := range b.Rows {
			key, payload = key[:0], payload[:0]
			keyEnd := 0
			for i, from := range c.columns[side] {
				v := b.Columns[from]
				text = text[:0]
				if !v.Nulls[row] {
					text = v.AppendText(text, row)
				}
				key = n.appendValue(key, side, i, column.View(text), v.Nulls[row])
				payload = appendStored(payload, text, v.Nulls[row])
				if i < c.keys {
					keyEnd = len(key)
				}
			}
			key = binary.BigEndian.AppendUint64(key[:keyEnd], xxhash.Sum64(key[keyEnd:]))
			records = kv.Append(records, key, payload)
		}
		if err := lane.InOrder(func() error { return sorter.Add(records, b.Rows) }); err != nil {
			return err
		}
		return sorter.Work()
	}
}

// A side stands on one row of A or of B.
type side struct {
	*cache.Merger
	// key is nil after the last row.
	key            []byte
	rows, repeated int64
	values         []stored
}

func (s *side) advance() {
	if !s.Next() {
		s.key = nil
		return
	}
	key := s.Key()[:len(s.Key())-digestSize]
	s.rows++
	if bytes.Equal(key, s.key) {
		s.repeated++
	}
	s.key = append(s.key[:0], key...)
}

func (s *side) keyValues(count int) (values Values) {
	for _, v := range readStored(s.values[:0], s.Payload())[:count] {
		values = append(values, v.kept())
	}
	return values
}

func (c *comparison) merge(ctx context.Context, a, b *side) error {
	r, n := c.report, c.newNormaliser()
	r.Columns = make([]Column, len(c.names))
	a.advance()
	b.advance()
	for step := 0; a.key != nil || b.key != nil; step++ {
		switch order := bytes.Compare(a.key, b.key); {
		case step%4096 == 0 && ctx.Err() != nil:
			return ctx.Err()
		case b.key == nil || a.key != nil && order < 0:
			c.addUnmatched(a, &r.Missing, &r.MissingKeys)
		case a.key == nil || order > 0:
			c.addUnmatched(b, &r.Extra, &r.ExtraKeys)
		default:
			n.compare(a, b)
			a.advance()
			b.advance()
		}
	}
	for i := range r.Columns {
		r.Columns[i].Name = c.names[i]
	}
	r.Columns = slices.DeleteFunc(r.Columns, func(c Column) bool { return c.Changed == 0 })
	r.RowsInA, r.RowsInB, r.RepeatedKeys = a.rows, b.rows, a.repeated+b.repeated
	return errors.Join(a.Err(), b.Err())
}

func (c *comparison) addUnmatched(s *side, count *int64, examples *[]Values) {
	*count++
	if len(*examples) < c.Examples {
		*examples = append(*examples, s.keyValues(c.keys))
	}
	s.advance()
}

func (n *normaliser) compare(a, b *side) {
	r := n.report
	areSpelledAlike := n.styles[0] == n.styles[1]
	if areSpelledAlike && bytes.Equal(a.Payload(), b.Payload()) {
		r.Same++
		return
	}
	a.values, b.values = readStored(a.values[:0], a.Payload()), readStored(b.values[:0], b.Payload())
	tally := &r.Same
	for i, x := range a.values {
		y := b.values[i]
		if areSpelledAlike && x == y {
			continue
		}
		n.encoded = n.appendValue(n.encoded[:0], 0, i, x.text, x.null)
		size := len(n.encoded)
		n.encoded = n.appendValue(n.encoded, 1, i, y.text, y.null)
		if bytes.Equal(n.encoded[:size], n.encoded[size:]) {
			if x != y {
				r.Respelled++
			}
			continue
		}
		changes := &r.Columns[i]
		tally = &r.Changed
		changes.Changed++
		if len(changes.Examples) < n.Examples {
			changes.Examples = append(changes.Examples, Change{a.keyValues(n.keys), x.kept(), y.kept()})
		}
	}
	*tally++
}
