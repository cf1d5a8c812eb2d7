package expression

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/column"
)

func TestDateFunctions(t *testing.T) {
	const outside = "!outside the years 1 to 9999"
	examples{
		"ADD_TO_DATE(d, 'MM', 1)":  "2024-02-29|0001-02-01|" + outside + "|NULL",
		"ADD_TO_DATE(d, 'YY', -1)": "2023-01-31|" + outside + "|9998-12-31|NULL",
		"ADD_TO_DATE(d, 'NS', -1)": "2024-01-30 23:59:59.999999999|" + outside +
			"|9999-12-30 23:59:59.999999999|NULL",
		"ADD_TO_DATE(d, 'DD', 9223372036854775807)":  outside + "|" + outside + "|" + outside + "|NULL",
		"ADD_TO_DATE(d, 'YY', -9223372036854775807)": outside + "|" + outside + "|" + outside + "|NULL",
		"LAST_DAY(d)":                                "2024-01-31|0001-01-31|9999-12-31|NULL",
		"ROUND(d, 'MM')":                             "2024-02-01|0001-01-01|!after the year 9999|NULL",
		"TRUNC(d, 'YYYY')":                           "2024-01-01|0001-01-01|9999-01-01|NULL",
		"SET_DATE_PART(d, 'MM', 4)":                  "!no date 2024-04-31|0001-04-01|!no date 9999-04-31|NULL",
		"DATE_COMPARE(d, MAKE_DATE_TIME(2024,1,31))": "0|-1|1|NULL",
		"d < MAKE_DATE_TIME(2024, 1, 31, 0, 0, 1)":   "true|true|false|NULL",
	}.check(t, "d date: 2024-01-31|0001-01-01|9999-12-31|NULL")
	examples{
		"GET_DATE_PART(at, unit)": "1969|23|987|987654321|!not a unit of time",
		"TRUNC(at, unit)": "1969-01-01 00:00:00|1969-12-31 23:00:00|" +
			"1969-12-31 23:29:59.987|1969-12-31 23:29:59.987654321|!not a unit",
		"ROUND(at, unit)": "1970-01-01 00:00:00|1969-12-31 23:00:00|" +
			"1969-12-31 23:29:59.988|1969-12-31 23:29:59.987654321|!not a unit",
		"SET_DATE_PART(at, unit, 5)": "0005-12-31 23:29:59.987654321|1969-12-31 05:29:59.987654321|" +
			"1969-12-31 23:29:59.005|1969-12-31 23:29:59.000000005|!not a unit",
		"SYSTIMESTAMP(unit) >= TRUNC(SESSSTARTTIME, 'YY')": "true|true|true|true|!not a unit",
	}.check(t, "unit string: yy|HH12|MS|NS|week",
		"at datetime: "+strings.Repeat("1969-12-31 23:29:59.987654321|", 4)+"1969-12-31 23:29:59.987654321")
	examples{
		"DATE_DIFF(a, b, 'MM')":      "1|-12|1.5|0.5",
		"DATE_DIFF(a, b, 'YY') * 12": "1|-12|1.5|0.5",
		"DATE_DIFF(a, b, 'DD')":      "29|-366|44.5|15.5",
	}.check(t, "a datetime: 2024-02-29|2023-06-15|2024-03-17 12:00|9999-12-31 12:00",
		"b date: 2024-01-31|2024-06-15|2024-02-02|9999-12-16")
	examples{
		"MAKE_DATE_TIME(2023, 2, 29)":                    "!no date 2023-02-29",
		"MAKE_DATE_TIME(2023, 2, 1, 24)":                 "!no date 2023-02-01 24:00:00",
		"MAKE_DATE_TIME(2023, 2, 1, 3, 4, 5, 6)":         "2023-02-01 03:04:05.000000006",
		"TO_CHAR(SESSSTARTTIME, 'YYY Q WW W DDD D J')":   "024 1 10 2 069 7 2460379",
		"SYSTIMESTAMP()":                                 "2024-03-09 08:07:06.123456",
		"SYSTIMESTAMP('SS')":                             "2024-03-09 08:07:06",
		"TO_CHAR(SESSSTARTTIME)":                         "03/09/2024 08:07:06.123456",
		"TO_DATE(20240309, 'YYYYMMDD')":                  "2024-03-09 00:00:00",
		"TO_DATE(SESSSTARTTIME) = SESSSTARTTIME":         "true",
		"TO_DATE('2024-03-09')":                          "!is not a date in the format",
		"IS_DATE('2023-02-29', 'YYYY-MM-DD')":            "false",
		"DATE_DIFF(SESSSTARTTIME, SYSTIMESTAMP(), 'NS')": "789",
	}.check(t)
	examples{
		"TO_DATE('01.02.2024', f)": "2024-02-01 00:00:00|2024-01-02 00:00:00|!has no token|NULL",
	}.check(t, "f string: DD.MM.YYYY|MM.DD.YYYY|X|NULL")
}

func TestSessionDateFormatIsTheDefault(t *testing.T) {
	tb := newTable(t, false)
	c := tb.compiler(false)
	var err error
	c.DateFormat, err = column.CompileLayout("DD.MM.YYYY", c.Started.Year())
	require.NoError(t, err)
	assert.Equal(t, []string{"01.02.2024 1"}, tb.together(mustCompile(t, c, "TO_DATE('1.2.2024') || ' ' || IS_DATE('1.2.2024')")))
}

func TestDatesAgreeWithPackageTime(t *testing.T) {
	const rows, margin = 1000, 100
	random := rand.New(rand.NewPCG(7, 8))
	instants := column.NewVector(datetimeType, rows)
	for row := range rows {
		instants.Wides[row] = joinInstant(firstDay+margin+random.Int64N(lastDay-firstDay-2*margin), random.Int64N(nanosPerDay))
	}
	tb := newTable(t, false)
	tb.add("at", instants)
	formatted := func(layout string) func(time.Time) string {
		return func(at time.Time) string { return at.Format(layout) }
	}
	const standard = "2006-01-02 15:04:05.999999999"
	for text, want := range map[string]func(time.Time) string{
		"TO_CHAR(at)": formatted("01/02/2006 15:04:05.000000"),
		"TO_CHAR(at, 'DY, DD MON YY HH12:MI AM')":                          formatted("Mon, 02 Jan 06 03:04 PM"),
		`TO_CHAR(at, 'DAY "in" MONTH, DDD SS.MS')`:                         formatted("Monday in January, 002 05.000"),
		"TO_DATE(TO_CHAR(at, 'J SSSSS NS'), 'J SSSSS NS')":                 formatted(standard),
		"TO_DATE(TO_CHAR(at, 'YYYYMMDDHH24MISSNS'), 'YYYYMMDDHH24MISSNS')": formatted(standard),

		"TO_DATE(TO_CHAR(at, 'DAY DDD YYYY HH:MI:SS.NS P.M.'), 'DAY DDD YYYY HH:MI:SS.NS P.M.')": formatted(standard),

		"TO_DATE(TO_CHAR(at, 'DD MONTH YYYY'), 'DD MONTH YYYY')": formatted("2006-01-02 00:00:00"),
		"ADD_TO_DATE(at, 'MI', -12345)": func(at time.Time) string {
			return at.Add(-12345 * time.Minute).Format(standard)
		},
		"ADD_TO_DATE(at, 'US', 1e12)": func(at time.Time) string {
			return at.Add(1e12 * time.Microsecond).Format(standard)
		},
		"ROUND(at, 'HH')": func(at time.Time) string {
			return at.Round(time.Hour).Format(standard)
		},
		"TRUNC(at, 'MS')": func(at time.Time) string {
			return at.Truncate(time.Millisecond).Format(standard)
		},
		"LAST_DAY(at)": func(at time.Time) string {
			return at.AddDate(0, 1, -at.Day()).Format(standard)
		},
		"GET_DATE_PART(at, 'MI')":                       func(at time.Time) string { return strconv.Itoa(at.Minute()) },
		"DATE_DIFF(ADD_TO_DATE(at, 'MM', 2), at, 'MM')": func(time.Time) string { return "2" },
	} {
		for row, got := range tb.together(mustCompile(t, tb.compiler(false), text)) {
			require.Equal(t, want(column.Time(instants.Wides[row])), got, text)
		}
	}
}
