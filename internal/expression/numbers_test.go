package expression

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/column"
)

func TestResultTypes(t *testing.T) {
	columns := []string{"i integer: 1", "d decimal(12,4): 1", "s string: 1", "day date: 2024-01-01"}
	for text, want := range map[string]string{
		"i + i": "bigint", "i / i": "double", "d + 1.5": "decimal(13,4)",
		"d * d": "decimal(24,8)", "d / i": "decimal(38,10)", "d + 1e0": "double",
		"-5": "integer", "3000000000": "bigint", "IIF(i, i, d)": "decimal(14,4)", "ABS(d)": "decimal(12,4)", "ABS(i)": "integer",
		"ROUND(d, 2)": "decimal(11,2)", "ROUND(d, 6)": "decimal(12,4)",
		"ROUND(d, i)": "decimal(13,4)", "TRUNC(d, -2)": "decimal(8,0)",
		"CEIL(d)": "decimal(9,0)", "FLOOR(i)": "integer", "ROUND(i, -1)": "bigint",
		"TO_DECIMAL(i)": "decimal(10,0)", "TO_DECIMAL(d, 2)": "decimal(11,2)",
		"TO_DECIMAL(s)": "decimal(38,10)", "TO_DECIMAL('1.25e-1')": "decimal(38,3)",
		"CUME(i)": "bigint", "MOVINGSUM(d, 2)": "decimal(38,4)", "MOVINGAVG(d, 2)": "decimal(38,10)", "MOVINGAVG(i, 2)": "double",
		"ADD_TO_DATE(day, 'MM', i)": "date", "ADD_TO_DATE(day, 'HH', 1)": "datetime", "ADD_TO_DATE(day, s, 1)": "datetime",
		"LAST_DAY(day)": "date", "ROUND(day, s)": "date", "SET_DATE_PART(day, 'DD', 1)": "date", "TRUNC(SYSDATE)": "datetime",
	} {
		exact, low := newTable(t, false, columns...), newTable(t, true, columns...)
		assert.Equal(t, want, mustCompile(t, exact.compiler(false), text).Type.String(), text)
		assert.NotEqual(t, column.Decimal, mustCompile(t, low.compiler(true), text).Type.Kind, text)
	}
}

func TestRounding(t *testing.T) {
	examples{
		"ROUND(d, 2)":  "2.68|-1.01|1000.00|0.29|NULL",
		"TRUNC(d, 2)":  "2.67|-1.00|999.99|0.29|NULL",
		"ROUND(d, -1)": "0|0|1000|0|NULL",
		"ROUND(d, p)":  "2.700|-1.000|1000.000|0.290|NULL",
		"CEIL(d)":      "3|-1|1000|1|NULL",
		"FLOOR(d)":     "2|-2|999|0|NULL",
		"ABS(d)":       "2.675|1.005|999.999|0.290|NULL",
		"SIGN(d)":      "1|-1|1|1|NULL",
	}.check(t, "d decimal(6,3): 2.675|-1.005|999.999|0.29|NULL", "p bigint: 1|0|-3|9000000000|1")
	examples{
		"ROUND(2147483647, -1)":          "2147483650",
		"ROUND(9223372036854775807, -1)": "!out of range for bigint",
		"ROUND(55, -900)":                "0",
		"ROUND(1.7e308, -308)":           "!out of range for double",
		"ROUND(1234567890123456e0, 1)":   "1234567890123456",
		"TRUNC(1.2345e-300, 302)":        "1.23e-300",
		"CEIL(1e-300) + FLOOR(-1e-300)":  "0",
		"ABS(TO_INTEGER('-2147483648'))": "!out of range for integer",
		"MOD(-7, 3)":                     "-1",
		"MOD(7, 0)":                      "!division by zero",
		"9223372036854775807 + 1":        "!out of range for bigint",
		"1e308 * 10":                     "!out of range for double",
		"TO_CHAR(TRUNC(0.1 + 0.7, 1))":   "0.8",
		"TO_CHAR(ROUND(1.15 * 3, 1))":    "3.5",
		"TO_INTEGER(4.35 * 100, TRUE)":   "435",
		"TO_CHAR(TRUNC(NULL), 'YYYY')":   "NULL",
	}.check(t)
}

func TestDoublesRoundLikeTheDecimalsTheyStandFor(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		digits := column.Wide((random.Int64N(2e15) - 1e15) / int64(column.Pow10(random.IntN(15)).Lo))
		scale, r := random.IntN(16), rounding(random.IntN(4))
		places := scale - random.IntN(4)
		want, err := strconv.ParseFloat(fmt.Sprintf("%ve%d", r.drop(digits, scale-places).Big(), -places), 64)
		require.NoError(t, err)
		for _, lowPrecision := range []bool{false, true} {
			require.True(t, want == r.double(digits.Float(scale), places, lowPrecision),
				"%v to %d places by rule %d", digits.Float(scale), places, r)
		}
	}
}

func TestConversionsOfText(t *testing.T) {
	examples{
		"TO_INTEGER(s)":       "-3|12|0|1500|!use TO_BIGINT|0|NULL",
		"TO_BIGINT(s, TRUE)":  "-2|12|0|1500|4000000000|0|NULL",
		"TO_FLOAT(s)":         "-2.5|12|0|1500|4000000000|1.23e-11|NULL",
		"TO_DECIMAL(s, 1)":    "-2.5|12.0|0.0|1500.0|4000000000.0|0.0|NULL",
		"IS_NUMBER(s)":        "true|false|false|true|true|true|NULL",
		"IS_SPACES(s || ' ')": "false|false|false|false|false|false|true",
	}.check(t, "s string:  -2.5 |12 kg|NaN|1.5e3|4000000000|123e-13|NULL")
	examples{
		"TO_DECIMAL(s)": "1.2500000000|!more than the 10 decimals|!out of range",
	}.checkIn(t, false, "s string: 1.25|0.12345678901|1e30")
	examples{"TO_DECIMAL(x)": "0.3000000000|!more than the 10 decimals"}.checkIn(t, false, "x double: 0.30000000000000004|1e-12")
	examples{
		"TO_FLOAT('1e999')": "!out of range for double", "TO_BIGINT('1e999')": "!out of range for bigint",
		"TO_BIGINT(1e19)": "!out of range for bigint",
		"TO_CHAR(1e16)":   "1e+016", "TO_CHAR(-1.5e-17)": "-1.5e-017",
		"TO_CHAR(1e-16)": "0.0000000000000001", "TO_CHAR(1 / 3)": "0.333333333333333",
		"TO_CHAR(1 < 2)": "1", "TO_INTEGER(TRUE)": "1", "TO_DECIMAL(2.345, 2)": "2.35", "TO_DECIMAL(7, 2)": "7.00",
	}.check(t)
}

func TestMathematicsAndFinance(t *testing.T) {
	examples{
		"POWER(-2, 2.6)": "-8", "POWER(0, -1)": "!POWER(0, -1) has no value",
		"LOG(10, 1000)": "3", "LOG(2, 0)": "!must be positive",
		"SQRT(-1)": "!must not be negative", "EXP(1000)": "!too large",
		"SIN(0) + COS(0) + TAN(0) + SINH(0) + COSH(0) + TANH(0)": "2",
		"ROUND(FV(0.1, 2, -100), 6)":                             "210",
		"ROUND(FV(0.1, 2, -100, -10, TRUE), 6)":                  "243.1",
		"ROUND(PV(0.1, 2, 0, 121), 6)":                           "-100",
		"PMT(0, 4, 100)":                                         "-25",
		"PMT(0.1, 0, 100)":                                       "!terms must be positive",
		"ROUND(NPER(0.1, 0, -100, 210), 6)":                      "2",
		"NPER(0, 100, -25)":                                      "4",
		"ROUND(RATE(360, PMT(0.004, 360, 9e4), 9e4), 9)":         "0.004",
		"ROUND(RATE(2, 0, -100, 81), 9)":                         "-0.1",
		"RATE(4, -25, 100)":                                      "0",
		"RATE(4, 25, 100)":                                       "!no finite number balances",
	}.check(t)
}

func TestRand(t *testing.T) {
	tb := newTable(t, false, "n integer: 1|2|3")
	draw := func(text string, isSequential bool) []string {
		c := tb.compiler(false)
		drawn := tb.oneByOne(mustCompile(t, c, text))
		assert.Equal(t, isSequential, c.Sequential, text)
		assert.NotEqual(t, drawn[0], drawn[1], text)
		return drawn
	}
	assert.Equal(t, draw("RAND(7)", true), draw("RAND(7)", true))
	assert.NotEqual(t, draw("RAND(7)", true), draw("RAND(8)", true))
	assert.NotEqual(t, draw("RAND()", false), draw("RAND()", false))
	examples{"FLOOR(RAND()) + FLOOR(RAND(n))": "0|0|0"}.check(t, "n integer: 1|2|3")
}

func TestRunningTotals(t *testing.T) {
	for _, kind := range []string{"integer", "double", "decimal(30,0)"} {
		examples{
			"CUME(n)":                     "NULL|1|3|3|7|15|31|63",
			"CUME(n, n <> 4)":             "NULL|1|3|3|3|11|27|59",
			"CUME(n + 0 * (1 % (n - 4)))": "NULL|1|3|3|!division by zero|11|27|59",
			"MOVINGSUM(n, 1)":             "NULL|1|2|2|4|8|16|32",
			"MOVINGSUM(n, 3)":             "NULL|NULL|NULL|NULL|7|14|28|56",
			"MOVINGSUM(n, 2, n <> 8)":     "NULL|NULL|3|3|6|6|20|48",
			"TO_FLOAT(MOVINGAVG(n, 2))":   "NULL|NULL|1.5|1.5|3|6|12|24",
		}.check(t, "n "+kind+": NULL|1|2|NULL|4|8|16|32")
	}
	examples{"MOVINGSUM(x, 2)": "NULL|1e+30|3|5"}.check(t, "x double: 1e30|1|2|3")
	examples{
		"CUME(n)": "9223372036854775807|!out of range for bigint|9223372036854775806",
	}.check(t, "n bigint: 9223372036854775807|1|-1")
	examples{"CUME(x)": "1e+308|!out of range for double|0"}.check(t, "x double: 1e308|1e308|-1e308")
}
