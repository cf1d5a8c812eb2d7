package expression

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/column"
)

func faultyCompiler(t *testing.T) *Compiler {
	tb := newTable(t, false, "amount decimal(9,2): 1", "name string: a", "day date: 2024-01-01", "raw binary: 00")
	c := tb.compiler(false)
	number := literal(integerType, int64(1)).constant
	c.Parameters = []Parameter{
		{Name: "Limit", Value: number, Known: true},
		{Name: "Most", Value: number, Known: true, Variable: &Variable{Aggregation: VariableMax, Start: number}},
		{Name: "Loop", Value: literal(stringType, "$$Loop").constant, Known: true, IsCode: true},
	}
	return c
}

func TestFaultsPointAtTheirPlace(t *testing.T) {
	// In each expression, ▶ stands before the place that the caret must show.
	for marked, want := range map[string]string{
		"▶":                                    "the expression is empty",
		"1 +▶":                                 "ends too early; a value must follow +",
		"1 + ▶(2":                              "this ( is not closed",
		"1▶)":                                  "this ) closes nothing",
		"'é' || ▶'abc":                         "this ' is not closed",
		"▶$${a":                                "this $${ is not closed",
		"1 ▶2":                                 "an operator or a comma is missing",
		"1 + ▶* 2":                             "a value is missing before it",
		"ABS(1,▶)":                             "a value is missing before it",
		"1▶,5":                                 "a decimal has a point",
		"▶(1, 2)":                              "must hold one value",
		"name ▶IS NULL":                        "write ISNULL(x)",
		"name ▶LIKE 'a%'":                      "write REG_MATCH",
		"amount ▶NOT IN(1)":                    "NOT stands before a condition",
		"2 ▶^ 3":                               "write POWER",
		"1 ▶| 2":                               "write || to join text",
		"1 ▶& 2":                               "write AND",
		"1 ▶? 2":                               "write IIF",
		"▶‘a’":                                 "straight quotes",
		"▶:SP.x()":                             "the only qualifier is :LKP",
		"a▶[1]":                                "`backticks`",
		"'a▶\xff'":                             "not valid UTF-8",
		"▶1e999":                               "too large for any type",
		"1 + ▶amonut":                          `unknown field "amonut"; did you mean`,
		"▶Limit":                               "the parameter is written $$Limit",
		"▶SYSDAT":                              "did you mean SYSDATE?",
		"▶$$Limt":                              `parameter "Limt" is not declared`,
		"▶$$Loop":                              "refers to itself",
		"ABS(▶*)":                              "only in COUNT(*)",
		"▶UPER(name)":                          "did you mean UPPER?",
		"▶ZZZZZZZZ(name)":                      "docs/functions.md lists them all",
		"▶nvl(name, '')":                       "there is no function NVL; write IIF",
		"▶AES_ENCRYPT(name, 'k')":              "block mode and padding are not known",
		"▶SUBSTR(name)":                        "write SUBSTR(text, start [, length])",
		"▶SUM(amount)":                         "only an aggregator's fields",
		"1 + ▶name":                            "join text with ||",
		"▶day - 1":                             "use ADD_TO_DATE or DATE_DIFF",
		"SUBSTR(name, ▶'1')":                   "SUBSTR needs a number",
		"IIF(▶name, 1, 2)":                     "a condition is needed here",
		"▶IIF(TRUE, name, 2)":                  "the results of IIF must be of one kind",
		"amount ▶= '1'":                        "write a number without quotes",
		"day ▶> '2024-01-01'":                  "TO_DATE(",
		"day ▶= 1":                             "convert one of them",
		"amount = 1 ▶|| amount = 2":            "write OR",
		"ISNULL(name) ▶|| ISNULL(day)":         "write OR",
		"amount ▶= 1 || ISNULL(day)":           "write OR",
		"raw ▶|| name":                         "binary values cannot be joined",
		"UPPER(▶raw)":                          "needs text, and this is binary",
		"LAST_DAY(▶name)":                      "LAST_DAY needs a date",
		"TO_INTEGER(▶day)":                     "needs a number or text",
		"TO_CHAR(amount, ▶'999')":              "a format only for a date",
		"TO_CHAR(day, ▶'YYYY-XX')":             "has no token",
		"ADD_TO_DATE(day, ▶'WEEK', 1)":         "is not a unit of time",
		"TO_DECIMAL(name, ▶39)":                "a constant from 0 to 38",
		"MOVINGSUM(amount, ▶amount)":           "a constant from 1 to 100000",
		"IN(name, 'a', ▶amount)":               "must be a constant",
		"REG_MATCH(name, ▶'a)(b')":             "is wrong at",
		"REG_MATCH(name, ▶'(?<!a)b')":          "lookahead and lookbehind are not supported",
		"REG_REPLACE(name, ▶'a(?=b)', '')":     "lookahead and lookbehind are not supported",
		`REG_MATCH(name, ▶'(a)\1')`:            "backreferences are not supported",
		"REG_MATCH(name, ▶'a++')":              "possessive repeats are not supported",
		"REG_MATCH(name, ▶'a(?R)')":            "recursion",
		"REG_MATCH(name, ▶'a{1001}')":          "from 0 to 1000",
		"REG_EXTRACT(name, '(a)', ▶2)":         "has no group 2",
		"SETVARIABLE(▶amount, 1)":              "needs a mapping variable",
		"SETVARIABLE(▶$$Limit, 1)":             "is not a variable",
		"SETMINVARIABLE(▶$$Most, 1)":           `declared with "variable": "min"`,
		"SETMAXVARIABLE($$Most, ▶day)":         "cannot be assigned to the integer variable",
		"ROUND(▶nope) + TO_DECIMAL(name, 2.0)": "unknown field",
		"MOVINGAVG(amount, ▶nope + 1)":         "unknown field",
	} {
		before, after, _ := strings.Cut(marked, "▶")
		_, faults := faultyCompiler(t).Compile(before + after)
		if !assert.Len(t, faults, 1, marked) {
			continue
		}
		lines := strings.Split(faults[0].Error(), "\n")
		assert.Contains(t, lines[0], want, marked)
		caret := strings.Repeat(" ", 4+utf8.RuneCountInString(before)) + "^"
		assert.Equal(t, []string{"    " + before + after, caret}, lines[1:], marked)
	}
}

func TestFaultShowsOnlyItsOwnLine(t *testing.T) {
	_, faults := faultyCompiler(t).Compile("1 +\n\t2 * @\n+ 3")
	require.Len(t, faults, 1)
	assert.True(t, strings.HasSuffix(faults[0].Error(), "\n     2 * @\n         ^"), faults[0].Error())
}

func TestAllFaultsAreReported(t *testing.T) {
	e, faults := faultyCompiler(t).Compile("first + UPER(name) * second")
	assert.Len(t, faults, 3)
	assert.Equal(t, column.Untyped, e.Type.Kind)
}

func TestAssignmentsAndConditionsAreChecked(t *testing.T) {
	_, faults := faultyCompiler(t).CompileAs("day", integerType)
	require.Len(t, faults, 1)
	assert.ErrorContains(t, faults[0], "gives date, which cannot be assigned to integer")
	_, faults = faultyCompiler(t).CompileCondition("name")
	require.Len(t, faults, 1)
	assert.ErrorContains(t, faults[0], "a condition is needed")
}

func TestParameterWithoutValueIsNoFault(t *testing.T) {
	c := faultyCompiler(t)
	c.Parameters = []Parameter{
		{Name: "N", Value: Zero(integerType)}, {Name: "Text", Value: Zero(stringType)}, {Name: "Code", IsCode: true},
	}
	for _, text := range []string{
		"TO_DECIMAL(name, $$N + 1)", "MOVINGSUM(amount, $$N)", "IN(name, 'a', $$N)",
		"TRUNC(day, $$Text)", "REG_EXTRACT(name, $$Text)", "$$Code + 1",
	} {
		_, faults := c.Compile(text)
		assert.Empty(t, faults, text)
	}
}
