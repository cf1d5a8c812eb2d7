package expression

import (
	"fmt"

	"github.com/riffle/riffle/internal/column"
)

// longestWindow bounds what a moving function holds, which no budget counts.
const longestWindow = 100_000

func runningFunctions() []function {
	return []function{
		{"CUME(number [, condition])", "The total of the rows so far, of the type that SUM gives. " +
			"In all three, a NULL, or a row whose condition is not true, is not counted and repeats the last result.",
			func(c *call) *Expression {
				return c.runningTotal(c.anyNumber(0), 0, 1)
			}},
		{"MOVINGSUM(number, rows [, condition])", "The total of the last so many counted rows, " +
			"a constant up to 100000; NULL until there are that many.", func(c *call) *Expression {
			return c.runningTotal(c.anyNumber(0), c.setting(1, "number of rows", 1, longestWindow), 2)
		}},
		{"MOVINGAVG(number, rows [, condition])", "That total over the number of rows.", func(c *call) *Expression {
			number := c.anyNumber(0)
			rows := c.setting(1, "number of rows", 1, longestWindow)
			return c.arithmetic("/", c.runningTotal(number, rows, 2), literal(integerType, int64(rows)))
		}},
	}
}

// A total sums the last values added, or all if its window is 0.
type total interface {
	// add counts a row and stores the new sum in the one row of sum, or reports
	// that this is out of range.
	add(sum, values *column.Vector, row int) bool
}

func (c *call) runningTotal(number *Expression, window, filterAt int) *Expression {
	t, running := bigintType, total(&exactTotal{window: window})
	switch number.Type.Kind {
	case column.Decimal:
		t = column.DecimalOf(column.MaxPrecision, number.Type.Scale)
	case column.Double:
		t = doubleType
		running = &doubleTotal{window: window}
	}
	c.Sequential = true
	name, sum, counted := c.name, column.NewVector(t, 1), 0
	// The number is not evaluated for a row that the condition leaves out.
	counts := []*Expression{c.or(filterAt, c.flag, one)}
	filtered := choose(number.Type, nil, counts, []*Expression{number, null(number.Type)}, isTrue)
	return changing(t, []*Expression{filtered}, func(f *Frame, result *column.Vector, values []*column.Vector, rows []int32) {
		for _, row := range rows {
			if !values[0].Nulls[row] && !f.HasFailed(row) {
				if !running.add(sum, values[0], int(row)) {
					f.fail(result, row, fmt.Errorf("adding %s takes %s out of range for %s; "+
						"widen the number with TO_DECIMAL or TO_FLOAT, or scale it down", values[0].Text(int(row)), name, t))
					continue
				}
				counted++
			}
			result.Set(int(row), sum, 0)
			result.Nulls[row] = counted < max(window, 1)
		}
	})
}

// exactTotal takes each value away again as it leaves the window.
type exactTotal struct {
	window int
	recent []column.Int128 // a ring, once it is full
	oldest int
}

func (t *exactTotal) add(sum, values *column.Vector, row int) bool {
	value, leaving := values.Exact(row), column.Int128{}
	isFull := t.window > 0 && len(t.recent) == t.window
	if isFull {
		leaving = t.recent[t.oldest]
	}
	rest, restFits := sum.Exact(0).Add(leaving.Neg())
	digits, fits := rest.Add(value)
	if !restFits || !fits || !sum.Type.Holds(digits) {
		return false
	}
	sum.SetExact(0, digits)
	if isFull {
		t.recent[t.oldest] = value
		t.oldest = (t.oldest + 1) % t.window
	} else if t.window > 0 {
		t.recent = append(t.recent, value)
	}
	return true
}

// doubleTotal never subtracts, which would leave the rounding errors of values
// long gone in every later sum. It cuts the rows into blocks of one window, and
// adds the sum of this block's start to that of the last block's end.
type doubleTotal struct {
	window   int
	block    []float64
	blockSum float64
	tails    []float64 // tails[i] sums the last block from its row i
}

func (t *doubleTotal) add(sum, values *column.Vector, row int) bool {
	if !isFinite(t.blockSum + values.Floats[row]) {
		return false
	}
	t.blockSum += values.Floats[row]
	result := t.blockSum
	if t.window > 0 {
		t.block = append(t.block, values.Floats[row])
		if len(t.block) < len(t.tails) {
			result += t.tails[len(t.block)]
		} else if len(t.block) == t.window {
			for i := t.window - 2; i >= 0; i-- {
				t.block[i] += t.block[i+1]
			}
			t.block, t.tails, t.blockSum = t.tails[:0], t.block, 0
		}
	}
	if isFinite(result) {
		sum.Floats[0] = result
	}
	return isFinite(result)
}
