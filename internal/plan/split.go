package plan

import (
	"cmp"
	"slices"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/exchange"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/property"
)

// Which keys divide a node's inputs, and whether its own keys survive that.

func (a *arrangement) hasKeys() bool {
	return a.together != nil && len(a.together.Keys[a.flowing[0]]) > 0
}

// forHashing keeps of some keys only what decides whether two values are equal.
func forHashing(keys []column.Key) (plain []column.Key) {
	for _, key := range keys {
		plain = append(plain, column.Key{Column: key.Column, FoldCase: key.FoldCase, As: key.As})
	}
	return plain
}

func (a *arrangement) hashKeys(input int) []column.Key { return forHashing(a.together.Keys[input]) }

// isHashedOnKeys reports whether an input is already where an inserted partitioner would put it.
func (a *arrangement) isHashedOnKeys(input int) bool {
	in := a.inputs[input].stream()
	wanted := operator.Split{Method: string(exchange.Hash), Keys: a.hashKeys(input)}
	return slices.Equal(a.placements(input, in.Split), a.placements(input, wanted))
}

// explicitKeys binds the keys of the node's own partition to each input, or reports why not.
func (a *arrangement) explicitKeys(method exchange.Method) map[int][]column.Key {
	own, all := a.node.input.Partition, map[int][]column.Key{}
	written := own.Keys
	if len(written) == 0 && !a.hasKeys() {
		written = a.node.input.Sort
	}
	for _, i := range a.flowing {
		switch {
		case len(written) > 0:
			all[i] = a.keysOf(i, written)
		case a.hasKeys():
			all[i] = slices.Clone(a.together.Keys[i])
		default:
			a.Errorf(own.At, `the partition method %s needs "keys": the fields to divide the rows by`, method)
		}
		if all[i] == nil {
			return nil
		}
		if all[i] = a.fitted(i, all[i], method); all[i] == nil {
			return nil
		}
	}
	return all
}

// fitted returns keys as a method uses them. A key of the node's own is hashed as
// the node compares it: in the type that it shares with another input's, or ignoring case.
func (a *arrangement) fitted(input int, keys []column.Key, method exchange.Method) []column.Key {
	field := a.inputs[input].stream().Schema[keys[0].Column]
	switch kind := field.Type.Kind; {
	case method == exchange.Range:
		return keys
	case method == exchange.Hash:
		for k := range keys {
			if at := a.placeAmongOwn(input, keys[k]); at >= 0 {
				own := a.together.Keys[input][at]
				keys[k].As, keys[k].FoldCase = own.As, keys[k].FoldCase || own.FoldCase
			}
		}
		return forHashing(keys)
	case len(keys) > 1 || kind != column.Integer && kind != column.Bigint && kind != column.Untyped:
		a.Errorf(a.node.input.Partition.At, "modulus takes one key, of type integer or bigint, and was given %s (%s); use hash",
			operator.DescribeKeys(a.inputs[input].stream().Schema, keys), field.Type)
		return nil
	}
	return []column.Key{{Column: keys[0].Column}}
}

// placeAmongOwn returns which of the node's keys is on the same column, or -1.
func (a *arrangement) placeAmongOwn(input int, key column.Key) int {
	if a.together == nil {
		return -1
	}
	return slices.IndexFunc(a.together.Keys[input], func(own column.Key) bool { return own.Column == key.Column })
}

// keysOf binds keys to one input, or reports them and returns nil. Keys that a
// join matches under two names may be written with those of either side.
func (a *arrangement) keysOf(input int, written []operator.Key) []column.Key {
	quiet := &operator.Binder{Session: &operator.Session{Report: &property.Report{}}}
	_, isKnown := quiet.Keys(a.inputs[input].stream(), written, operator.KeyRules{})
	if !isKnown && len(a.flowing) > 1 && a.together == nil {
		a.together = a.builder.together(a.node, a.inputs)
	}
	for _, other := range a.flowing {
		keys, bound := quiet.Keys(a.inputs[other].stream(), written, operator.KeyRules{})
		if !isKnown && bound && !slices.ContainsFunc(keys, func(key column.Key) bool { return a.placeAmongOwn(other, key) < 0 }) {
			for k, key := range keys {
				keys[k].Column = a.together.Keys[input][a.placeAmongOwn(other, key)].Column
			}
			return keys
		}
	}
	if keys, bound := a.binder.Keys(a.inputs[input].stream(), written, operator.KeyRules{}); bound {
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
	if a.together == nil || a.entireInput() >= 0 {
		return true
	}
	var first []placement
	for _, i := range a.flowing {
		placements := a.placements(i, a.inputs[i].stream().Split)
		// Each range partitioner draws its own boundaries.
		if placements == nil || first != nil && (!slices.Equal(first, placements) || first[0].method == string(exchange.Range)) {
			return false
		}
		first = placements
	}
	return true
}

// entireInput returns an input that every partition has all of, or -1.
func (a *arrangement) entireInput() int {
	if at := slices.IndexFunc(a.flowing, func(i int) bool { return a.inputs[i].isEntire }); at >= 0 {
		return a.flowing[at]
	}
	return -1
}

// placements returns nil unless a split of an input is by nothing but the node's keys.
func (a *arrangement) placements(input int, split operator.Split) (all []placement) {
	in := a.inputs[input].stream()
	for _, key := range split.Keys {
		at := a.placeAmongOwn(input, key)
		if at < 0 || a.together.Keys[input][at].FoldCase && !key.FoldCase {
			return nil
		}
		p := placement{at, split.Method, cmp.Or(key.As, in.Schema[key.Column].Type), key.FoldCase}
		if p.as.Kind == column.String || p.as.Kind == column.Integer || p.as.Kind == column.Bigint {
			p.as = column.Type{} // Their width does not show in an encoded key.
		}
		all = append(all, p)
	}
	return all
}

// warnOfDivision reports partitions that may give another result than one stream does.
func (a *arrangement) warnOfDivision() {
	n, entire := a.node, a.entireInput()
	switch {
	case a.partitionMethod() == exchange.Entire && len(a.inputs) > 1:
		a.Warnf(a.binder.At("partition"), `entire gives every partition all the rows that flow through %s, so each will give the whole result; `+
			`a lookup's table needs no partition, and a joiner's master takes entire on a copy before the joiner`, n.Name)
	case entire >= 0 && a.together != nil && a.together.KeepsUnmatched[entire]:
		a.Warnf(a.binder.At("joinType"), `every partition has all the rows of %s, and will give those that its own share of the other side does not match; `+
			`partition both sides by hash, or set "execution": "sequential"`, a.inputs[entire].stream().Name)
	case a.partitionMethod() == exchange.Range && a.together != nil && len(a.flowing) > 1:
		a.Warnf(a.binder.At("partition"), `each input of %s gets ranges of its own, so rows that match may reach different partitions, and be lost; partition by hash`, n.Name)
	case !a.keepsKeysTogether():
		a.warnOfSplit()
	}
}

func (a *arrangement) warnOfSplit() {
	n, input := a.node, a.flowing[len(a.flowing)-1]
	if !a.hasKeys() {
		a.Warnf(a.binder.At("partition"), `%s treats all its rows as one group, and each partition will give a result of its own; if that is not meant, set "execution": "sequential"`, n.Name)
		return
	}
	keys := operator.DescribeKeys(a.inputs[input].stream().Schema, a.hashKeys(input))
	a.Warnf(a.binder.At("partition"), `the partitioning of %s could split a key: rows with the same %s may reach different partitions, which are processed apart; partition by hash on those keys, or set "execution": "sequential"`, n.Name, keys)
}
