package rowops

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/operator"
)

// OrderCheck verifies that a stream has its promised order. Rows are given to it in order.
type OrderCheck struct {
	// OnlyGrouped accepts any change of key.
	OnlyGrouped  bool
	replacesSort bool

	in       operator.Stream
	order    []column.Key
	passed   int64  // the rows given to Next
	previous []byte // the last key, once started
	started  bool
	before   []*column.Vector // the keys of the last batch's last row
}

// NewOrderCheck returns the check that an order calls for. One that accepts any
// order still tells where the keys change.
func NewOrderCheck(in operator.Stream, order []column.Key, proof operator.OrderProof) *OrderCheck {
	c := &OrderCheck{in: in, order: order, OnlyGrouped: proof == operator.Unchecked, replacesSort: proof == operator.NotInserted}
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
	c.passed++
	if comparison < 0 && !c.OnlyGrouped {
		return false, c.outOfOrder(values, i)
	}
	if comparison != 0 {
		c.previous = append(c.previous[:0], key...)
		c.started = true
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

// outOfOrder returns the error for row i, the one last given to Next.
func (c *OrderCheck) outOfOrder(values []*column.Vector, i int) error {
	before := column.Describe(c.before, 0)
	if i > 0 {
		before = column.Describe(values, i-1)
	}
	claim := "as promised"
	advice := "sort it first, state its real order, or drop the promise"
	if c.replacesSort {
		claim = "as this node needs"
		advice = `sort it first, or have a sort inserted: set "sortInsertion" to on, ` +
			"in place of check or APT_SORT_INSERTION_CHECK_ONLY"
	}
	if c.in.IsSortedBy(c.order, true) && !c.in.IsSortedBy(c.order, false) {
		advice = `it is sorted only inside each transaction, so give this node and the sort the same "scope"`
	} else if slices.ContainsFunc(values, func(v *column.Vector) bool { return v.Type.Kind == column.String }) {
		advice += "; if a database or another tool sorted it, the collations may differ, since Riffle orders text by code point"
	}
	return fmt.Errorf("%s is not sorted by %s %s: its row %d has %s, after %s; %s",
		c.in.Name, column.DescribeKeys(c.in.Schema, c.order), claim, c.passed, column.Describe(values, i), before, advice)
}
