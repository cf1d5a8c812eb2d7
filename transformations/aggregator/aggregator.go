// Package aggregator is the transformation that folds each group of rows into one.
//
// Every path folds a group's rows in the order they came, so all give the same
// bytes. Groups are kept in a hash table while they fit the cache; then their
// states, and all later rows, are sorted by key and folded as sorted input is.
package aggregator

import (
	"slices"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/expression"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/bind"
)

// Declaration declares the Aggregator.
var Declaration = operator.Declaration{
	Role: operator.Transformation, Type: "aggregator",
	Help:       "Gives one row for each group: its keys, then fields computed over its rows.",
	LeastCache: operator.SmallestCache,
	New:        func() operator.Definition { return &aggregator{} },
}

type aggregator struct {
	operator.OneInput
	GroupBy []property.Text `json:"groupBy" help:"The fields whose values make a group. Left out, all rows are one group."`
	Fields  []bind.Computed `json:"fields" help:"The fields to compute. An input field outside an aggregate function is the group's last value."`
	bind.Presorted
	bind.Merging
	bind.Scoped

	input operator.Stream
	// rows compiles the aggregates' arguments, and groups the fields.
	rows, groups *expression.Compiler
	keys         []int // input columns
	aggregates   []expression.Aggregate
	fields       []computed
	// order is the input's promised order, if isSorted.
	order    []column.Key
	isSorted bool
	proof    operator.OrderProof

	// The rows that are folded hold the keys, then each aggregate's argument. The
	// groups hold the keys, then each aggregate's state.
	folded, states column.Schema
	output         []int // columns of the groups' frame
}

type computed struct {
	name   string
	value  *expression.Expression
	column int
}

func (a *aggregator) Bind(b *operator.Binder) operator.Binding {
	a.input = b.Inputs[0]
	a.rows = bind.Compiler(b, a.input.Schema)
	schema := a.bindKeys(b)
	a.groups = a.rows.Grouped(a.keys)
	a.output = column.Range(len(schema))
	for _, f := range a.Fields {
		value := bind.ComputedValue(b, a.groups, f)
		field := bind.Derived(b, a.groups, f.Name, f.Expression, value.Type)
		schema = bind.CopyField(b, schema, f.Name, field)
		a.addField(field, value)
	}
	if len(schema) == 0 && !b.HasFaults {
		b.Errorf(b.Node.Position, `the aggregator %q needs "groupBy" or "fields", or it would give no field`, b.Name)
	}
	for i, f := range a.input.Schema {
		if f.Hidden {
			schema = append(schema, f)
			a.addField(f, a.groups.Group.Column(i))
		}
	}
	a.layOut()
	orders := a.bindOrder(b)
	ordered := operator.Stream{
		Partitioning: a.input.Partitioning, HasCommits: a.PerTransaction() && a.input.HasCommits, OrderRestarts: true,
	}
	if a.proof != operator.Unchecked {
		ordered.Order = a.order
	}
	out := ordered.Keeping(schema, a.keys)
	binding := operator.Binding{Outputs: []operator.Stream{out}, Run: a.run, Orders: orders, Division: a.division()}
	if arguments, arePlain := a.groups.Group.PlainColumns(); arePlain {
		binding.Reads = append(append([]int{}, a.keys...), arguments...)
		for _, key := range a.order {
			binding.Reads = append(binding.Reads, key.Column)
		}
	}
	binding.OnlyQueues = a.isSorted && !a.needsRanks()
	if !a.isSorted && !out.HasCommits {
		binding.Absorbs = []int{0}
	}
	return binding
}

// bindOrder settles the order that the groups leave in, and returns it if the input must have it.
func (a *aggregator) bindOrder(b *operator.Binder) []operator.Order {
	a.order = column.Ascending(a.keys)
	promise := a.Promise(b)
	a.isSorted = promise.Made || a.Merges()
	switch {
	case promise.Made:
		a.order = promise.Order(b, a.input, a.keys, bind.KeyRules{})
		a.proof = operator.ToCheck
	case a.Merges():
		order := operator.Order{Keys: a.order, PerTransaction: a.PerTransaction()}
		a.proof = b.Proof(order)
		return []operator.Order{order}
	}
	return nil
}

func (a *aggregator) division() operator.Division {
	division := bind.InRanges(a.input, a.order, a.proof)
	division.Keys[0] = column.Ascending(a.keys)
	division.GivesEachKeyOnce = true
	if a.proof == operator.ToCheck {
		division.Promised = map[int][]column.Key{0: a.order}
	}
	if a.rows.Sequential || a.groups.Sequential {
		division.Way, division.Why = operator.InSequence, ""
	}
	return division
}

// bindKeys keeps a key that is not found, untyped, so that it causes no more findings.
func (a *aggregator) bindKeys(b *operator.Binder) (schema column.Schema) {
	for _, item := range a.GroupBy {
		for _, name := range bind.SplitNames(a.input.Schema, item) {
			var field column.Field
			if i := bind.Column(b, a.input, name); i >= 0 {
				a.keys = append(a.keys, i)
				field = a.input.Schema[i]
				name.Value = field.Name
				bind.CheckCompared(b, name.At, field)
			}
			schema = bind.CopyField(b, schema, name, field)
		}
	}
	return schema
}

func (a *aggregator) addField(f column.Field, value *expression.Expression) {
	at := len(a.groups.Fields)
	a.fields = append(a.fields, computed{f.Name, value, at})
	a.output = append(a.output, at)
	a.groups.Fields = append(a.groups.Fields, f)
}

func (a *aggregator) layOut() {
	a.aggregates = a.groups.Group.Aggregates
	a.folded = column.Pick(a.input.Schema, a.keys)
	a.states = slices.Clone(a.folded)
	for _, aggregate := range a.aggregates {
		a.folded = append(a.folded, column.Field{Type: aggregate.Value.Type, Hidden: true})
		for _, t := range aggregate.State {
			a.states = append(a.states, column.Field{Type: t, Hidden: true})
		}
	}
}

// groupKeys returns the ascending order of the first columns, which are the keys.
func (a *aggregator) groupKeys() []column.Key { return column.Ascending(column.Range(len(a.keys))) }

// fieldOf names the field that uses an aggregate.
func (a *aggregator) fieldOf(aggregate expression.Aggregate) string {
	return a.fields[slices.IndexFunc(a.fields, func(f computed) bool { return f.column > aggregate.Column })].name
}

func (a *aggregator) run(env operator.Env) error {
	if a.isSorted {
		return a.runSorted(env)
	}
	return a.runHashed(env)
}
