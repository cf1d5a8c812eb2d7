package expression

import (
	"cmp"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/expression/syntax"
)

func (c *Compiler) unary(t *syntax.Node) *Expression {
	operand := c.compile(t.Operands[0])
	if t.Is("NOT") {
		return lift1(booleanType, c.condition(t.Operands[0].Start(), operand), func(_ *Frame, b int64) (int64, error) {
			return 1 - b, nil
		})
	}
	operand = c.numeric(t.Operands[0].Start(), operand, t.Text)
	if t.Is("+") {
		return operand
	}
	return c.negate(operand)
}

const barsAdvice = "|| joins text, and here it stands between two conditions; write OR"

func (c *Compiler) binary(t *syntax.Node) *Expression {
	if bars := orAsBars(t); bars != nil {
		return c.fail(bars.At, barsAdvice)
	}
	left, right := c.compile(t.Operands[0]), c.compile(t.Operands[1])
	leftAt, rightAt := t.Operands[0].Start(), t.Operands[1].Start()
	switch t.Text {
	case "AND", "OR":
		return logical(t.Is("OR"), c.condition(leftAt, left), c.condition(rightAt, right))
	case "||":
		if left.Type.Kind == column.Boolean && right.Type.Kind == column.Boolean {
			return c.fail(t.At, barsAdvice)
		}
		return c.concatenate(t.At, left, right)
	case "+", "-", "*", "/", "%":
		return c.arithmetic(t.Text, c.numeric(leftAt, left, t.Text), c.numeric(rightAt, right, t.Text))
	}
	if barsBeside(t.Operands[0], left, right) || barsBeside(t.Operands[1], right, left) {
		return c.fail(t.At, "cannot compare a number with the text that || gives; between conditions, write OR")
	}
	c.doubtComparison(t, left, right)
	return c.compare(t, left, right)
}

// barsBeside reports joined text that is compared with what is not text, as in
// a = 1 || ISNULL(b).
func barsBeside(t *syntax.Node, joined, other *Expression) bool {
	return t.Is("||") && joined.Type.Kind == column.String && (other.Type.IsNumber() || other.Type.Kind == column.Boolean)
}

// orAsBars finds the || in a = 1 || b = 2, which parses as (a = (1 || b)) = 2.
func orAsBars(t *syntax.Node) *syntax.Node {
	if !isComparison(t) {
		return nil
	}
	left, right := t.Operands[0], t.Operands[1]
	switch {
	case isComparison(left) && left.Operands[1].Is("||"):
		return left.Operands[1]
	case isComparison(right) && right.Operands[0].Is("||"):
		return right.Operands[0]
	}
	return nil
}

func isComparison(t *syntax.Node) bool { return t.Kind == syntax.Symbol && outcomes[t.Text] != 0 }

// numeric checks an operand of arithmetic.
func (c *Compiler) numeric(at syntax.Position, e *Expression, operation string) *Expression {
	e = c.counted(e)
	switch {
	case e.Type.IsNumber():
		return e
	case e.Type.Kind == column.Untyped:
		return c.convert(e, integerType)
	case e.Type.IsTime():
		c.fail(at, "%s needs a number, and this is a %s; use ADD_TO_DATE or DATE_DIFF", operation, e.Type)
	case operation == "+":
		c.fail(at, "+ needs a number, and this is %s; join text with ||, or convert it with TO_DECIMAL", e.Type)
	default:
		c.fail(at, "%s needs a number, and this is %s; convert it with TO_INTEGER, TO_DECIMAL or TO_FLOAT", operation, e.Type)
	}
	return unknown(integerType)
}

// condition returns e as a boolean: any number but zero is true.
func (c *Compiler) condition(at syntax.Position, e *Expression) *Expression {
	if !e.Type.IsNumber() && e.Type.Kind != column.Boolean && e.Type.Kind != column.Untyped {
		e = c.fail(at, "a condition is needed here, and this is %s; compare it with something, or test it with ISNULL", e.Type)
	}
	return c.convert(e, booleanType)
}

// logical is three-valued AND or OR. The right side is evaluated only for the
// rows that the left leaves open.
func logical(isOr bool, left, right *Expression) *Expression {
	decisive := truth(isOr)
	return folded(&Expression{Type: booleanType, eval: func(f *Frame, rows []int32) *column.Vector {
		bottom := f.top
		a := left.eval(f, rows)
		result, open := f.Vector(booleanType), f.borrowRows()
		top := f.top
		for _, row := range rows {
			result.Nulls[row], result.Ints[row] = a.Nulls[row], a.Ints[row]
			if (a.Nulls[row] || a.Ints[row] != decisive) && !f.HasFailed(row) {
				open = append(open, row)
			}
		}
		b := right.eval(f, open)
		for _, row := range open {
			decided := !b.Nulls[row] && b.Ints[row] == decisive
			result.Nulls[row], result.Ints[row] = !decided && (result.Nulls[row] || b.Nulls[row]), b.Ints[row]
		}
		f.top = top
		f.sink(bottom)
		f.returnRows(open)
		return result
	}}, left, right)
}

// concatenate joins two values as text. It skips a NULL, unless both are.
func (c *Compiler) concatenate(at syntax.Position, left, right *Expression) *Expression {
	if left.Type.Kind == column.Binary || right.Type.Kind == column.Binary {
		return c.fail(at, "binary values cannot be joined as text; convert them with ENC_BASE64 or TO_CHAR")
	}
	return liftRow(stringType, []*Expression{c.asText(left), c.asText(right)}, 0, func(f *Frame, a args) (string, error) {
		switch {
		case a.isNull(0) && a.isNull(1):
			return "", errNull
		case a.isNull(0):
			return a.text(1), nil
		case a.isNull(1):
			return a.text(0), nil
		}
		return f.keep(append(append(f.textBuffer(), a.text(0)...), a.text(1)...))
	})
}

// outcomes gives each comparison a bit for less, equal and greater, from the
// lowest, set where it is true.
var outcomes = map[string]uint8{"<": 0b001, "=": 0b010, "<=": 0b011, ">": 0b100, "<>": 0b101, ">=": 0b110}

func (c *Compiler) compare(t *syntax.Node, left, right *Expression) *Expression {
	common, ok := c.comparedAs(t.At, left, right)
	if !ok {
		return unknown(booleanType)
	}
	wanted := outcomes[t.Text]
	if common.Kind == column.AnyNumber {
		return liftRow(booleanType, []*Expression{left, right}, 2, func(_ *Frame, a args) (int64, error) {
			order := column.CompareNumbers(a.values[0], int(a.row), a.values[1], int(a.row))
			return int64(wanted >> (order + 1) & 1), nil
		})
	}
	operands := []*Expression{widened(left, common), widened(right, common)}
	return over(booleanType, operands, func(_ *Frame, result *column.Vector, values []*column.Vector, rows []int32) {
		a, b := values[0], values[1]
		for _, row := range rows {
			result.Nulls[row] = a.Nulls[row] || b.Nulls[row]
		}
		switch a.Type.Storage() {
		case column.InInts:
			compareRows(result, a.Ints, b.Ints, rows, wanted)
		case column.InFloats:
			compareRows(result, a.Floats, b.Floats, rows, wanted)
		case column.InStrings:
			compareRows(result, a.Strings, b.Strings, rows, wanted)
		case column.InWides:
			for _, row := range rows {
				result.Ints[row] = int64(wanted >> (a.Wides[row].Compare(b.Wides[row]) + 1) & 1)
			}
		}
	})
}

func compareRows[E cmp.Ordered](result *column.Vector, a, b []E, rows []int32, wanted uint8) {
	if lessIsAsGreater := wanted&1 == wanted>>2; lessIsAsGreater {
		for _, row := range rows {
			result.Ints[row] = truth(a[row] == b[row]) ^ int64(wanted&1)
		}
		return
	}
	for _, row := range rows {
		result.Ints[row] = int64(wanted >> (1 + truth(a[row] > b[row]) - truth(a[row] < b[row])) & 1)
	}
}

// unify returns the type that holds all of the operands, and reports a pair
// that has none. A condition among numbers counts as one.
func (c *Compiler) unify(at syntax.Position, what string, operands ...*Expression) (column.Type, bool) {
	common := untyped
	for _, e := range operands {
		t := e.Type
		if t.Kind == column.Boolean && common.IsNumber() {
			t = integerType
		} else if common.Kind == column.Boolean && t.IsNumber() {
			common = integerType
		}
		next, ok := column.Common(common, t)
		if !ok {
			c.fail(at, "%s %s and %s; %s", what, common, t, conversionAdvice(common, t))
			return untyped, false
		}
		common = next
	}
	return common, true
}

func conversionAdvice(a, b column.Type) string {
	switch hasText := a.Kind == column.String || b.Kind == column.String; {
	case hasText && (a.IsTime() || b.IsTime()):
		return "convert the text, as in TO_DATE('2024-01-31', 'YYYY-MM-DD')"
	case hasText && (a.IsNumber() || b.IsNumber()):
		return "write a number without quotes, or convert one side with TO_DECIMAL or TO_CHAR"
	}
	return "convert one of them, for example with TO_CHAR"
}

// comparedAs returns the type in which the operands are compared, and reports a pair that has none.
func (c *Compiler) comparedAs(at syntax.Position, operands ...*Expression) (column.Type, bool) {
	common, ok := c.unify(at, "cannot compare", operands...)
	if ok {
		c.checkCompared(at, operands...)
	}
	if !common.IsNumber() {
		return common, ok
	}
	return c.numbersComparedAs(operands), true
}

func (c *Compiler) numbersComparedAs(operands []*Expression) column.Type {
	types := make([]column.Type, len(operands))
	for i, e := range operands {
		types[i] = e.Type
		if e.Type.Kind == column.Boolean {
			types[i] = integerType
		}
	}
	common, _ := column.Compared(!c.KeepsDigits(), types...)
	return common
}

// comparable returns the operands stored alike, so that Vector.Compare orders
// them by value.
func (c *Compiler) comparable(at syntax.Position, operands ...*Expression) ([]*Expression, bool) {
	common, ok := c.comparedAs(at, operands...)
	if !ok {
		return operands, false
	}
	alike := make([]*Expression, len(operands))
	for i, e := range operands {
		alike[i] = widened(e, common)
	}
	return alike, true
}

// widened returns e stored as the type in which it is compared.
func widened(e *Expression, t column.Type) *Expression {
	if t.Includes(e.Type) {
		return e
	}
	return over(t, []*Expression{e}, func(f *Frame, result *column.Vector, values []*column.Vector, rows []int32) {
		if !rescale(result, values[0], rows) {
			for _, row := range rows {
				result.Widen(int(row), values[0], int(row), &f.arena)
			}
		}
	})
}
