package column

import (
	"math"
	"strings"
)

// Convertible reports whether values of one type can be assigned to another.
// Some may still not fit.
func Convertible(from, to Type) bool {
	countable := func(t Type) bool { return t.IsNumber() || t.Kind == Boolean }
	return from.Kind == to.Kind || from.Kind == Untyped || to.Kind == Untyped ||
		from.Kind == String || to.Kind == String ||
		countable(from) && countable(to) || from.IsTime() && to.IsTime()
}

// Includes reports whether every value of from is stored just so in t, so that
// no conversion is needed.
func (t Type) Includes(from Type) bool {
	switch {
	case t.Kind == Bigint && from.Kind == Integer:
		return true
	case t.Kind != from.Kind:
		return false
	case t.Kind == String:
		return t.Size == 0 || from.Size > 0 && from.Size <= t.Size
	case t.Kind == Decimal:
		return t.Scale == from.Scale && t.Size >= from.Size && t.Storage() == from.Storage()
	}
	return true
}

// Convert assigns row j of from to row i, or makes that NULL and says why it
// cannot. Numbers round half away from zero, and a date drops the time of day.
// The types are Convertible; new strings are kept in arena.
func (v *Vector) Convert(i int, from *Vector, j int, rules Rules, arena *Arena) *ValueError {
	v.Nulls[i] = from.Nulls[j] || v.Type.Kind == Untyped
	if v.Nulls[i] {
		return nil
	}
	switch to := v.Type; {
	case from.Type.Kind == String && to.Kind == String:
		return v.Parse(i, from.Strings[j], rules, arena)
	case from.Type.Kind == String:
		return v.Parse(i, strings.TrimSpace(from.Strings[j]), rules, arena)
	case to.Kind == String && from.Type.IsTime() && rules.Layout != nil:
		return v.Parse(i, arena.Keep(rules.Layout.Append(arena.Buffer(), from.Instant(j))), rules, arena)
	case to.Kind == String:
		return v.Parse(i, arena.Keep(from.AppendText(arena.Buffer(), j)), rules, arena)
	case to.Kind == Binary:
		v.Strings[i] = from.Strings[j]
	case to.Kind == Datetime:
		v.Wides[i] = from.Instant(j)
	case to.Kind == Date:
		v.Ints[i], _ = SplitDay(from.Instant(j))
	case to.Kind == Double:
		v.Floats[i] = from.Float(j)
		if rules.KeepDigits && !from.survivesAs(j, v.Floats[i]) {
			v.Nulls[i] = true
			return &ValueError{Text: from.Text(j), Type: to, Fault: TooPrecise}
		}
	case to.Kind == Boolean:
		v.Ints[i] = 0
		if from.Float(j) != 0 {
			v.Ints[i] = 1
		}
	default:
		digits, fits := from.scaled(j, to.Scale, rules)
		if !fits || !to.Holds(digits) {
			v.Nulls[i] = true
			return &ValueError{Text: from.Text(j), Type: to, Fault: OutOfRange}
		}
		v.SetExact(i, digits)
	}
	return nil
}

// Instant returns row i of a date or datetime vector as a datetime.
func (v *Vector) Instant(i int) Int128 {
	if v.Type.Kind == Date {
		return Midnight(v.Ints[i])
	}
	return v.Wides[i]
}

// Float returns row i of a numeric vector as the nearest double.
func (v *Vector) Float(i int) float64 {
	if v.Type.Kind == Double {
		return v.Floats[i]
	}
	return v.Exact(i).Float(v.Type.Scale)
}

func (v *Vector) scaled(i, scale int, rules Rules) (Int128, bool) {
	switch {
	case v.Type.Kind != Double:
		return v.Exact(i).Shift(scale - v.Type.Scale)
	case rules.KeepDigits && isLongWhole(v.Floats[i]):
		return wholeDigits(v.Floats[i]).Shift(scale)
	}
	return FromFloat(v.Floats[i], -1, scale)
}

// Widen sets row i from row j of from, for comparing only. v's type is the
// Compared one of from's and another. Where that cannot hold a decimal, it becomes
// a value beyond all that the other type holds, so comparisons stay true.
func (v *Vector) Widen(i int, from *Vector, j int, arena *Arena) {
	if v.Type.Kind == AnyNumber {
		v.SetNull(i)
		if !from.Nulls[j] {
			v.Nulls[i] = false
			v.Strings[i] = arena.Keep(from.appendAnyNumber(arena.Buffer(), j))
		}
		return
	}
	if v.Convert(i, from, j, Rules{}, nil) != nil {
		v.Nulls[i], v.Wides[i] = false, Int128{Hi: math.MaxInt64}
		if from.Exact(j).Hi < 0 {
			v.Wides[i] = v.Wides[i].Neg()
		}
	}
}
