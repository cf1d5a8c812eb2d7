package plan

import (
	"cmp"
	"slices"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/bind"
	"github.com/riffle/riffle/internal/operator/exchange"
)

// Which keys divide a node's inputs, and whether its own keys survive that.

func (a *arrangement) hasKeys() bool {
	return a.division != nil && len(a.division.Keys[a.flowing[0]]) > 0
}

// forHashing keeps of some keys only what decides whether two values are equal.
func forHashing(keys []column.Key) (plain []column.Key) {
	for _, key := range keys {
		plain = append(plain, column.Key{Column: key.Column, FoldCase: key.FoldCase, As: key.As})
	}
	return plain
}

func (a *arrangement) hashKeys(input int) []column.Key { return forHashing(a.division.Keys[input]) }

// isHashedOnKeys reports whether an input is already where an inserted partitioner would put it.
func (a *arrangement) isHashedOnKeys(input int) bool {
	in := a.inputs[input].Stream()
	wanted := operator.Partitioning{Method: string(exchange.Hash), Keys: a.hashKeys(input)}
	return slices.Equal(a.placements(input, in.Partitioning), a.placements(input, wanted))
}

// explicitKeys binds the keys of the node's own partition to each input, or reports why not.
func (a *arrangement) explicitKeys(method exchange.Method) map[int][]column.Key {
	own, all := a.node.input.Partition, map[int][]column.Key{}
	written := own.Keys
	if len(written) == 0 && !a.hasKeys() {
		written = a.node.input.Sort
	}
	a.isOnOwnKeys = len(written) == 0
	for _, i := range a.flowing {
		switch {
		case len(written) > 0:
			all[i] = a.asCompared(i, a.keysOf(i, written))
		case a.hasKeys() && method == exchange.Range && len(a.flowing) > 1 && a.division.Promised[i] != nil:
			all[i] = a.division.Promised[i]
		case a.hasKeys():
			all[i] = a.division.Keys[i]
		default:
			a.Errorf(own.At, `the partition method %s needs "keys": the fields to divide the rows by`, method)
		}
		if all[i] == nil {
			return nil
		}
		all[i] = a.fitted(i, all[i], method)
		if all[i] == nil {
			return nil
		}
	}
	if method == exchange.Range && a.division == nil {
		a.giveCommonTypes(all)
	}
	return all
}

// asCompared makes those keys that are the node's own compare as the node does: in the
// type that they share with another input's, or ignoring case.
func (a *arrangement) asCompared(input int, keys []column.Key) []column.Key {
	for k := range keys {
		if at := a.placeAmongOwn(input, keys[k]); at >= 0 {
			own := a.division.Keys[input][at]
			keys[k].As = own.As
			keys[k].FoldCase = keys[k].FoldCase || own.FoldCase
		}
	}
	return keys
}

// giveCommonTypes has the keys of all the inputs encoded alike, so that one set of ranges serves them.
func (a *arrangement) giveCommonTypes(all map[int][]column.Key) {
	if len(a.flowing) < 2 {
		return
	}
	for k := range all[a.flowing[0]] {
		var common column.Type
		for _, i := range a.flowing {
			var ok bool
			common, ok = column.Common(common, a.inputs[i].Stream().Schema[all[i][k].Column].Type)
			if !ok {
				return // The node reports such fields.
			}
		}
		for _, i := range a.flowing {
			all[i][k].As = common
		}
	}
}

// fitted returns keys as a method uses them.
func (a *arrangement) fitted(input int, keys []column.Key, method exchange.Method) []column.Key {
	field := a.inputs[input].Stream().Schema[keys[0].Column]
	switch kind := field.Type.Kind; {
	case method == exchange.Range:
		return keys
	case method == exchange.Hash:
		return forHashing(keys)
	case len(keys) > 1 || kind != column.Integer && kind != column.Bigint && kind != column.Untyped:
		a.Errorf(a.node.input.Partition.At, "modulus takes one key, of type integer or bigint, and was given %s (%s); use hash",
			column.DescribeKeys(a.inputs[input].Stream().Schema, keys), field.Type)
		return nil
	}
	return []column.Key{{Column: keys[0].Column}}
}

// placeAmongOwn returns which of the node's keys is on the same column, or -1.
func (a *arrangement) placeAmongOwn(input int, key column.Key) int {
	if a.division == nil {
		return -1
	}
	return slices.IndexFunc(a.division.Keys[input], func(own column.Key) bool { return own.Column == key.Column })
}

// keysOf binds keys to one input, or reports them and returns nil. Keys that a
// join matches under two names may be written with those of either side.
func (a *arrangement) keysOf(input int, written []bind.Key) []column.Key {
	quiet := &operator.Binder{Report: &property.Report{}}
	_, isKnown := bind.Keys(quiet, a.inputs[input].Stream(), written, bind.KeyRules{})
	if !isKnown && len(a.flowing) > 1 && a.division == nil {
		a.division = a.grouping(a.node, a.inputs)
	}
	for _, other := range a.flowing {
		keys, bound := bind.Keys(quiet, a.inputs[other].Stream(), written, bind.KeyRules{})
		if !isKnown && bound && !slices.ContainsFunc(keys, func(key column.Key) bool { return a.placeAmongOwn(other, key) < 0 }) {
			for k, key := range keys {
				keys[k].Column = a.division.Keys[input][a.placeAmongOwn(other, key)].Column
			}
			return keys
		}
	}
	if keys, bound := bind.Keys(a.binder, a.inputs[input].Stream(), written, bind.KeyRules{}); bound {
		return keys
	}
	return nil
}

// A placement is how one of a node's keys helps to decide a row's partition.
type placement struct {
	key       int
	method    string
	as        column.Type
	foldsCase bool
}

// keepsKeysTogether reports whether the rows that the node matches with each other are proven to share a partition.
func (a *arrangement) keepsKeysTogether() bool {
	if a.division == nil || a.isOnOwnKeys || a.entireInput() >= 0 {
		return true
	}
	var first []placement
	for _, i := range a.flowing {
		placements := a.placements(i, a.inputs[i].Stream().Partitioning)
		if placements == nil || first != nil && !slices.Equal(first, placements) {
			return false
		}
		// Only the node's own range partition gives its inputs the same boundaries.
		if first != nil && first[0].method == string(exchange.Range) && a.ranges == nil {
			return false
		}
		first = placements
	}
	return true
}

// entireInput returns an input that every partition has all of, or -1.
func (a *arrangement) entireInput() int {
	if at := slices.IndexFunc(a.flowing, func(i int) bool { return a.inputs[i].IsEntire }); at >= 0 {
		return a.flowing[at]
	}
	return -1
}

// placements returns nil unless a split of an input is by nothing but the node's keys.
func (a *arrangement) placements(input int, split operator.Partitioning) (all []placement) {
	in := a.inputs[input].Stream()
	for _, key := range split.Keys {
		at := a.placeAmongOwn(input, key)
		if at < 0 || a.division.Keys[input][at].FoldCase && !key.FoldCase {
			return nil
		}
		p := placement{at, split.Method, cmp.Or(key.As, in.Schema[key.Column].Type), key.FoldCase}
		if p.as.Kind == column.String || p.as.Kind == column.Integer || p.as.Kind == column.Bigint {
			p.as = column.Type{} // Their width does not show in an encoded key.
		}
		if p.as.Kind == column.Decimal {
			p.as = column.DecimalOf(column.MaxPrecision, p.as.Scale)
		}
		all = append(all, p)
	}
	return all
}
