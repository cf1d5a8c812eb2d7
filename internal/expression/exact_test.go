package expression

import "testing"

var besideDoubles = []string{
	"n bigint: 9007199254740993|9007199254740992|NULL",
	"d double: 9007199254740992|9007199254740992|1",
	"price double: 0.1|0.30000000000000004|NULL",
	"long decimal(38,20): 0.1|0.30000000000000004001|1",
}

func TestADoubleComparesExactly(t *testing.T) {
	const lost = "!more digits than a double holds"
	examples{
		"n = d":                         "false|true|NULL",
		"d < n":                         "true|false|NULL",
		"IN(n, 1, d)":                   "false|true|NULL",
		"IN(d, 9007199254740993, 1)":    "false|false|true",
		"INDEXOF(n, d, n)":              "2|1|NULL",
		"DECODE(n, d, 1, NULL, 2, 3)":   "3|1|2",
		"price = 0.1":                   "true|false|NULL",
		"price = long":                  "true|false|NULL",
		"LEAST(n, d)":                   "9007199254740992|9007199254740992|NULL",
		"GREATEST(d, n)":                lost + "|9007199254740992|NULL",
		"IIF(TRUE, n, d)":               lost + "|9007199254740992|NULL",
		"CHOOSE(2, price, long)":        "0.1|" + lost + "|1",
		"TO_FLOAT(n)":                   "9007199254740992|9007199254740992|NULL",
		"n - d":                         "0|0|NULL",
		"SIGN(n)":                       "1|1|NULL",
		"1152921504606846976 = d * 128": "true|true|false",
	}.checkIn(t, false, besideDoubles...)
}

func TestInLowPrecisionABigintBecomesTheNearestDouble(t *testing.T) {
	examples{
		"n = d":           "true|true|NULL",
		"IN(n, 1, d)":     "true|true|NULL",
		"GREATEST(d, n)":  "9007199254740992|9007199254740992|NULL",
		"IIF(TRUE, n, d)": "9007199254740992|9007199254740992|NULL",
	}.checkIn(t, true, besideDoubles...)
}

func TestLongDecimalsStayApartBesideAFraction(t *testing.T) {
	examples{"IN(a, b, 0.5)": "false|true"}.checkIn(t, false,
		"a decimal(38,0): 9e37|8e37", "b decimal(38,0): 8e37|8e37")
}
