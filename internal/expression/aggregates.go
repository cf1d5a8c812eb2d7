package expression

import (
	"math/big"
	"slices"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/expression/fold"
	"github.com/riffle/riffle/internal/expression/syntax"
)

// Group collects what an Aggregator must compute for its expressions. In them,
// each aggregate reads a column that the Group adds to the compiler's Fields.
type Group struct {
	// Rows compiles the arguments of aggregates, over the Aggregator's input.
	Rows *Compiler
	// Keys lists the input columns that are grouped by. They lead the frame.
	Keys       []int
	Aggregates []Aggregate

	groups     *Compiler
	lastValues map[int]*Expression
	states     int
}

// Aggregate is one call of an aggregate function.
type Aggregate struct {
	fold.Fold
	// Value and Filter, which may be nil, are expressions of the input rows.
	Value, Filter *Expression
	// Column is where the frame must hold the result.
	Column int
	// StateAt is where its state begins among all the aggregates'. One that reads
	// another's has no State or Add of its own.
	StateAt int
}

// Grouped returns a compiler of expressions over groups of c's rows.
func (c *Compiler) Grouped(keys []int) *Compiler {
	groups := &Compiler{Environment: c.Environment, Node: c.Node, FindCallee: c.FindCallee, Fields: column.Pick(c.Fields, keys)}
	groups.Group = &Group{Rows: c, Keys: keys, groups: groups, lastValues: map[int]*Expression{}}
	return groups
}

func (g *Group) add(f fold.Fold, value, filter *Expression) *Expression {
	at := len(g.groups.Fields)
	g.groups.Fields = append(g.groups.Fields, column.Field{Type: f.Result, Hidden: true})
	added := Aggregate{f, value, filter, at, g.states}
	if i := slices.IndexFunc(g.Aggregates, added.sharesTotal); i >= 0 {
		added.State, added.Add = nil, nil
		added.StateAt = g.Aggregates[i].StateAt
	}
	g.Aggregates = append(g.Aggregates, added)
	g.states = g.states + len(added.State)
	return Field(at, f.Result)
}

// sharesTotal reports whether two aggregates can share one sum and count, as the SUM and AVG of a field can.
func (a Aggregate) sharesTotal(other Aggregate) bool {
	return a.IsTotal && other.IsTotal && a.Filter == nil && other.Filter == nil && a.Value.Type == other.Value.Type &&
		a.Value.field != nil && other.Value.field != nil && *a.Value.field == *other.Value.field
}

// PlainColumns returns the input columns that the aggregates take, or false if any
// computes its argument, which may fail.
func (g *Group) PlainColumns() (columns []int, ok bool) {
	for _, a := range g.Aggregates {
		if a.Filter != nil || a.Value.field == nil && a.Value.constant == nil {
			return nil, false
		}
		if a.Value.field != nil {
			columns = append(columns, *a.Value.field)
		}
	}
	return columns, true
}

// field returns an input field outside any aggregate: a key, or else the
// group's last value. It is nil when there is no such field.
func (g *Group) field(name string) *Expression {
	if i := g.Rows.Fields.Index(name); i >= 0 {
		g.Rows.used = append(g.Rows.used, g.Rows.Fields[i].Origin)
		return passing(g.Column(i), g.Rows.Fields[i].UnknownTypes())
	}
	return nil
}

// checkLastValue refuses a name, outside any aggregate, that could mean an input field or an earlier result.
func (c *Compiler) checkLastValue(t *syntax.Node) {
	if c.Fields[len(c.Group.Keys):].Index(t.Text) >= 0 {
		c.fail(t.At, "%s could be the input field's last value in the group, or the field above of that name; "+
			"rename the field above", t.Text)
	}
}

// Column returns an input column, given by number, as field does one given by name.
func (g *Group) Column(i int) *Expression {
	t := g.Rows.Fields[i].Type
	if key := slices.Index(g.Keys, i); key >= 0 {
		return Field(key, t)
	}
	if g.lastValues[i] == nil {
		g.lastValues[i] = g.add(fold.LastRow(t), Field(i, t), nil)
	}
	return g.lastValues[i]
}

// aggregate declares an aggregate function. get gives its argument, and the
// optional last argument filters its rows.
func aggregate(signature, help string, get func(*call, int) *Expression, newFold func(column.Type) fold.Fold) function {
	return function{signature, help, func(c *call) *Expression {
		return c.aggregate(1, func(rows *call) (fold.Fold, *Expression) {
			value := get(rows, 0)
			return newFold(value.Type), value
		})
	}}
}

// aggregate compiles a call whose arguments are of the group's rows.
func (c *call) aggregate(filterAt int, build func(rows *call) (fold.Fold, *Expression)) *Expression {
	if c.Group == nil {
		return c.fail(c.tree.At, "%s is an aggregate function, which only an aggregator's fields can use, "+
			"and not inside another; use a separate aggregator", c.name)
	}
	rows := &call{Compiler: c.Group.Rows, tree: c.tree, name: c.name, compiled: c.compiled}
	f, value := build(rows)
	filter := rows.or(filterAt, rows.flag, nil)
	c.errors = append(c.errors, rows.errors...)
	rows.errors = nil
	return passing(c.Group.add(f, value, filter), value.unknownTypes)
}

func starOrValue(c *call, i int) *Expression {
	if t := c.tree.Operands[i]; t.Kind == syntax.Name && t.Text == "*" {
		return literal(booleanType, int64(1))
	}
	return c.arg(i)
}

func compilePercentile(c *call) *Expression {
	return c.aggregate(2, func(rows *call) (fold.Fold, *Expression) {
		value, percent, share := rows.anyNumber(0), rows.anyNumber(1), new(big.Rat)
		if given := percent.constant; given != nil && !given.Nulls[0] && given.Float(0) >= 0 && given.Float(0) <= 100 {
			share.SetString(given.Text(0))
		} else if rows.tree.Operands[1].Kind != syntax.Parameter || given != nil {
			rows.fail(rows.place(1), "PERCENTILE needs a constant from 0 to 100 here")
		}
		return fold.Percentile(value.Type, share.Quo(share, big.NewRat(100, 1))), value
	})
}

func aggregateFunctions() []function {
	value, ordered, number, double := (*call).arg, (*call).ordered, (*call).anyNumber, (*call).double
	return []function{
		aggregate("COUNT(value [, condition])", "How many values are not NULL; `COUNT(*)` counts rows. "+
			"Each aggregate skips NULLs and the rows whose condition is not true; "+
			"with nothing left COUNT gives 0, and the others NULL.",
			starOrValue, func(column.Type) fold.Fold { return fold.Count() }),
		aggregate("SUM(number [, condition])", "The total: bigint of integers, `decimal(38,s)` of decimals, else double.",
			number, fold.Sum),
		aggregate("AVG(number [, condition])", "The mean: a decimal with at least 10 decimals of decimals, else double.",
			number, fold.Average),
		aggregate("MIN(value [, condition])", "The least value; text compares by code point.", ordered, fold.Min),
		aggregate("MAX(value [, condition])", "The greatest value.", ordered, fold.Max),
		aggregate("FIRST(value [, condition])", "The first value to arrive that is not NULL.", value, fold.First),
		aggregate("LAST(value [, condition])", "The last value to arrive that is not NULL.", value, fold.Last),
		aggregate("MEDIAN(number [, condition])", "The middle value, or the mean of the middle two; of the type that AVG gives.",
			number, func(t column.Type) fold.Fold { return fold.Percentile(t, big.NewRat(1, 2)) }),
		{"PERCENTILE(number, percent [, condition])", "The value at rank `(n+1) * percent / 100` of n, interpolated, " +
			"and held to the least and the greatest. `percent` is a constant from 0 to 100.", compilePercentile},
		aggregate("VARIANCE(number [, condition])", "The sample variance, as a double; 0 of one value.",
			double, func(column.Type) fold.Fold { return fold.Variance(false) }),
		aggregate("STDDEV(number [, condition])", "The sample standard deviation, as a double; 0 of one value.",
			double, func(column.Type) fold.Fold { return fold.Variance(true) }),
	}
}
