package lookup

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/expression"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/bind"
	"github.com/riffle/riffle/internal/operator/match"
	"github.com/riffle/riffle/internal/operator/rowops"
)

// A calledLookup has no input: expressions call it. It builds its index, and
// keeps it until the last node that calls has finished.
type calledLookup struct {
	*lookup
	name string
	// arguments has an untyped field for each argument, in order.
	arguments column.Schema
	// given lists, for each argument, the types that the calls give it.
	given            [][]column.Type
	rounds, isFaulty bool

	ready    chan struct{} // closed once index is set, or cannot be
	index    *match.Index
	fallback *column.Vector // the default, if there is one
	callers  sync.WaitGroup
	isUsed   bool

	mu    sync.Mutex
	stats []*match.Stats // one for each goroutine that calls
}

func (l *lookup) bindCalled(b *operator.Binder) operator.Binding {
	errorsBefore := b.Errors()
	c := &calledLookup{lookup: l, name: b.Name, rounds: !b.Expressions.KeepsDigits(), ready: make(chan struct{})}
	for i, on := range l.On {
		if on.Both.Given {
			on.Lookup, on.Input = on.Both, on.Both
		} else if !on.Input.Given {
			on.Input = bind.Named(fmt.Sprintf("argument%d", i+1), on.Lookup.At)
		}
		if c.arguments.Index(on.Input.Value) < 0 {
			c.arguments = append(c.arguments, column.Field{Name: on.Input.Value})
		}
		l.spec.Probe.Schema = c.arguments
		l.spec.AddCondition(b, on.Lookup, on.Input, comparisons[on.Op], !l.CaseSensitive)
	}
	c.given = make([][]column.Type, len(c.arguments))
	c.checkProperties(b)
	c.isFaulty = b.Errors() > errorsBefore || b.HasFaults
	return operator.Binding{Callable: c, Run: c.run, Absorbs: []int{table}}
}

func (c *calledLookup) checkProperties(b *operator.Binder) {
	for _, name := range []string{"dynamic", "sortedInput", "select", "drop"} {
		if b.Node.Get(name) != nil && (name != "sortedInput" || c.Promise(b).Made) {
			b.Errorf(b.At(name), `%s is for a lookup with an "input"; give it one, or remove this`, name)
		}
	}
	if c.spec.Policy == match.All {
		b.Errorf(b.At("multipleMatch"), `a call gives one value, so multipleMatch cannot be all; give the lookup an "input"`)
	}
	if len(c.Return) != 1 {
		b.Errorf(b.At("return"), `a lookup with no "input" is called as :LKP.%s(…) and returns exactly one field; `+
			`name one in "return", or give it an "input"`, b.Name)
		return
	}
	i := bind.Column(b, c.spec.Build.Stream, c.Return[0].Field)
	if i < 0 {
		return
	}
	c.spec.Columns = []int{i}
	if c.Return[0].Default.Given {
		constants := &expression.Compiler{Environment: b.Expressions}
		c.defaults = append(c.defaults, bind.Expression(b, constants, c.Return[0].Default, c.spec.Build.Schema[i].Type))
	}
	c.spec.CheckRanked(b)
}

// Callee widens the type in which each condition compares to hold this call's argument too.
func (c *calledLookup) Callee(types []column.Type) (*expression.Callee, error) {
	if c.isFaulty {
		return nil, expression.ErrReported
	}
	if len(types) != len(c.arguments) {
		return nil, fmt.Errorf("%s takes %d argument(s), not %d; write :LKP.%[1]s(%[4]s)",
			c.name, len(c.arguments), len(types), strings.Join(c.arguments.Names(), ", "))
	}
	side := &c.spec.Probe
	for _, keys := range [][2][]column.Key{{c.spec.Build.Keys, side.Keys}, {c.spec.Build.Operands, side.Operands}} {
		for i, built := range keys[0] {
			argument, field := keys[1][i].Column, c.spec.Build.Schema[built.Column]
			common, ok := c.compared(field.Type, argument, types[argument])
			if !ok {
				return nil, fmt.Errorf("argument %d of %s is %s, and is compared with %s, which is %s; convert it",
					argument+1, c.name, types[argument], field.Name, field.Type)
			}
			keys[0][i].As, keys[1][i].As = common, common
		}
	}
	returned := c.spec.Build.Schema[c.spec.Columns[0]]
	newCaller := func() expression.Caller { return c.newCaller(types) }
	return &expression.Callee{Type: returned.Type, Origin: returned.Origin, NewCaller: newCaller}, nil
}

func isExact(t column.Type) bool { return t.IsNumber() && t.Kind != column.Double }

// compared adds a type to those of an argument, and returns the type in which a key compares with them all.
func (c *calledLookup) compared(key column.Type, argument int, t column.Type) (column.Type, bool) {
	given := c.given[argument]
	if !slices.Contains(given, t) {
		given = append(slices.Clip(given), t)
	}
	// Where a double may round a key, it must not do so for the calls that give an exact number.
	rounds := c.rounds && (key.Kind == column.Double || !slices.ContainsFunc(given, isExact))
	common, ok := column.Compared(rounds, append([]column.Type{key, key}, given...)...)
	if ok {
		c.given[argument] = given
	}
	return common, ok
}

func (c *calledLookup) newCaller(types []column.Type) expression.Caller {
	side, stats := c.spec.Probe, &match.Stats{}
	side.Schema = slices.Clone(side.Schema)
	for i, t := range types {
		side.Schema[i].Type = t
	}
	c.mu.Lock()
	c.stats = append(c.stats, stats)
	c.mu.Unlock()
	search := c.index.NewSearch(side, stats)
	return func(arguments *column.Batch, answer func(int, *column.Vector, int, error)) error {
		return search(arguments, func(first int, built *column.Batch, outcomes []match.Outcome) {
			for i, outcome := range outcomes {
				switch {
				case outcome == match.Ambiguous:
					answer(first+i, nil, 0, c.ambiguity(arguments.Columns, first+i))
				case outcome == match.OnlyProbed && c.fallback != nil:
					answer(first+i, c.fallback, 0, nil)
				default:
					answer(first+i, built.Columns[0], i, nil)
				}
			}
		})
	}
}

func (c *calledLookup) Serve() func(operator.Env, func(operator.Env) error) error {
	c.callers.Add(1)
	c.isUsed = true
	return func(env operator.Env, run func(operator.Env) error) error {
		defer c.callers.Done()
		if err := env.Await(c.ready); err != nil {
			return err
		}
		if c.index == nil {
			return operator.ErrStopped
		}
		return run(env)
	}
}

func (c *calledLookup) run(env operator.Env) (err error) {
	announce := sync.OnceFunc(func() { close(c.ready) })
	defer announce()
	index, err := match.NewIndex(env, &c.spec)
	defer func() { err = errors.Join(err, index.Close()) }()
	if err == nil && c.defaults != nil {
		c.fallback, err = rowops.Constant(env, c.defaults[0], "the default")
	}
	if err != nil {
		return err
	}
	c.index = index
	if !c.isUsed {
		env.Log().Warn(nil, `this lookup has no "input", and no expression calls it as :LKP.%s(…)`, c.name)
	}
	announce()
	c.callers.Wait()
	total := index.Stats()
	for _, stats := range c.stats {
		total.Add(*stats)
	}
	c.logSummary(env, total)
	return nil
}
