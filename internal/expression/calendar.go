package expression

import (
	"fmt"
	"strings"

	"github.com/riffle/riffle/internal/column"
)

// This file is the arithmetic of single datetimes.

// A unit is a part of a date, or a length of time.
type unit uint8

const (
	years unit = iota
	months
	days
	hours
	minutes
	seconds
	milliseconds
	microseconds
	nanoseconds
)

var unitsByName = map[string]unit{
	"Y": years, "YY": years, "YYY": years, "YYYY": years, "MM": months, "MON": months, "MONTH": months,
	"D": days, "DD": days, "DDD": days, "DY": days, "DAY": days, "HH": hours, "HH12": hours, "HH24": hours,
	"MI": minutes, "SS": seconds, "MS": milliseconds, "US": microseconds, "NS": nanoseconds,
}

func parseUnit(name string) (unit, error) {
	u, known := unitsByName[strings.ToUpper(name)]
	if !known {
		return 0, fmt.Errorf("%s is not a unit of time; use 'YYYY', 'MM', 'DD', 'HH', 'MI', 'SS', 'MS', 'US' or 'NS'",
			column.Quote(name))
	}
	return u, nil
}

const (
	nanosPerSecond = 1_000_000_000
	secondsPerDay  = 24 * 60 * 60
	nanosPerDay    = secondsPerDay * nanosPerSecond
)

// nanosPer gives the length of each unit that has a fixed one.
var nanosPer = [...]int64{
	days: nanosPerDay, hours: 3600 * nanosPerSecond, minutes: 60 * nanosPerSecond, seconds: nanosPerSecond,
	milliseconds: 1_000_000, microseconds: 1_000, nanoseconds: 1,
}

var (
	firstDay, _ = column.DayOf(1, 1, 1)
	lastDay, _  = column.DayOf(9999, 12, 31)
)

// splitInstant returns a datetime's day number and its nanoseconds since midnight.
func splitInstant(instant column.Int128) (day, clock int64) {
	day, elapsed := column.SplitDay(instant)
	return day, elapsed*nanosPerSecond + int64(instant.Lo)
}

// joinInstant is the inverse of splitInstant.
func joinInstant(day, clock int64) column.Int128 {
	return column.Int128{Hi: day*secondsPerDay + clock/nanosPerSecond, Lo: uint64(clock % nanosPerSecond)}
}

func dateOf(instant column.Int128) (year, month, day int) {
	year, named, day := column.Time(instant).Date()
	return year, int(named), day
}

func instantText(instant column.Int128) string {
	v := column.NewVector(datetimeType, 1)
	v.Wides[0] = instant
	return v.Text(0)
}

// addUnits reports false if the sum is outside the years 1 to 9999. A day that
// the resulting month lacks becomes its last.
func addUnits(instant column.Int128, u unit, n int64) (column.Int128, bool) {
	day, clock := splitInstant(instant)
	if u <= months {
		const beyondAnyDate = 12 * 10_000
		n = min(max(n, -beyondAnyDate), beyondAnyDate)
		if u == years {
			n *= 12
		}
		year, month, dayOfMonth := dateOf(instant)
		count := year*12 + month - 1 + int(n)
		year, month = count/12, count%12+1
		day, exists := column.DayOf(year, month, min(dayOfMonth, column.DaysIn(year, month)))
		return joinInstant(day, clock), exists
	}
	perDay := nanosPerDay / nanosPer[u]
	// A day is borrowed, so that the clock is never negative. A day number that
	// overflows lands far outside the range.
	clock += nanosPerDay + n%perDay*nanosPer[u]
	day += n/perDay + clock/nanosPerDay - 1
	return joinInstant(day, clock%nanosPerDay), day >= firstDay && day <= lastDay
}

// startOfUnit returns the start of the unit that a datetime lies in, and whether
// it lies in the half that rounds up.
func startOfUnit(instant column.Int128, u unit) (start column.Int128, isLate bool) {
	if u > months {
		day, clock := splitInstant(instant)
		past := clock % nanosPer[u]
		return joinInstant(day, clock-past), 2*past >= nanosPer[u]
	}
	year, month, day := dateOf(instant)
	isLate = day >= 16
	if u == years {
		isLate = month >= 7
		month = 1
	}
	first, _ := column.DayOf(year, month, 1)
	return column.Midnight(first), isLate
}

func truncateInstant(instant column.Int128, u unit) (column.Int128, error) {
	start, _ := startOfUnit(instant, u)
	return start, nil
}

func roundInstant(instant column.Int128, u unit) (column.Int128, error) {
	start, isLate := startOfUnit(instant, u)
	rounded, exists := addUnits(start, u, truth(isLate))
	if !exists {
		return rounded, fmt.Errorf("%s rounds to after the year 9999, which is the last; "+
			"use TRUNC, or leave such dates out with IIF",
			instantText(instant))
	}
	return rounded, nil
}

// difference returns a minus b in units, with their fraction.
func difference(a, b column.Int128, u unit) float64 {
	switch {
	case a.Compare(b) < 0:
		return -difference(b, a, u)
	case u == years:
		return monthsBetween(b, a) / 12
	case u == months:
		return monthsBetween(b, a)
	}
	whole, nanos := float64(a.Hi-b.Hi), float64(int64(a.Lo)-int64(b.Lo))
	if u <= seconds {
		return (whole + nanos/nanosPerSecond) / float64(nanosPer[u]/nanosPerSecond)
	}
	return whole*float64(nanosPerSecond/nanosPer[u]) + nanos/float64(nanosPer[u])
}

// monthsBetween counts the whole months that addUnits can add to early without
// passing late, and the rest as a share of the next one.
func monthsBetween(early, late column.Int128) float64 {
	earlyYear, earlyMonth, _ := dateOf(early)
	lateYear, lateMonth, _ := dateOf(late)
	whole := int64((lateYear-earlyYear)*12 + lateMonth - earlyMonth)
	start, _ := addUnits(early, months, whole)
	if start.Compare(late) > 0 {
		whole--
		start, _ = addUnits(early, months, whole)
	}
	length := 31.0 // of the last December
	if end, exists := addUnits(early, months, whole+1); exists {
		length = difference(end, start, days)
	}
	return float64(whole) + difference(late, start, days)/length
}

// dateParts holds a datetime's year to second, each at its unit, and then its nanoseconds.
type dateParts [seconds + 2]int64

const fractionPart = seconds + 1

func partsOf(instant column.Int128) dateParts {
	year, month, day := dateOf(instant)
	_, elapsed := column.SplitDay(instant)
	return dateParts{int64(year), int64(month), int64(day), elapsed / 3600, elapsed / 60 % 60, elapsed % 60, int64(instant.Lo)}
}

// partLimits gives, for each part of a date, the least value that is too large.
var partLimits = dateParts{10_000, 13, 32, 24, 60, 60, nanosPerSecond}

func (p dateParts) instant() (column.Int128, error) {
	day, exists := column.DayOf(int(p[years]), int(p[months]), int(p[days]))
	for i, part := range p {
		exists = exists && part >= 0 && part < partLimits[i]
	}
	if !exists {
		return column.Int128{}, fmt.Errorf("there is no date %04d-%02d-%02d %02d:%02d:%02d.%09d; "+
			"keep each part in its range, or move a date with ADD_TO_DATE",
			p[years], p[months], p[days], p[hours], p[minutes], p[seconds], p[fractionPart])
	}
	return joinInstant(day, (p[hours]*3600+p[minutes]*60+p[seconds])*nanosPerSecond+p[fractionPart]), nil
}

func partOf(instant column.Int128, u unit) int64 {
	if u > seconds {
		return int64(instant.Lo) / nanosPer[u]
	}
	return partsOf(instant)[u]
}

// withPart replaces one part. A unit below the second replaces the whole fraction.
func withPart(instant column.Int128, u unit, n int64) (column.Int128, error) {
	parts := partsOf(instant)
	if u > seconds {
		parts[fractionPart] = min(max(n, -nanosPerSecond), nanosPerSecond) * nanosPer[u]
	} else {
		parts[u] = n
	}
	return parts.instant()
}
