package column

import (
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func textVector(texts ...string) *Vector {
	return &Vector{Type: Of(String), Nulls: make([]bool, len(texts)), Strings: texts}
}

// parseBothWays requires ParseAll's fast paths to agree with Parse.
func parseBothWays(t *testing.T, to Type, text string) (*Vector, Fault) {
	one, all := NewVector(to, 1), NewVector(to, 0)
	var fault, faultOfAll Fault
	if err := one.Parse(0, text, Rules{}, &Arena{}); err != nil {
		fault = err.Fault
	}
	all.ParseAll(textVector(text), Rules{}, &Arena{}, func(_ int, err *ValueError) { faultOfAll = err.Fault })
	if fault != faultOfAll || !sameValue(one, 0, all, 0) {
		t.Fatalf("%q as %s: Parse gives %s, ParseAll %s", text, to, one.Describe(0), all.Describe(0))
	}
	return one, fault
}

var numberSyntax = regexp.MustCompile(`^[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?(\d+))?$`)

// checkExact compares the parsing of an integer or decimal with math/big's.
func checkExact(t *testing.T, to Type, text string) {
	v, fault := parseBothWays(t, to, text)
	parts := numberSyntax.FindStringSubmatch(text)
	if parts == nil {
		require.Equal(t, Malformed, fault, "%q as %s", text, to)
		return
	}
	if len(parts[1]) > 3 {
		return
	}
	value, _ := new(big.Rat).SetString(text)
	digits := rounded(value, to.Scale)
	var want Fault
	switch {
	case to.Kind == Integer && digits.BitLen() > 31 && digits.String() != "-2147483648",
		to.Kind == Bigint && !digits.IsInt64(), to.Kind == Decimal && digits.CmpAbs(BigPow10(to.Size)) >= 0:
		want = OutOfRange
	case to.IsWhole() && !value.IsInt():
		want = Inexact
	}
	if fault != want || want == 0 && v.Exact(0).Big().Cmp(digits) != 0 {
		t.Fatalf("%q as %s: want %v (fault %d), got %s (fault %d)", text, to, digits, want, v.Describe(0), fault)
	}
}

func TestExactNumbersParseAsBigDoes(t *testing.T) {
	r := seeded(1)
	digits := func() string {
		return oneOf(r, "", "0", "5", "00", "49", strings.Repeat("9", r.IntN(40)), randomWide(r).Abs().Big().String())
	}
	for range 20_000 {
		text := oneOf(r, "", "", "-", "+") + digits() + oneOf(r, "", "."+digits())
		text += oneOf(r, "", "", "", "e", "x", "E"+strconv.Itoa(r.IntN(90)-45))
		precision := 1 + r.IntN(MaxPrecision)
		checkExact(t, oneOf(r, Of(Integer), Of(Bigint), DecimalOf(precision, r.IntN(precision+1))), text)
	}
}

func TestValuesAreWrittenAsTheStandardLibraryDoesAndReadBack(t *testing.T) {
	for seed, kind := range allTypes {
		v := randomVector(seeded(uint64(seed)), kind, 2000)
		for i, null := range v.Nulls {
			if null {
				continue
			}
			text := v.Text(i)
			switch kind.Kind {
			case Integer, Bigint:
				require.Equal(t, strconv.FormatInt(v.Ints[i], 10), text)
			case Datetime:
				require.Equal(t, Time(v.Wides[i]).Format("2006-01-02 15:04:05.999999999"), text)
			}
			if back, _ := parseBothWays(t, kind, text); !sameValue(v, i, back, 0) {
				t.Fatalf("seed %d: %s %q came back as %s", seed, kind, text, back.Describe(0))
			}
		}
	}
}

func TestEveryDay(t *testing.T) {
	var got, want []byte
	for day := int64(firstDay); day <= lastDay; day++ {
		moment := time.Unix(day*secondsPerDay, 0).UTC()
		got, want = AppendDate(got[:0], day), moment.AppendFormat(want[:0], time.RFC3339)[:len(time.DateOnly)]
		parsed, ok := parseISODate(View(want))
		split, seconds := SplitDay(Int128{Hi: moment.Unix() + secondsPerDay - 1})
		if string(got) != string(want) || !ok || parsed != day || split != day || seconds != secondsPerDay-1 {
			t.Fatalf("%s, day %d, is written %s and read as %d", want, day, got, parsed)
		}
		if year, month, first := moment.Date(); first == 1 {
			if _, exists := DayOf(year, int(month), moment.AddDate(0, 1, -1).Day()+1); exists {
				t.Fatalf("the month of %s has a day too many", want)
			}
		}
	}
	assert.Equal(t, "9999-12-31", string(got))
	assert.Equal(t, "0001-01-01", string(AppendDate(nil, firstDay)))
}

var parseCases = []struct{ kind, text, want string }{
	{"integer", "-2147483648", "-2147483648"},
	{"integer", "2147483648", `"2147483648" is out of range for integer; declare bigint`},
	{"integer", "1.5", `"1.5" has a fraction, which integer cannot hold; declare decimal(p,s) or double`},
	{"bigint", "0e99999999999999999999", "0"},
	{"bigint", "1e99999999999999999999", `"1e99999999999999999999" is out of range for bigint; declare decimal(38,0)`},
	{"decimal(4,2)", "-0.004", "0.00"},
	{"decimal(4,2)", "99.995", `"99.995" is out of range for decimal(4,2); declare more digits, up to decimal(38,2)`},
	{"double", "-0", "0"},
	{"double", "1e21", "1e+21"},
	{"double", "1e-6", "0.000001"},
	{"double", "1e999", `"1e999" is out of range for double; declare string`},
	{"double", "NaN", `"NaN" is not a valid double`},
	{"double", "0x10", `"0x10" is not a valid double`},
	{"date", "2024/1/5", "2024-01-05"},
	{"date", "5-oct-2024", "2024-10-05"},
	{"date", "March 5, 2024", "2024-03-05"},
	{"date", "2024-01-05 00:00", "2024-01-05"},
	{"date", "2024-01-05 00:01", `"2024-01-05 00:01" has a time of day, which a date cannot hold; declare datetime`},
	{"date", "2023-02-29", `"2023-02-29" is not a valid date`},
	{"date", "0000-01-01", `"0000-01-01" is not a valid date`},
	{"date", "2024-0:-01", `"2024-0:-01" is not a valid date`},
	{"date", "01/02/2024", `"01/02/2024" is not a valid date`},
	{"datetime", "1969-12-31T9:05:01.250", "1969-12-31 09:05:01.25"},
	{"datetime", "2024-01-05 24:00", `"2024-01-05 24:00" is not a valid datetime`},
	{"datetime", "2024-01-05T10:00:00Z", `"2024-01-05T10:00:00Z" is not a valid datetime`},
	{"boolean", "YES", "true"},
	{"boolean", "2", `"2" is not a valid boolean`},
	{"binary", "00Ff", "00ff"},
	{"binary", "abc", `"abc" is not a valid binary`},
	{"string(2)", "éé", "éé"},
	{"string(2)", "ééé", `"ééé" has 3 characters, too many for string(2); ` +
		`declare string(3), or set truncateStrings in the session`},
}

// outcome returns the text of a vector's first row, or of the error that made it NULL.
func outcome(t *testing.T, v *Vector, err *ValueError) string {
	require.Equal(t, err != nil, v.Nulls[0])
	if err != nil {
		return err.Error()
	}
	return v.Text(0)
}

func TestParseGivesAValueOrACure(t *testing.T) {
	for _, c := range parseCases {
		v := NewVector(mustType(t, c.kind), 1)
		assert.Equal(t, c.want, outcome(t, v, v.Parse(0, c.text, Rules{}, &Arena{})))
	}
}

func FuzzParse(f *testing.F) {
	for _, c := range parseCases {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, kind := range allTypes {
			if kind.IsWhole() || kind.Kind == Decimal {
				checkExact(t, kind, text)
			}
			if v, _ := parseBothWays(t, kind, text); !v.Nulls[0] {
				back, _ := parseBothWays(t, kind, v.Text(0))
				require.True(t, sameValue(v, 0, back, 0), "%q as %s", text, kind)
			}
		}
		if utf8.ValidString(text) {
			require.Equal(t, strings.ToLower(text), string(AppendLower(nil, text)))
			require.Equal(t, strings.ToUpper(text), string(AppendUpper(nil, text)))
		}
	})
}
