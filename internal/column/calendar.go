package column

import "time"

const (
	secondsPerDay = 24 * 60 * 60
	// firstDay and lastDay are 0001-01-01 and 9999-12-31.
	firstDay, lastDay = -719162, 2932896
	// epochShift is the days from 0000-03-01, where the 400-year cycle starts, to 1970-01-01.
	epochShift = 719468
)

// DayOf returns the day number of a date, and whether that date exists in the
// years 1 to 9999.
func DayOf(year, month, day int) (int64, bool) {
	if year < 1 || year > 9999 || month < 1 || month > 12 || day < 1 || day > 28 && day > DaysIn(year, month) {
		return 0, false
	}
	// Years are counted from March, which puts the leap day last.
	y, m := uint32(year), uint32(month)
	if m <= 2 {
		y, m = y-1, m+12
	}
	return int64(y*365+y/4-y/100+y/400+(153*(m-3)+2)/5+uint32(day)-1) - epochShift, true
}

// DaysIn returns the length of a month.
func DaysIn(year, month int) int {
	if month != 2 {
		return 30 + (month+month/8)&1
	}
	if year%4 == 0 && (year%100 != 0 || year%400 == 0) {
		return 29
	}
	return 28
}

// civil is the inverse of DayOf.
func civil(days int64) (year, month, day uint32) {
	quarters := 4*uint32(days+epochShift) + 3
	century, inCentury := quarters/146097, quarters%146097|3
	year, inYear := 100*century+inCentury/1461, inCentury%1461/4
	month, day = (5*inYear+461)/153, (5*inYear+2)%153/5+1
	if month > 12 {
		return year + 1, month - 12, day
	}
	return year, month, day
}

// Midnight returns the datetime at which a day starts.
func Midnight(day int64) Int128 { return Int128{Hi: day * secondsPerDay} }

// SplitDay returns a datetime's day number and its seconds since midnight.
func SplitDay(instant Int128) (day, seconds int64) {
	day = (instant.Hi-firstDay*secondsPerDay)/secondsPerDay + firstDay
	return day, instant.Hi - day*secondsPerDay
}

// Time returns a datetime as a time in UTC.
func Time(instant Int128) time.Time { return time.Unix(instant.Hi, int64(instant.Lo)).UTC() }

// Instant returns what t's own clock reads as a datetime, and whether that lies
// in the years 1 to 9999.
func Instant(t time.Time) (Int128, bool) {
	_, offset := t.Zone()
	seconds := t.Unix() + int64(offset)
	return Int128{Hi: seconds, Lo: uint64(t.Nanosecond())},
		seconds >= firstDay*secondsPerDay && seconds < (lastDay+1)*secondsPerDay
}
