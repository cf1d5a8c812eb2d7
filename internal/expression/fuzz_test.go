package expression

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/column"
)

// awkwardColumns holds the ends of each type's range.
var awkwardColumns = []string{
	"s string: Ärger 12|-1.5e3||NULL|(a)€|MM",
	"i integer: 2|-2147483648|0|NULL|2147483647|-1",
	"b bigint: NULL|9223372036854775807|-9223372036854775808|3|0|16",
	"d decimal(9,2): 1.25|NULL|-9999999.99|0|0.5|2",
	"w decimal(38,0): 1|99999999999999999999999999999999999999|NULL|-99999999999999999999999999999999999999|0|7",
	"x double: 0.1|1.7976931348623157e308|-5e-324|0|NULL|-2.5",
	"day date: 2024-02-29|0001-01-01|9999-12-31|1969-12-31|2000-01-31|NULL",
	"at datetime: 9999-12-31 23:59:59.999999999|NULL|0001-01-01|2024-01-31 12:00|1969-12-31 23:59:59.5|2000-03-01",
	"yes boolean: 1|0|NULL|1|0|1",
	"raw binary: ff|00|NULL||c3|41",
}

var readsClockOrChance = regexp.MustCompile(`(?i)RAND|SYS`)

// checkInvariants reports whether text compiles. If so, its values must be sound,
// and the same in a batch as row by row.
func checkInvariants(t *testing.T, tb table, text string, lowPrecision bool) bool {
	c := tb.compiler(lowPrecision)
	e, faults := c.Compile(text)
	for _, fault := range faults {
		require.Contains(t, fault.Error(), "^")
	}
	if len(faults) > 0 {
		return false
	}
	require.False(t, lowPrecision && e.Type.Kind == column.Decimal, text)
	f, row := NewFrame(longestInTests), &column.Batch{}
	for i := range tb.batch.Rows {
		row.Window(tb.batch, i, i+1, nil)
		f.Begin(row)
		v := f.Eval(e, f.All(), "")
		require.Equal(t, e.Type, v.Type, text)
		require.True(t, v.Nulls[0] || isSound(v), "%s in row %d", text, i)
	}
	if !c.Sequential && !readsClockOrChance.MatchString(text) {
		together := outcome(f, e, tb.batch)
		if !f.Overflowed() {
			require.Equal(t, tb.oneByOne(e), together, text)
		}
	}
	return true
}

func isSound(v *column.Vector) bool {
	switch t := v.Type; {
	case t.Kind == column.String:
		return utf8.ValidString(v.Strings[0])
	case t.Kind == column.Double:
		return isFinite(v.Floats[0])
	case t.Kind == column.Boolean:
		return v.Ints[0] == 0 || v.Ints[0] == 1
	case t.IsTime():
		instant := v.Instant(0)
		return instant.Hi >= firstDay*secondsPerDay && instant.Hi < (lastDay+1)*secondsPerDay && instant.Lo < nanosPerSecond
	case isExact(t):
		return t.Holds(v.Exact(0))
	}
	return v.Type.Kind == column.Binary
}

// randomCall calls a function with arguments of any type, some of them calls too.
func randomCall(random *rand.Rand, f function, all []function) string {
	values := strings.Fields("s s s i i b d w x day at yes raw NULL 0 1 2 -1 1.5 'DD' 'a' '' i/d w*d b%i -b s||d x>w")
	least, most := f.arity()
	arguments := make([]string, least+random.IntN(min(most-least, 4)+1))
	for i := range arguments {
		arguments[i] = values[random.IntN(len(values))]
		if random.IntN(10) == 0 {
			arguments[i] = randomCall(random, all[random.IntN(len(all))], all)
		}
	}
	return f.name() + "(" + strings.Join(arguments, ", ") + ")"
}

func scalarFunctions() (all []function) {
	for _, family := range families() {
		if family.title != "Aggregates" && family.title != "Mapping variables" {
			all = append(all, family.functions...)
		}
	}
	return all
}

func TestEveryFunctionKeepsTheInvariants(t *testing.T) {
	random, all := rand.New(rand.NewPCG(9, 10)), scalarFunctions()
	for _, lowPrecision := range []bool{false, true} {
		tb := newTable(t, lowPrecision, awkwardColumns...)
		for _, f := range all {
			const wanted, mostTries = 25, 5000
			compiled := 0
			for try := 0; compiled < wanted && try < mostTries; try++ {
				compiled += int(truth(checkInvariants(t, tb, randomCall(random, f, all), lowPrecision)))
			}
			require.Positive(t, compiled, f.name())
		}
	}
}

func FuzzCompileAndEvaluate(f *testing.F) {
	random, all := rand.New(rand.NewPCG(11, 12)), scalarFunctions()
	for i, function := range all {
		f.Add(randomCall(random, function, all), i%2 == 0)
	}
	for _, text := range []string{
		"", "((", "`a", "$${", ":LKP.a(", "NOT -i <= .5e1 OR s || 'é' ^= \"x\" -- c",
		"TO_DATE(s, 'J HH12 A.M.')", "REG_REPLACE(s, '(.)*?', '$1')",
	} {
		f.Add(text, false)
	}
	tables := map[bool]table{false: newTable(f, false, awkwardColumns...), true: newTable(f, true, awkwardColumns...)}
	f.Fuzz(func(t *testing.T, text string, lowPrecision bool) {
		checkInvariants(t, tables[lowPrecision], text, lowPrecision)
	})
}
