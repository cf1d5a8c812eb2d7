package bind

import (
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/operator"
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
func (p Presorted) Promise(b *operator.Binder) Promise {
	promise := Promise{Made: len(p.SortedInput) > 0, Keys: p.SortedInput, At: b.At("sortedInput")}
	if len(p.SortedInput) == 1 && p.SortedInput[0].List.Given {
		switch strings.ToLower(strings.TrimSpace(p.SortedInput[0].List.Value)) {
		case "true":
			promise.Keys = nil
		case "false":
			return Promise{}
		}
	}
	return promise
}

// Order returns the order that a promise gives a stream, over just those columns.
func (p Promise) Order(b *operator.Binder, in operator.Stream, columns []int, rules KeyRules) []column.Key {
	if p.Keys == nil {
		if order := Leading(in.Order, columns); order != nil {
			return order
		}
	} else if stated, ok := Keys(b, in, p.Keys, rules); ok {
		if order := Leading(stated, columns); order != nil || len(columns) == 0 {
			p.checkNotUndone(b, in, order)
			return order
		}
		names := column.Pick(in.Schema, columns).Names()
		b.Errorf(p.At, "sortedInput must begin with all the keys of %s, which are %s", b.Name, strings.Join(names, ", "))
	}
	order := make([]column.Key, len(columns))
	for i, c := range columns {
		order[i] = rules.Ascending(in.Schema, c)
	}
	p.checkNotUndone(b, in, order)
	return order
}

// checkNotUndone reports a promised order that a sort upstream has undone, by sorting
// the field the other way, or by sorting its rows by another field.
func (p Promise) checkNotUndone(b *operator.Binder, in operator.Stream, promised []column.Key) {
	for i := 0; i < min(len(promised), len(in.Order)) && len(in.Reordered) > 0; i++ {
		want, have := promised[i], in.Order[i]
		if want.Column == have.Column && want.Descending == have.Descending {
			continue
		}
		if slices.Contains(in.Reordered, want.Column) {
			b.Errorf(p.At, "sortedInput promises that %s is sorted by %s, and it is sorted by %s; "+
				"make the sort begin with these keys, or remove sortedInput",
				in.Name, column.DescribeKeys(in.Schema, promised), column.DescribeKeys(in.Schema, in.Order))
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

// Scoped is embedded by the definition of a node that can work on one
// transaction at a time.
type Scoped struct {
	Scope string `json:"scope" enum:"allInput,transaction" default:"allInput" help:"allInput drops transaction boundaries. transaction handles each transaction apart, and keeps them."`
}

// PerTransaction reports whether the scope is transaction.
func (s Scoped) PerTransaction() bool { return s.Scope == "transaction" }
