package expression

import (
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/column"
)

func TestNullRules(t *testing.T) {
	examples{
		"a AND b":                        "true|false|NULL|false|false|false|NULL|false|NULL",
		"a OR b":                         "true|true|true|true|false|NULL|true|NULL|NULL",
		"NOT b":                          "false|true|NULL|false|true|NULL|false|true|NULL",
		"a = b":                          "true|false|NULL|false|true|NULL|NULL|NULL|NULL",
		"a + b":                          "2|1|NULL|1|0|NULL|NULL|NULL|NULL",
		"+a || b":                        "11|10|1|01|00|0|1|0|NULL",
		"IIF(a, 'y')":                    "y|y|y||||||",
		"IIF(a, b, 7)":                   "1|0|NULL|7|7|7|7|7|7",
		"DECODE(a, b, 'same', 0, 'off')": "same|NULL|NULL|off|same|off|NULL|NULL|same",
		"IN(a, b, NULL)":                 "true|false|false|false|true|false|NULL|NULL|NULL",
		"GREATEST(a, b, 0)":              "1|1|NULL|1|0|NULL|NULL|NULL|NULL",
	}.check(t, "a boolean: 1|1|1|0|0|0|NULL|NULL|NULL", "b boolean: 1|0|NULL|1|0|NULL|1|0|NULL")
}

func TestOnlyTheBranchTakenIsEvaluated(t *testing.T) {
	examples{
		"IIF(n = 0, -1, 6 / n)":                       "-1|3|2",
		"IIF(n = 2, ERROR('two: ' || n), n)":          "0|!two: 2|3",
		"n <> 0 AND 6 / n = 3":                        "false|true|false",
		"n = 0 OR 6 / n = 3":                          "true|true|false",
		"DECODE(n, 0, 'a', 4 / n, 'b', ABORT('no'))":  "a|b|!ABORT: no",
		"CHOOSE(n, ERROR('one'), 6 / n)":              "NULL|3|NULL",
		"IIF(1 / n > 0, ERROR('late'), ERROR('not'))": "!division by zero|!late|!late",
		"CUME(6 / n, n > 0)":                          "NULL|3|5",
	}.check(t, "n integer: 0|2|3")
}

func TestFailedRowIsNullAndNamesItsField(t *testing.T) {
	tb := newTable(t, false, "n integer: 0|NULL")
	e := mustCompile(t, tb.compiler(false), "ISNULL(1 / n)")
	f := NewFrame(longestInTests)
	f.Begin(tb.batch)
	assert.Equal(t, []int32{1}, f.Select(nil, e, f.All(), "first"))
	into := column.NewVector(booleanType, 2)
	f.EvalInto(into, e, f.All(), "second")
	assert.Equal(t, []bool{true, false}, into.Nulls)
	assert.Equal(t, []Failure{{0, "first", errDivisionByZero}}, f.Failures())
	f.Eval(Field(0, integerType), f.All(), "third")
	assert.False(t, tb.batch.Columns[0].Nulls[0], "the batch is only lent")
	f.Begin(tb.batch)
	assert.Empty(t, f.Failures())
}

func TestOnError(t *testing.T) {
	tb := newTable(t, false, "n integer: 0|1|2|3|4")
	c := tb.compiler(false)
	e := mustCompile(t, c, "DECODE(n, 1, ERROR('bad'), 2, ABORT('stop'), 4, ERROR('bad'), 6 / n)")
	fallback := mustCompile(t, c, "1 / (n - 4)")
	want := []string{"-0.25", "-0.3333333333333333", "!ABORT: stop", "2", "!" + errDivisionByZero.Error()}
	assert.Equal(t, want, tb.together(OnError(e, fallback)))

	f := NewFrame(longestInTests)
	f.Begin(tb.batch)
	f.Fail(0, "earlier", errDivisionByZero)
	f.Eval(OnError(e, fallback), f.All(), "later")
	assert.Equal(t, "earlier", f.Failures()[0].Field, "another field's error is not caught")
}

func TestFrameOverflowAsksForFewerRows(t *testing.T) {
	tb := newTable(t, false, "n integer: "+strings.Repeat("60000|", 99)+"60000")
	e := mustCompile(t, tb.compiler(false), "LENGTH(LPAD('', n))")
	f := NewFrame(longestInTests)
	outcome(f, e, tb.batch)
	assert.True(t, f.Overflowed())
	assert.Less(t, f.arena.Size(), frameBytes+2*longestInTests)

	row := &column.Batch{}
	row.Window(tb.batch, 0, 1, nil)
	many := mustCompile(t, tb.compiler(false), chain(40, "LENGTH(LPAD('%d', n))", "+"))
	assert.Equal(t, []string{"2400000"}, outcome(f, many, row))
	assert.False(t, f.Overflowed(), "one row cannot be split")
}

func TestValuesAreLimitedInLength(t *testing.T) {
	const tooLong = "!longer than the 65536 bytes"
	examples{
		"LPAD('a', 9223372036854775807, 'é')":                   tooLong,
		"RPAD('a', 40000) || RPAD('a', 40000)":                  tooLong,
		"REPLACESTR(1, RPAD('', 60000), ' ', RPAD('', 60000))":  tooLong,
		"REG_REPLACE(RPAD('', 9000), '(.+)', RPAD('',99,'$1'))": tooLong,
		"LENGTH(RPAD('', 65536))":                               "65536",
	}.check(t)
}

func TestConstantsAreFolded(t *testing.T) {
	tb := newTable(t, false)
	for text, isConstant := range map[string]bool{
		"UPPER('a') || ROUND(1.55, 1)": true, "IIF(1 < 2 AND TRUE, 'a', 'b')": true,
		"SYSTIMESTAMP('SS')": true, "IN(1, 2, 3)": true,
		"1 / 0": false, "RAND()": false, "RAND(1)": false, "SYSDATE": false,
		"CUME(1)": false, "ERROR('a')": false, "LPAD('', 9000)": false,
	} {
		assert.Equal(t, isConstant, mustCompile(t, tb.compiler(false), text).constant != nil, text)
	}
}

func TestCommonFunctionsDoNotAllocatePerRow(t *testing.T) {
	const rows = 200
	repeated := func(value string) string { return strings.Repeat(value+"|", rows-1) + value }
	for _, lowPrecision := range []bool{false, true} {
		tb := newTable(t, lowPrecision,
			"s string: "+repeated(" 12.5 Ärger "), "d decimal(12,4): "+repeated("-2.675"), "day date: "+repeated("2024-02-29"))
		for _, text := range []string{
			"UPPER(s) || LOWER(s)", "SUBSTR(LTRIM(RTRIM(s)), INSTR(s, 'r'), LENGTH(s))", "CONCAT(LPAD(s, 20, 'é'), RPAD(s, 20))",
			"TO_CHAR(d) || TO_CHAR(d * 1e30)", "TO_DATE(TO_CHAR(day, 'DD.MM.YYYY'), 'DD.MM.YYYY')",
			"TO_INTEGER(s) + TO_BIGINT(d, TRUE)",
			"TO_DECIMAL(s, 2) + TO_DECIMAL(s) + TO_FLOAT(s)", "ROUND(d, 2) + TRUNC(d, 1) + ABS(d)", "MOD(d, 2)",
			"TRUNC(ADD_TO_DATE(day, 'dd', 1), 'MM')",
			"IIF(IN(s, 'a', 'b', 0), MD5(s), REPLACESTR(0, s, 'ä', 'ae'))",
		} {
			e := mustCompile(t, tb.compiler(lowPrecision), text)
			f := NewFrame(longestInTests)
			allocations := testing.AllocsPerRun(5, func() {
				f.Begin(tb.batch)
				f.Eval(e, f.All(), "")
			})
			require.Empty(t, f.Failures(), text)
			assert.Less(t, allocations, rows/10.0, text)
		}
	}
}

func TestGoroutinesShareVaryingPatterns(t *testing.T) {
	tb := newTable(t, false, "n string: "+chain(2*mostPrepared, "%d", "|"))
	e := mustCompile(t, tb.compiler(false), `REG_MATCH(n, n || '$') AND TO_CHAR(SYSDATE, '"' || n || '"') = n`)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			assert.Equal(t, strings.Repeat("true", tb.batch.Rows), strings.Join(tb.together(e), ""))
		})
	}
	group.Wait()
}
