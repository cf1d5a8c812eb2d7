package expression

import (
	"cmp"
	"unicode"
	"unicode/utf8"

	"github.com/riffle/riffle/internal/column"
)

func listFunctions() []function {
	return []function{
		{"IN(value, a [, b ...] [, caseSensitive])",
			"Whether the value equals one of the others; NULL for a NULL value. " +
				"After a list of texts, a last constant 0 or FALSE ignores letter case.", func(c *call) *Expression {
				return lift1(booleanType, compileIndexOf(c), func(_ *Frame, position int64) (int64, error) {
					return min(position, 1), nil
				})
			}},
		{"INDEXOF(value, a [, b ...] [, caseSensitive])",
			"The position in the list of the first that equals the value, or 0; otherwise like IN.", compileIndexOf},
		{"CHOOSE(position, a [, b ...])", "The value at that position in the list, or NULL. Only that one is evaluated.",
			compileChoose},
		{"GREATEST(a [, b ...] [, caseSensitive])",
			"The greatest value, or NULL if any is NULL. Letter case is as in IN.", extreme(1)},
		{"LEAST(a [, b ...] [, caseSensitive])", "The least value, or NULL if any is NULL.", extreme(-1)},
	}
}

// list returns the arguments, of which there are at least so many. A further
// number or condition after texts is not one of them: it says whether case counts.
func (c *call) list(least int) (values []*Expression, ignoreCase bool) {
	last, hasText := c.count()-1, false
	for i := range last {
		values = append(values, c.arg(i))
		hasText = hasText || c.arg(i).Type.Kind == column.String
	}
	if t := c.arg(last).Type; last < least || !hasText || !t.IsNumber() && t.Kind != column.Boolean {
		return append(values, c.arg(last)), false
	}
	flag := c.flag(last)
	if flag.constant == nil && !flag.pending {
		c.fail(c.place(last), "a number after the texts of %s says whether letter case counts, and must be a constant; "+
			"write 0 or 1, or convert it with TO_CHAR", c.name)
	}
	sensitive, _ := constantWhole(flag)
	return values, sensitive == 0
}

func compileIndexOf(c *call) *Expression {
	values, ignoreCase := c.list(2)
	values, ok := c.comparable(c.tree.At, values...)
	if !ok {
		return unknown(integerType)
	}
	isConstant := true
	for i := range values {
		if ignoreCase {
			values[i] = rewritten(values[i], column.AppendLower)
		}
		isConstant = isConstant && (i == 0 || values[i].constant != nil)
	}
	if isConstant {
		return indexInConstants(values[0], values[1:])
	}
	return liftRow(integerType, values, 1, func(_ *Frame, a args) (int64, error) {
		for i := 1; i < len(a.values); i++ {
			if !a.isNull(i) && a.values[0].Compare(int(a.row), a.values[i], int(a.row)) == 0 {
				return int64(i), nil
			}
		}
		return 0, nil
	})
}

// indexInConstants takes no longer for a long list than for a short one.
func indexInConstants(value *Expression, list []*Expression) *Expression {
	switch value.Type.Storage() {
	case column.InInts:
		return indexInMap[int64](value, list)
	case column.InWides:
		return indexInMap[column.Int128](value, list)
	case column.InFloats:
		return indexInMap[float64](value, list)
	default:
		return indexInMap[string](value, list)
	}
}

func indexInMap[E column.Element](value *Expression, list []*Expression) *Expression {
	positions := make(map[E]int64, len(list))
	for i := len(list); i > 0; i-- {
		if item := list[i-1].constant; !item.Nulls[0] {
			positions[column.Values[E](item)[0]] = int64(i)
		}
	}
	return lift1(integerType, value, func(_ *Frame, value E) (int64, error) { return positions[value], nil })
}

func compileChoose(c *call) *Expression {
	position := c.whole(0)
	var positions, results []*Expression
	for i := 1; i < c.count(); i++ {
		positions = append(positions, literal(bigintType, int64(i)))
		results = append(results, c.arg(i))
	}
	results = append(results, null(untyped))
	return choose(c.branches(results), position, positions, results, isSame)
}

// extreme compiles GREATEST, for sign 1, or LEAST. The first of equal values wins.
func extreme(sign int) func(*call) *Expression {
	return func(c *call) *Expression {
		values, ignoreCase := c.list(1)
		c.checkCompared(c.tree.At, values...)
		if t := c.resultType(values); t.IsNumber() && c.numbersComparedAs(values).Kind == column.AnyNumber {
			return extremeNumber(sign, values, t, c.rules())
		}
		return over(c.branches(values), values, func(f *Frame, result *column.Vector, values []*column.Vector, rows []int32) {
			eachRow(f, result, values, rows, func(row int32) error {
				best := values[0]
				for _, v := range values[1:] {
					order := v.Compare(int(row), best, int(row))
					if ignoreCase {
						order = compareIgnoringCase(v.Strings[row], best.Strings[row])
					}
					if order == sign {
						best = v
					}
				}
				result.Set(int(row), best, int(row))
				return nil
			})
		})
	}
}

// extremeNumber is extreme for numbers that may not all fit the result's type. Only the one that wins must.
func extremeNumber(sign int, values []*Expression, t column.Type, rules column.Rules) *Expression {
	return over(t, values, func(f *Frame, result *column.Vector, values []*column.Vector, rows []int32) {
		eachRow(f, result, values, rows, func(row int32) error {
			best := values[0]
			for _, v := range values[1:] {
				if column.CompareNumbers(v, int(row), best, int(row)) == sign {
					best = v
				}
			}
			if err := result.Convert(int(row), best, int(row), rules, nil); err != nil {
				return err
			}
			return nil
		})
	})
}

func compareIgnoringCase(a, b string) int {
	a, b = skipSameIgnoringCase(a, b)
	if a == "" || b == "" {
		return cmp.Compare(len(a), len(b))
	}
	x, _ := utf8.DecodeRuneInString(a)
	y, _ := utf8.DecodeRuneInString(b)
	return cmp.Compare(unicode.ToLower(x), unicode.ToLower(y))
}
