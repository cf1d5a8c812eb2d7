package expression

import (
	"fmt"

	"github.com/riffle/riffle/internal/column"
)

func dateFunctions() []function {
	return []function{
		{"ADD_TO_DATE(date, unit, amount)", "The date moved by a whole number of units. " +
			"A day that the new month lacks becomes its last. A `date` stays one if the unit is a constant day, month or year.",
			changingDate(movedDate)},
		{"DATE_DIFF(a, b, unit)", "`a` minus `b` in units, as a double. " +
			"Whole months count from the earlier date as in ADD_TO_DATE, and the rest is a share of the next; " +
			"a year is 12 months.",
			compileDateDiff},
		{"DATE_COMPARE(a, b)", "-1 if `a` is earlier, 0 if they are equal, else 1.", func(c *call) *Expression {
			return lift2(integerType, c.instant(0), c.instant(1), func(_ *Frame, a, b column.Int128) (int64, error) {
				return int64(a.Compare(b)), nil
			})
		}},
		{"LAST_DAY(date)", "The last day of its month, at the same time of day.", func(c *call) *Expression {
			return c.likeFirst(lift1(datetimeType, c.instant(0), func(_ *Frame, instant column.Int128) (column.Int128, error) {
				year, month, day := dateOf(instant)
				return movedDate(instant, days, int64(column.DaysIn(year, month)-day))
			}))
		}},
		{"GET_DATE_PART(date, unit)", "The full year, the month, the day of the month, the hour from 0 to 23, " +
			"the minute, the second, or the fraction of the second in that unit.", func(c *call) *Expression {
			return withUnit(c, integerType, 1, []*Expression{c.instant(0)}, func(a args, u unit) (int64, error) {
				return partOf(a.instant(0), u), nil
			})
		}},
		{"SET_DATE_PART(date, unit, value)", "The date with that part replaced; one that does not exist is a row error. " +
			"Its type is as in ADD_TO_DATE.", changingDate(withPart)},
		{"MAKE_DATE_TIME(year, month, day [, hour [, minute [, second [, nanosecond]]]])",
			"The datetime with those parts; one that does not exist is a row error.", compileMakeDateTime},
		{"SYSTIMESTAMP([unit])", "The clock, cut to the unit (`'US'`). " +
			"It is the run's start unless the unit varies by row; SYSDATE is read for each row.", compileSystimestamp},
	}
}

// instant returns argument i, a date or a datetime, as a datetime.
func (c *call) instant(i int) *Expression {
	switch e := c.arg(i); e.Type.Kind {
	case column.Date:
		return lift1(datetimeType, e, func(_ *Frame, day int64) (column.Int128, error) { return column.Midnight(day), nil })
	case column.Datetime, column.Untyped:
		return c.convert(e, datetimeType)
	default:
		c.fail(c.place(i), "%s needs a date, and this is %s; convert it, as in TO_DATE(text, 'YYYY-MM-DD')", c.name, e.Type)
		return unknown(datetimeType)
	}
}

// withUnit lifts a function of some operands and the unit that argument i names,
// or the day if that is left out. A NULL gives NULL.
func withUnit[R column.Element](c *call, t column.Type, i int, operands []*Expression,
	fn func(args, unit) (R, error)) *Expression {
	if i >= c.count() {
		return liftRow(t, operands, len(operands), func(_ *Frame, a args) (R, error) { return fn(a, days) })
	}
	name, unitOf := prepared(c, i, parseUnit)
	last := len(operands)
	return liftRow(t, append(operands, name), last+1, func(_ *Frame, a args) (result R, err error) {
		u, err := unitOf(a.text(last))
		if err != nil {
			return result, err
		}
		return fn(a, u)
	})
}

// likeFirst returns a datetime as a date if the first argument is one.
func (c *call) likeFirst(e *Expression) *Expression {
	if c.arg(0).Type.Kind != column.Date {
		return e
	}
	return lift1(c.arg(0).Type, e, func(_ *Frame, instant column.Int128) (int64, error) {
		day, _ := column.SplitDay(instant)
		return day, nil
	})
}

func (c *call) roundDate(round func(column.Int128, unit) (column.Int128, error)) *Expression {
	return c.likeFirst(withUnit(c, datetimeType, 1, []*Expression{c.instant(0)}, func(a args, u unit) (column.Int128, error) {
		return round(a.instant(0), u)
	}))
}

// changingDate compiles a function of a date, a unit and a whole number.
func changingDate(change func(column.Int128, unit, int64) (column.Int128, error)) func(*call) *Expression {
	return func(c *call) *Expression {
		operands := []*Expression{c.instant(0), c.whole(2)}
		changed := withUnit(c, datetimeType, 1, operands, func(a args, u unit) (column.Int128, error) {
			return change(a.instant(0), u, a.whole(1))
		})
		name, _ := constantText(c.arg(1))
		if u, err := parseUnit(name); err == nil && u <= days {
			return c.likeFirst(changed)
		}
		return changed
	}
}

func movedDate(instant column.Int128, u unit, n int64) (column.Int128, error) {
	moved, exists := addUnits(instant, u, n)
	if !exists {
		return moved, fmt.Errorf("%s moved by %d is outside the years 1 to 9999; "+
			"check the unit, or leave such dates out with IIF",
			instantText(instant), n)
	}
	return moved, nil
}

func compileDateDiff(c *call) *Expression {
	return withUnit(c, doubleType, 2, []*Expression{c.instant(0), c.instant(1)}, func(a args, u unit) (float64, error) {
		return difference(a.instant(0), a.instant(1), u), nil
	})
}

func compileMakeDateTime(c *call) *Expression {
	operands := make([]*Expression, c.count())
	for i := range operands {
		operands[i] = c.whole(i)
	}
	return liftRow(datetimeType, operands, len(operands), func(_ *Frame, a args) (column.Int128, error) {
		var parts dateParts
		for i := range a.values {
			parts[i] = a.whole(i)
		}
		return parts.instant()
	})
}

func compileSystimestamp(c *call) *Expression {
	now := startTime(c.Compiler)
	if c.count() == 0 {
		return lift1(datetimeType, now, func(_ *Frame, now column.Int128) (column.Int128, error) {
			return truncateInstant(now, microseconds)
		})
	}
	if c.arg(0).constant == nil {
		now = clock(c.Compiler)
	}
	return withUnit(c, datetimeType, 0, []*Expression{now}, func(a args, u unit) (column.Int128, error) {
		return truncateInstant(a.instant(0), u)
	})
}
