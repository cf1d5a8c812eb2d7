package expression

import (
	"fmt"
	"slices"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/expression/syntax"
)

// The ways in which a mapping variable's values combine.
const (
	VariableMax   = "max"
	VariableMin   = "min"
	VariableCount = "count"
	VariableLast  = "last"
)

// UpdateFlag is the hidden field that holds a row's DD_ constant. Rows without
// it are inserts.
var UpdateFlag = column.Field{Name: "update flag", Type: integerType, Hidden: true}

// Variable is a mapping variable. Each node that sets it works on a copy of its
// own, so that no result depends on which node runs ahead.
type Variable struct {
	Aggregation string
	Start       *column.Vector
	copies      []*variableCopy
}

type variableCopy struct {
	owner *Compiler
	value *column.Vector
	isSet bool
}

func (v *Variable) copyFor(c *Compiler) *variableCopy {
	for _, own := range v.copies {
		if own.owner == c {
			return own
		}
	}
	own := &variableCopy{owner: c, value: column.NewVector(v.Start.Type, 1)}
	own.value.Set(0, v.Start, 0)
	v.copies = append(v.copies, own)
	return own
}

// FinalText returns Final as text, with every digit, even of a decimal in low precision.
func (v *Variable) FinalText() (text string, isSet bool) {
	final, isSet := v.Final()
	if final.Type.Kind == column.Double {
		final.Type = column.Of(column.Double)
	}
	return final.Text(0), isSet
}

// TextByNode returns the FinalText that each node would give alone, if it set the variable.
func (v *Variable) TextByNode() map[string]string {
	texts := map[string]string{}
	for _, own := range v.copies {
		alone := *v
		alone.copies = slices.DeleteFunc(slices.Clone(v.copies), func(other *variableCopy) bool {
			return other.owner.Node != own.owner.Node
		})
		if text, isSet := alone.FinalText(); isSet {
			texts[own.owner.Node] = text
		}
	}
	return texts
}

// SetInNode takes one of TextByNode, from a process in which that node ran.
func (v *Variable) SetInNode(node, text string) error {
	own := v.copies[slices.IndexFunc(v.copies, func(own *variableCopy) bool { return own.owner.Node == node })]
	if err := own.value.Parse(0, text, column.Rules{}, &column.Arena{}); err != nil {
		return err
	}
	own.isSet = true
	return nil
}

// Final returns the value to save once the run has ended, and whether any row set it.
func (v *Variable) Final() (final *column.Vector, isSet bool) {
	final = column.NewVector(v.Start.Type, 1)
	final.Set(0, v.Start, 0)
	for _, own := range v.copies {
		switch {
		case !own.isSet:
			continue
		case v.Aggregation == VariableCount:
			final.Ints[0] += own.value.Ints[0] - v.Start.Ints[0]
		case replaces(v.Aggregation, own.value, 0, final):
			final.Set(0, own.value, 0)
		}
		isSet = true
	}
	return final, isSet
}

func replaces(aggregation string, values *column.Vector, row int, current *column.Vector) bool {
	switch aggregation {
	case VariableMax:
		return values.Compare(row, current, 0) > 0
	case VariableMin:
		return values.Compare(row, current, 0) < 0
	}
	return true
}

func variableFunctions() []function {
	setting := func(aggregation string, mostFlag int64) func(*call) *Expression {
		return func(c *call) *Expression {
			return c.setVariable(aggregation, func(current, values *column.Vector, row int, flag int64) (bool, error) {
				takes := flag <= mostFlag && !values.Nulls[row]
				if takes && replaces(aggregation, values, row, current) {
					current.Keep(0, values, row)
				}
				return takes, nil
			})
		}
	}
	return []function{
		{"SETVARIABLE($$variable, value)",
			"Sets the variable, on insert and update rows, and returns it; a NULL changes nothing. " +
				"Of the last value and the start value, the variable's own rule picks the one that is saved.",
			setting("", DDUpdate)},
		{"SETMAXVARIABLE($$variable, value)", "Keeps and returns the larger of the variable and the value, on insert rows.",
			setting(VariableMax, DDInsert)},
		{"SETMINVARIABLE($$variable, value)", "Keeps and returns the smaller of the variable and the value, on insert rows.",
			setting(VariableMin, DDInsert)},
		{"SETCOUNTVARIABLE($$variable)",
			"Adds 1 for an insert row, takes 1 away for a delete row, and returns the count.", func(c *call) *Expression {
				return c.setVariable(VariableCount, countRow)
			}},
	}
}

func countRow(current, _ *column.Vector, _ int, flag int64) (bool, error) {
	count, _ := current.Exact(0).Add(column.Wide(truth(flag == DDInsert) - truth(flag == DDDelete)))
	if !current.Type.Holds(count) {
		return false, fmt.Errorf("the count is out of range for %s; declare the variable bigint", current.Type)
	}
	current.SetExact(0, count)
	return true, nil
}

// A variableStep applies one row, with its update flag, to a variable's current value, and reports whether it set that.
type variableStep func(current, values *column.Vector, row int, flag int64) (isSet bool, err error)

// setVariable compiles a call that changes a variable through step. The variable
// must have the given aggregation, if one is given.
func (c *call) setVariable(aggregation string, step variableStep) *Expression {
	p := c.findParameter(c.tree.Operands[0].Text)
	switch {
	case c.tree.Operands[0].Kind != syntax.Parameter:
		return c.fail(c.place(0), "%s needs a mapping variable here, written $$Name", c.name)
	case p == nil:
		return c.arg(0)
	case p.Variable == nil:
		return c.fail(c.place(0), `parameter %s is not a variable; `+
			`declare it with "variable": "max", "min", "count" or "last"`, p.Name)
	case aggregation != "" && aggregation != p.Variable.Aggregation:
		return c.fail(c.place(0), `%s needs a variable declared with "variable": %q, and %s has %q`,
			c.name, aggregation, p.Name, p.Variable.Aggregation)
	}
	t := p.Value.Type
	value := c.or(1, c.arg, null(t))
	if !column.Convertible(value.Type, t) {
		return c.fail(c.place(1), "this is %s, which cannot be assigned to the %s variable %s; "+
			"convert it, or change the variable's type", value.Type, t, p.Name)
	}
	if t.Kind == column.String && p.Variable.Aggregation != VariableLast {
		c.checkCompared(c.tree.At, value)
	}
	c.Sequential = true
	own := p.Variable.copyFor(c.Compiler)
	operands := []*Expression{c.convert(value, t), c.updateFlag()}
	return changing(t, operands, func(f *Frame, result *column.Vector, values []*column.Vector, rows []int32) {
		for _, row := range rows {
			if !f.HasFailed(row) {
				isSet, err := step(own.value, values[0], int(row), values[1].Ints[row])
				own.isSet = own.isSet || isSet
				if err != nil {
					f.Fail(row, f.field, err)
				}
			}
			result.Set(int(row), own.value, 0)
		}
	})
}

func (c *Compiler) updateFlag() *Expression {
	for i, f := range c.Fields {
		if f == UpdateFlag {
			return Field(i, f.Type)
		}
	}
	return literal(integerType, int64(DDInsert))
}
