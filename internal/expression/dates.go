package expression

import (
	"github.com/riffle/riffle/internal/column"
)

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

// unit is prepared, for a unit of time. Left out, it is the day.
func (c *call) unit(i int) (*Expression, func(string) (unit, error)) {
	if i >= c.count() {
		return literal(stringType, ""), func(string) (unit, error) { return days, nil }
	}
	return prepared(c, i, parseUnit)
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
	instant := c.instant(0)
	name, unitOf := c.unit(1)
	return c.likeFirst(lift2(datetimeType, instant, name, func(_ *Frame, instant column.Int128, name string) (column.Int128, error) {
		u, err := unitOf(name)
		if err != nil {
			return instant, err
		}
		return round(instant, u)
	}))
}
