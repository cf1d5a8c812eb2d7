// Package exchange moves rows between streams: a Partitioner divides one among
// several, and a Funnel makes one of several. All are deterministic but a continuous funnel.
package exchange

import (
	"slices"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/bind"
	"github.com/riffle/riffle/internal/operator/rowops"
)

// Method is a way to divide or to gather rows, as mappings spell it.
type Method string

// The methods.
const (
	Auto       Method = "auto"
	Hash       Method = "hash"
	Modulus    Method = "modulus"
	Range      Method = "range"
	RoundRobin Method = "roundRobin"
	Random     Method = "random"
	Same       Method = "same"
	Entire     Method = "entire"
	Ordered    Method = "ordered"
	SortMerge  Method = "sortMerge"
	Continuous Method = "continuous"
)

// Funnel gathers the rows of several inputs.
type Funnel struct {
	Method Method
	// Schema is the output's. The inputs' fields are found in it by name.
	Schema column.Schema
	// Keys are those of a SortMerge, on the columns of Schema.
	Keys []column.Key
	// IsPromised has the inputs' order by Keys checked, and never sorted.
	IsPromised bool

	inputs []operator.Stream
	rules  column.Rules
	proofs []operator.OrderProof
	// These last from one transaction to the next, which are all gathered on one lane.
	steps   []operator.Step
	readers []*rowReader
	rows    *rowops.Rows
}

// Bind returns the node that gathers a Binder's inputs. With keepCommits, their
// transactions are gathered one by one.
func (f *Funnel) Bind(b *operator.Binder, keepCommits bool) operator.Binding {
	out := operator.Stream{Schema: f.Schema, Order: f.Keys, HasCommits: keepCommits, OrderRestarts: keepCommits}
	var orders []operator.Order
	for i, in := range b.Inputs {
		proof := operator.Unchecked
		if f.IsPromised {
			proof = operator.ToCheck
		} else if keys, isComplete := f.keysOf(in); f.Method == SortMerge && isComplete {
			order := operator.Order{Input: i, Keys: keys, PerTransaction: keepCommits}
			orders = append(orders, order)
			proof = b.Proof(order)
		}
		if proof == operator.Unchecked {
			out.Order = nil
		}
		f.proofs = append(f.proofs, proof)
		out.Bytes += in.Bytes
	}
	f.inputs = b.Inputs
	f.rules.KeepDigits = b.Expressions.KeepsDigits()
	run := map[Method]func(operator.Env) error{
		Ordered: f.runOrdered, RoundRobin: f.runRoundRobin, SortMerge: f.runSortMerge, Continuous: f.runContinuous,
	}[f.Method]
	binding := operator.Binding{
		Outputs: []operator.Stream{out}, Orders: orders, Division: f.division(),
		Run: run, Interleaves: f.Method != Ordered || keepCommits, OnlyQueues: true,
	}
	if keepCommits {
		f.steps = make([]operator.Step, len(f.inputs))
		binding.Run = func(env operator.Env) error { return rowops.EachTransaction(env, len(f.inputs), f.Schema, run) }
	}
	return binding
}

func (f *Funnel) division() operator.Division {
	if f.Method == Ordered || f.Method == Continuous { // Any order will do for the second.
		return operator.Division{Way: operator.Concatenated}
	}
	division := operator.Division{Way: operator.ByKeyRange, Keys: map[int][]column.Key{}}
	for i, in := range f.inputs {
		keys, _ := f.keysOf(in)
		if f.Method != SortMerge || bind.InRanges(in, keys, f.proofs[i]).Way == operator.InSequence {
			return operator.Division{}
		}
		for k := range keys {
			keys[k].As = f.Schema[f.Keys[k].Column].Type
		}
		division.Keys[i] = keys
	}
	return division
}

func (f *Funnel) keysOf(in operator.Stream) (keys []column.Key, complete bool) {
	for _, key := range f.Keys {
		field := f.Schema[key.Column]
		key.Column = in.Schema.Index(field.Name)
		if key.Column < 0 {
			return nil, false
		}
		if field.Type.Kind == column.Double && in.Schema[key.Column].Type.IsNumber() {
			key.As = field.Type
		}
		keys = append(keys, key)
	}
	return keys, true
}

// An adapter gives one input's batches the output's fields, and drops their commits.
type adapter struct {
	in        column.Schema
	converter *rowops.Converter
	// absent lists the hidden columns that the input lacks, which are zero.
	absent, output []int
	plain, out     column.Batch
}

func (f *Funnel) newAdapter(input int) *adapter {
	a := &adapter{in: f.inputs[input].Schema}
	columns := make([]operator.TargetColumn, len(f.Schema))
	for c, field := range f.Schema {
		from := a.in.Index(field.Name)
		if field.Hidden {
			from = slices.Index(a.in, field)
		}
		if from < 0 {
			a.absent = append(a.absent, len(a.in)+c)
		}
		a.output = append(a.output, len(a.in)+c)
		columns[c] = operator.TargetColumn{Field: field, From: from, Rules: f.rules}
	}
	a.converter = rowops.NewConverter(columns)
	return a
}

// adapt converts a batch, rejects the rows that do not fit, and gives pass the others.
func (a *adapter) adapt(lane operator.Lane, in *column.Batch, pass operator.Step) error {
	a.plain = column.Batch{Rows: in.Rows, Columns: in.Columns}
	b, errs := a.converter.Convert(&a.plain)
	for _, c := range a.absent {
		clear(b.Columns[c].Nulls)
	}
	return lane.PassValid(b, a.in, errs, func(b *column.Batch) error { return pass(a.out.Select(b, a.output)) })
}

func (f *Funnel) runOrdered(env operator.Env) (err error) {
	for i := 0; i < len(f.inputs) && err == nil; i++ {
		err = env.Input(i).Drain(func(lane operator.Lane) operator.Step { return f.stepFor(lane, i) })
	}
	return err
}

func (f *Funnel) stepFor(lane operator.Lane, input int) operator.Step {
	if f.steps != nil && f.steps[input] != nil {
		return f.steps[input]
	}
	a := f.newAdapter(input)
	emit := lane.Emit
	step := func(b *column.Batch) error { return a.adapt(lane, b, emit) }
	if f.steps != nil {
		f.steps[input] = step
	}
	return step
}

// runContinuous reads each input on a goroutine of its own, which lends its
// batches to the one lane.
func (f *Funnel) runContinuous(env operator.Env) error {
	type offer struct {
		input int
		batch *column.Batch
		err   error
	}
	offers := make(chan offer, len(f.inputs))
	stop := make(chan struct{})
	defer close(stop)
	taken := make([]chan struct{}, len(f.inputs))
	adapters := make([]*adapter, len(f.inputs))
	for i := range f.inputs {
		taken[i] = make(chan struct{}, 1)
		adapters[i] = f.newAdapter(i)
		go func(next func() (*column.Batch, error)) {
			for {
				b, err := next()
				offers <- offer{i, b, err}
				select {
				case <-taken[i]:
				case <-stop:
					return
				}
			}
		}(env.Input(i).Cursor())
	}
	return rowops.Once(env, func(lane operator.Lane) (err error) {
		for open := len(f.inputs); open > 0 && err == nil; {
			if o := <-offers; o.batch == nil {
				open--
				err = o.err
			} else {
				err = adapters[o.input].adapt(lane, o.batch, lane.Emit)
				taken[o.input] <- struct{}{}
			}
		}
		return err
	})
}
