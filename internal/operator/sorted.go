package operator

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/mapping"
)

// Presorted is embedded by the definition of a node that can rely on its input's order.
type Presorted struct {
	SortedInput []Key `json:"sortedInput" help:"A promise, checked as rows pass, that lets the node stream. true means the order of the nearest sort upstream, or else ascending with NULL last; keys such as \"a DESC\" state it outright."`
}

// Promise is what sortedInput says.
type Promise struct {
	// Made is false without the promise.
	Made bool
	// Keys states the order, unless the property is just true.
	Keys []Key
	At   mapping.Position
}

// Promise reads the property.
func (p Presorted) Promise(b *Binder) Promise {
	promise := Promise{Made: len(p.SortedInput) > 0, Keys: p.SortedInput, At: b.At("sortedInput")}
	if len(p.SortedInput) == 1 && p.SortedInput[0].List.Given {
		switch text := p.SortedInput[0].List; strings.ToLower(strings.TrimSpace(text.Value)) {
		case "true":
			promise.Keys = nil
		case "false":
			return Promise{}
		}
	}
	return promise
}

// Order returns the order that a promise gives a stream, over just those columns.
func (p Promise) Order(b *Binder, in Stream, columns []int, rules KeyRules) []column.Key {
	if p.Keys == nil {
		if order := Leading(in.Order, columns); order != nil {
			return order
		}
	} else if stated, ok := b.Keys(in, p.Keys, rules); ok {
		if order := Leading(stated, columns); order != nil || len(columns) == 0 {
			p.disprove(b, in, order)
			return order
		}
		b.Errorf(p.At, "sortedInput must begin with all the keys of %s, which are %s", b.Name, strings.Join(column.Pick(in.Schema, columns).Names(), ", "))
	}
	order := make([]column.Key, len(columns))
	for i, c := range columns {
		order[i] = rules.Ascending(in.Schema, c)
	}
	p.disprove(b, in, order)
	return order
}

// disprove reports a promised order that a sort upstream has undone: it went the
// other way, or by another field where this one was already there.
func (p Promise) disprove(b *Binder, in Stream, promised []column.Key) {
	for i := 0; i < min(len(promised), len(in.Order)) && len(in.Scrambled) > 0; i++ {
		want, have := promised[i], in.Order[i]
		if want.Column == have.Column && want.Descending == have.Descending {
			continue
		}
		if slices.Contains(in.Scrambled, want.Column) {
			b.Errorf(p.At, "sortedInput promises that %s is sorted by %s, and it is sorted by %s; make the sort begin with these keys, or remove sortedInput",
				in.Name, DescribeKeys(in.Schema, promised), DescribeKeys(in.Schema, in.Order))
		}
		return
	}
}

// Merging is embedded, with Presorted, by a node that can work by hashing or by merging.
type Merging struct {
	Method string `json:"method" enum:"hash,merge" default:"hash" help:"merge streams input that is in key order, and has a sort inserted unless that order is proven."`
}

// Merges reports whether the method is merge.
func (m Merging) Merges() bool { return m.Method == "merge" }

// Leading returns the first keys of an order if they are on just those columns,
// in any sequence, and else nil.
func Leading(order []column.Key, columns []int) []column.Key {
	columns = slices.Compact(slices.Sorted(slices.Values(columns)))
	if len(order) < len(columns) || len(columns) == 0 {
		return nil
	}
	for _, c := range columns {
		if !slices.ContainsFunc(order[:len(columns)], func(key column.Key) bool { return key.Column == c }) {
			return nil
		}
	}
	return slices.Clone(order[:len(columns)])
}

// OrderCheck holds a stream to its promised order. Rows are given to it in order.
type OrderCheck struct {
	// OnlyGrouped accepts any change of key.
	OnlyGrouped  bool
	replacesSort bool

	in       Stream
	order    []column.Key
	passed   int64  // rows before this batch
	previous []byte // the last key, once started
	started  bool
	before   []*column.Vector // the keys of the last batch's last row
}

// NewOrderCheck returns a check of that order.
func NewOrderCheck(in Stream, order []column.Key) *OrderCheck {
	c := &OrderCheck{in: in, order: order}
	for _, key := range order {
		c.before = append(c.before, column.NewVector(in.Schema[key.Column].Type, 1))
	}
	return c
}

// Next checks row i of a batch, whose keys are encoded, and reports whether it
// starts a new value of them. It must see every row.
func (c *OrderCheck) Next(keys *column.Encoder, i int) (changed bool, err error) {
	key, values := keys.Key(i), keys.KeyColumns()
	comparison := 1
	if c.started {
		comparison = bytes.Compare(key, c.previous)
	}
	if c.passed++; comparison < 0 && !c.OnlyGrouped {
		return false, c.Broken(values, i)
	}
	if comparison != 0 {
		c.previous, c.started = append(c.previous[:0], key...), true
	}
	if len(values) > 0 && i == values[0].Len()-1 {
		for k, v := range values {
			c.before[k].Keep(0, v, i)
		}
	}
	return comparison != 0, nil
}

// Restart forgets the last key, at the end of a transaction.
func (c *OrderCheck) Restart() { c.started = false }

// Broken returns the error for row i, the one last given to Next.
func (c *OrderCheck) Broken(values []*column.Vector, i int) error {
	before := column.Describe(c.before, 0)
	if i > 0 {
		before = column.Describe(values, i-1)
	}
	claim, advice := "as promised", "sort it first, state its real order, or drop the promise"
	if c.replacesSort {
		claim, advice = "as this node needs", `sort it first, or have a sort inserted: set "sortInsertion" to on, in place of check or APT_SORT_INSERTION_CHECK_ONLY`
	}
	if c.in.IsSortedBy(c.order, true) && !c.in.IsSortedBy(c.order, false) {
		advice = `it is sorted only inside each transaction, so give this node and the sort the same "scope"`
	} else if slices.ContainsFunc(values, func(v *column.Vector) bool { return v.Type.Kind == column.String }) {
		advice += "; if a database or another tool sorted it, the collations may differ, since Riffle orders text by code point"
	}
	return fmt.Errorf("%s is not sorted by %s %s: its row %d has %s, after %s; %s",
		c.in.Name, DescribeKeys(c.in.Schema, c.order), claim, c.passed, column.Describe(values, i), before, advice)
}
