package expression

import (
	"errors"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/column"
)

func conditionFunctions() []function {
	return []function{
		{"IIF(condition, a [, b])", "`a` if the condition is true, else `b`. " +
			"Without `b`: 0 for a number, false for a condition, `''` for text, else NULL. Only the branch taken is evaluated.",
			compileIIF},
		{"DECODE(value, search, result [, search, result ...] [, default])",
			"The result after the first search that equals the value, where NULL equals NULL; else the default, or NULL. " +
				"`DECODE(TRUE, condition, result, …)` picks by conditions.", compileDecode},
		{"ISNULL(value)", "Whether the value is NULL; never NULL itself.", func(c *call) *Expression {
			return liftRow(booleanType, []*Expression{c.arg(0)}, 0, func(_ *Frame, a args) (int64, error) {
				return truth(a.isNull(0)), nil
			})
		}},
		{"ERROR(message)",
			"Makes the row a row error with that message, unless the field has `onError`.", func(c *call) *Expression {
				return raise(c.text(0), errors.New)
			}},
		{"ABORT(message)", "Fails the run at this row, whatever `stopOnErrors` and `onError` say.", func(c *call) *Expression {
			return raise(c.text(0), func(message string) error { return &AbortError{errors.New("ABORT: " + message)} })
		}},
	}
}

func raise(message *Expression, newError func(string) error) *Expression {
	return changing(untyped, []*Expression{message}, rowKernel(0, func(_ *Frame, a args) (int64, error) {
		if a.isNull(0) {
			return 0, newError("(no message)")
		}
		return 0, newError(strings.Clone(a.text(0)))
	}))
}

// branches converts the possible results of a choice to the type that holds them all.
func (c *call) branches(results []*Expression) column.Type {
	t := c.resultType(results)
	for i, result := range results {
		results[i] = c.storedAs(result, t)
	}
	return t
}

// resultType returns the type that holds all the results. If there is none, it reports and replaces them.
func (c *call) resultType(results []*Expression) column.Type {
	t, ok := c.unify(c.tree.At, "the results of "+c.name+" must be of one kind, and they are", results...)
	for i := 0; !ok && i < len(results); i++ {
		results[i] = unknown(untyped)
	}
	return t
}

func compileIIF(c *call) *Expression {
	condition, chosen := c.flag(0), c.arg(1)
	missing := null(chosen.Type)
	if t := chosen.Type; t.IsNumber() || t.Kind == column.String || t.Kind == column.Boolean {
		missing = constant(Zero(t))
	}
	results := []*Expression{chosen, c.or(2, c.arg, missing)}
	t := c.branches(results)
	return choose(t, nil, []*Expression{condition}, results, isTrue)
}

func isTrue(_, truth *column.Vector, row int) bool { return truth.Ints[row] != 0 && !truth.Nulls[row] }

func compileDecode(c *call) *Expression {
	compared := []*Expression{c.arg(0)}
	var results []*Expression
	for i := 1; i+1 < c.count(); i += 2 {
		compared = append(compared, c.arg(i))
		results = append(results, c.arg(i+1))
	}
	results = append(results, c.or(2*len(results)+1, c.arg, null(untyped)))
	compared, ok := c.comparable(c.tree.At, compared...)
	t := c.branches(results)
	if !ok {
		return unknown(t)
	}
	return choose(t, compared[0], compared[1:], results, isSame)
}

func isSame(value, search *column.Vector, row int) bool {
	if value.Nulls[row] || search.Nulls[row] {
		return value.Nulls[row] == search.Nulls[row]
	}
	return value.Compare(row, search, row) == 0
}

// choose gives each row the result of the first test that it meets, or the last
// result. A row is evaluated for no test after that one, and for no other result.
func choose(t column.Type, subject *Expression, tests, results []*Expression,
	meets func(subject, test *column.Vector, row int) bool) *Expression {
	operands := slices.Concat(tests, results)
	if subject != nil {
		operands = append(operands, subject)
	}
	var unknownTypes []*column.UnknownType
	for _, result := range results {
		unknownTypes = column.MergeUnknown(unknownTypes, result.unknownTypes)
	}
	return folded(&Expression{Type: t, unknownTypes: unknownTypes, eval: func(f *Frame, rows []int32) *column.Vector {
		result := f.Vector(t)
		top, open, met := f.top, append(f.borrowRows(), rows...), f.borrowRows()
		var value *column.Vector
		if subject != nil {
			value = subject.eval(f, rows)
		}
		for i := 0; i < len(tests) && len(open) > 0; i++ {
			beforeTest := f.top
			tested, still := tests[i].eval(f, open), open[:0]
			met = met[:0]
			for _, row := range open {
				switch {
				case f.HasFailed(row):
					result.SetNull(int(row))
				case meets(value, tested, int(row)):
					met = append(met, row)
				default:
					still = append(still, row)
				}
			}
			f.top = beforeTest
			open = still
			f.evalInto(result, results[i], met)
		}
		f.evalInto(result, results[len(tests)], open)
		f.top = top
		f.returnRows(open, met)
		return result
	}}, operands...)
}

// OnError returns e with the fallback's value, which is of the same type, in the
// rows where e fails. ABORT is not caught.
func OnError(e, fallback *Expression) *Expression {
	return &Expression{Type: e.Type, eval: func(f *Frame, rows []int32) *column.Vector {
		result := f.Vector(e.Type)
		sound := f.borrowRows()
		for _, row := range rows {
			result.SetNull(int(row))
			if !f.HasFailed(row) {
				sound = append(sound, row)
			}
		}
		f.evalInto(result, e, sound)
		caught := sound[:0]
		for _, row := range sound {
			if _, aborted := errors.AsType[*AbortError](f.failures[row].Err); f.HasFailed(row) && !aborted {
				f.failures[row] = Failure{}
				caught = append(caught, row)
			}
		}
		f.evalInto(result, fallback, caught)
		f.returnRows(caught)
		return result
	}}
}
