// Package lookup is the transformation that adds to each row the fields of the
// rows that it matches in another stream.
package lookup

import (
	"fmt"
	"slices"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/expression"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/bind"
	"github.com/riffle/riffle/internal/operator/match"
	"github.com/riffle/riffle/internal/operator/rowops"
	"github.com/riffle/riffle/internal/sessionlog"
)

// Declaration declares the Lookup.
var Declaration = operator.Declaration{
	Role: operator.Transformation, Type: "lookup",
	Help:       "Adds to each row some fields of the row that it matches in another node's rows.",
	LeastCache: operator.SmallestCache,
	New:        func() operator.Definition { return &lookup{} },
}

const table, input = 0, 1

type lookup struct {
	Input         property.Text `json:"input" help:"The name of the node that feeds this one. Without it, expressions call the lookup as :LKP.name(…)."`
	Lookup        property.Text `json:"lookup,required" help:"The node whose rows are looked into."`
	On            []condition   `json:"on,required" help:"The conditions that a match meets: a name that both sides have, or {lookup, op, input}."`
	Return        []returned    `json:"return" help:"The fields to add: a name, or {field, as, default}."`
	MultipleMatch string        `json:"multipleMatch" enum:"any,first,last,all,error" default:"any" help:"Which of several matches a row gets. any is the first that arrived; first and last go by the condition fields, then the returned ones."`
	NullsMatch    bool          `json:"nullsMatch" default:"true" help:"Whether = matches NULL with NULL."`
	CaseSensitive bool          `json:"caseSensitive" default:"true" help:"false lowers each character before comparing."`
	Dynamic       *dynamic      `json:"dynamic" help:"Makes each row insert or update what it looks for, so that later rows see it. Adds NewLookupRow: 0 unchanged, 1 inserted, 2 updated."`
	bind.Presorted

	spec   match.Spec
	schema column.Schema
	// defaults has an item for each returned field, nil where it has none.
	defaults []*expression.Expression
	compiler *expression.Compiler
}

type condition struct {
	Both   property.Text `short:"true"`
	Lookup property.Text `json:"lookup,required" help:"A field of the rows that are looked into."`
	Op     string        `json:"op" enum:"=|==,!=|<>,<,<=,>,>=" default:"=" help:"The comparison, read as: lookup op input."`
	Input  property.Text `json:"input" help:"A field of the input. In a lookup that is called, it names an argument, which conditions may share."`
}

type returned struct {
	Field   property.Text `json:"field,required" short:"true" help:"A field of the rows that are looked into."`
	As      property.Text `json:"as" help:"The name to give it."`
	Default property.Code `json:"default" help:"An expression over the input's fields, for a row that matches nothing."`
}

var (
	comparisons = map[string]match.Comparison{
		"=": match.Equal, "<": match.Less, ">": match.Greater,
		"!=": match.Less | match.Greater, "<=": match.Less | match.Equal, ">=": match.Greater | match.Equal,
	}
	policies = map[string]match.Policy{
		"any": match.Any, "first": match.First, "last": match.Last, "all": match.All, "error": match.Single,
	}
)

func (l *lookup) Inputs() []property.Text {
	if !l.Input.Given {
		return []property.Text{table: l.Lookup}
	}
	return []property.Text{table: l.Lookup, input: l.Input}
}

func (*lookup) References() []int { return []int{table} }

func (l *lookup) Bind(b *operator.Binder) operator.Binding {
	l.spec = match.Spec{
		Build: match.Side{Input: table, Stream: b.Inputs[table]}, Policy: policies[l.MultipleMatch], NullsMatch: l.NullsMatch,
	}
	if !l.Input.Given {
		return l.bindCalled(b)
	}
	in := b.Inputs[input]
	l.spec.Probe = match.Side{Input: input, Stream: in}
	l.spec.KeepProbed, l.spec.KeepCommits = true, true
	switch promise := l.Promise(b); {
	case !l.bindConditions(b) || !promise.Made:
	case l.Dynamic != nil:
		b.Errorf(promise.At, "a dynamic lookup cannot stream its rows; remove sortedInput")
	case len(l.spec.Comparisons) > 0:
		b.Errorf(promise.At, "sortedInput works only when every condition is =; remove it")
	default:
		l.spec.Presort(b, promise)
	}
	l.bindReturned(b)
	l.spec.CheckRanked(b)
	if l.Dynamic != nil {
		return l.bindDynamic(b)
	}
	l.spec.SinkTakesTurn = l.compiler.Sequential
	binding := operator.Binding{
		Outputs: []operator.Stream{in.Keeping(l.schema, column.Range(len(in.Schema)))},
		Run:     l.run, Interleaves: l.spec.Sorted,
	}
	if !l.compiler.Sequential {
		binding.Division = l.spec.Division()
	}
	if !l.spec.Sorted {
		binding.Absorbs = []int{table}
	}
	return binding
}

func (l *lookup) bindConditions(b *operator.Binder) (ok bool) {
	ok = len(l.On) > 0
	for _, c := range l.On {
		pairs := [][2]property.Text{{c.Lookup, c.Input}}
		if c.Lookup.Given && !c.Input.Given && !b.HasFaults {
			b.Errorf(c.Lookup.At, `this condition needs "input": the field to compare %s with`, c.Lookup.Value)
		}
		if c.Both.Given {
			pairs = match.SameNames(b, l.spec.Probe.Schema, c.Both, `{"lookup": "a", "op": "<=", "input": "b"}`)
		}
		for _, pair := range pairs {
			_, _, bound := l.spec.AddCondition(b, pair[0], pair[1], comparisons[c.Op], !l.CaseSensitive)
			ok = ok && bound
		}
	}
	return ok
}

func (l *lookup) bindReturned(b *operator.Binder) {
	in, from := l.spec.Probe.Stream, l.spec.Build.Stream
	l.schema = in.Schema
	l.compiler = bind.Compiler(b, in.Schema)
	for _, r := range l.Return {
		for _, name := range bind.SplitNames(from.Schema, r.Field) {
			var field column.Field
			i := bind.Column(b, from, name)
			if i >= 0 {
				field = from.Schema[i]
				name.Value = field.Name
			}
			if r.As.Given {
				name = r.As
			} else if in.Schema.Index(name.Value) >= 0 {
				b.Errorf(name.At, `%s already has a field %q; write {"field": %[2]q, "as": "another_name"}`, in.Name, name.Value)
				continue
			}
			var fallback *expression.Expression
			if r.Default.Given {
				fallback = bind.Expression(b, l.compiler, r.Default, field.Type)
				field.Origin = bind.Merged(b, name.Value, field, bind.Derived(b, l.compiler, name, r.Default, field.Type))
			}
			l.schema = bind.CopyField(b, l.schema, name, field)
			l.spec.Columns = append(l.spec.Columns, i)
			l.defaults = append(l.defaults, fallback)
		}
	}
}

func (l *lookup) hasDefaults() bool {
	return slices.ContainsFunc(l.defaults, func(e *expression.Expression) bool { return e != nil })
}

func (l *lookup) run(env operator.Env) error {
	matcher := match.New(&l.spec, func(lane operator.Lane) match.Sink { return l.newSink(env, lane) })
	if err := matcher.Run(env); err != nil {
		return err
	}
	l.logSummary(env, matcher.Stats())
	return nil
}

func (l *lookup) logSummary(env operator.Env, s match.Stats) {
	env.Log().Log(sessionlog.LookupSummary, sessionlog.Fields{
		"lookupRows": s.Built, "duplicateKeys": s.Duplicates, "multipleMatch": l.MultipleMatch,
		"matched": s.Matched, "unmatched": s.Unmatched, "nullMatches": s.MatchedOnNull,
	}, "looked into %d rows, %d of them with a repeated key; %d rows matched, %d of them on a NULL key, and %d did not",
		s.Built, s.Duplicates, s.Matched, s.MatchedOnNull, s.Unmatched)
}

// newSink rejects the rows with too many matches, and gives defaults to those with none.
func (l *lookup) newSink(env operator.Env, lane operator.Lane) match.Sink {
	if l.spec.Policy != match.Single && !l.hasDefaults() {
		return func(pairs *match.Pairs) error { return lane.Emit(&pairs.Batch) }
	}
	in := l.spec.Probe.Schema
	evaluator := rowops.NewEvaluator(env, lane, l.compiler)
	// The frame holds the pairs, their outcomes, then the fields with defaults.
	outcomes := column.NewVector(column.Of(column.Integer), 0)
	output := column.Range(len(l.schema))
	var withOutcomes, out column.Batch
	var unmatched []int32
	step := evaluator.Step(&rowops.Work{
		Begin: func() {
			for i, fallback := range l.defaults {
				if fallback != nil {
					output[len(in)+i] = len(evaluator.Columns)
					evaluator.Add(fallback.Type)
				}
			}
		},
		Evaluate: func(rows []int32) {
			unmatched = l.findUnmatched(unmatched[:0], evaluator, rows)
			for i, fallback := range l.defaults {
				at := len(in) + i
				if fallback != nil {
					values := evaluator.Columns[output[at]]
					for _, row := range rows {
						values.Set(int(row), evaluator.Columns[at], int(row))
					}
					evaluator.EvalInto(values, fallback, unmatched, l.schema[at].Name)
				}
			}
		},
		Pass:  func(b *column.Batch) error { return lane.Emit(out.Select(b, output)) },
		Shown: in,
	})
	return func(pairs *match.Pairs) error {
		outcomes.Resize(pairs.Rows)
		for row, outcome := range pairs.Outcomes {
			outcomes.Ints[row] = int64(outcome)
		}
		withOutcomes.Rows, withOutcomes.Commits = pairs.Rows, pairs.Commits
		withOutcomes.Columns = append(append(withOutcomes.Columns[:0], pairs.Columns...), outcomes)
		return step(&withOutcomes)
	}
}

// findUnmatched adds to dst those of the rows that matched nothing, and fails
// those that are ambiguous.
func (l *lookup) findUnmatched(dst []int32, evaluator *rowops.Evaluator, rows []int32) []int32 {
	outcomes := evaluator.Columns[len(l.schema)].Ints
	for _, row := range rows {
		if outcome := match.Outcome(outcomes[row]); outcome == match.OnlyProbed {
			dst = append(dst, row)
		} else if outcome == match.Ambiguous {
			evaluator.Fail(row, "", l.ambiguity(evaluator.Columns, int(row)))
		}
	}
	return dst
}

func (l *lookup) ambiguity(columns []*column.Vector, row int) error {
	var sought []*column.Vector
	for _, key := range slices.Concat(l.spec.Probe.Keys, l.spec.Probe.Operands) {
		sought = append(sought, columns[key.Column])
	}
	return fmt.Errorf("more than one row of %s matches %s; remove the duplicates, "+
		"or set multipleMatch to any, first, last or all", l.spec.Build.Name, column.Describe(sought, row))
}
