package expression

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func declare(c *Compiler, aggregation string, start *Expression) *Variable {
	v := &Variable{Aggregation: aggregation, Start: start.constant}
	c.Parameters = []Parameter{{Name: "V", Value: start.constant, Known: true, Variable: v}}
	return v
}

func TestVariablesFollowTheUpdateFlag(t *testing.T) {
	for _, test := range []struct{ text, aggregation, rows, final string }{
		{"SETMAXVARIABLE($$V, n)", VariableMax, "7|7|7|7|7|7", "7"},
		{"SETMINVARIABLE($$V, n)", VariableMin, "5|5|5|5|5|2", "2"},
		{"SETVARIABLE($$V, n)", VariableLast, "7|7|9|9|9|2", "2"},
		{"SETVARIABLE($$V, n)", VariableMax, "7|7|9|9|9|2", "5"},
		{"SETCOUNTVARIABLE($$V)", VariableCount, "6|7|7|6|6|7", "7"},
		{"SETMAXVARIABLE($$V, n) - $$V", VariableMax, "2|2|2|2|2|2", "7"},
	} {
		tb := newTable(t, false, "n integer: 7|NULL|9|1|8|2", "flag integer: 0|0|1|2|3|0")
		tb.fields[1] = UpdateFlag
		c := tb.compiler(false)
		v := declare(c, test.aggregation, literal(integerType, int64(5)))
		assert.Equal(t, test.rows, strings.Join(tb.oneByOne(mustCompile(t, c, test.text)), "|"), test.text)
		assert.True(t, c.Sequential)
		final, isSet := v.Final()
		assert.True(t, isSet)
		assert.Equal(t, test.final, final.Text(0), test.text)
	}
}

func TestVariableCombinesItsNodes(t *testing.T) {
	tb := newTable(t, false, "n integer: 1|0|2")
	first := tb.compiler(false)
	v := declare(first, VariableCount, literal(bigintType, int64(10)))
	second := &Compiler{Environment: first.Environment, Fields: tb.fields}
	every := mustCompile(t, first, "SETCOUNTVARIABLE($$V)")
	sound := mustCompile(t, second, "1 / n + SETCOUNTVARIABLE($$V)")
	_, isSet := v.Final()
	assert.False(t, isSet)
	tb.oneByOne(every)
	tb.oneByOne(sound)
	final, _ := v.Final()
	assert.Equal(t, "15", final.Text(0), "the failed row does not count")
}

func TestVariableOutlivesTheBatch(t *testing.T) {
	tb := newTable(t, false, "s string: pear|plum|fig")
	c := tb.compiler(false)
	v := declare(c, VariableMax, literal(stringType, ""))
	tb.oneByOne(mustCompile(t, c, "SETMAXVARIABLE($$V, UPPER(s))"))
	final, _ := v.Final()
	assert.Equal(t, "PLUM", final.Text(0))
}

func TestParametersAndBuiltIns(t *testing.T) {
	tb := newTable(t, false, "n integer: 4")
	c := tb.compiler(false)
	c.BuiltIns = map[string]string{"$PMMappingName": "orders"}
	c.Parameters = []Parameter{
		{Name: "Text", Value: literal(stringType, "n' || 'x").constant, Known: true},
		{Name: "Code", Value: literal(stringType, "n + 1 -- one more").constant, Known: true, IsCode: true},
	}
	for text, want := range map[string]string{
		"$$text": "n' || 'x", "'$$Text'": "$$Text", "$$Code * 2": "10", "$pmmappingname": "orders",
		"SESSSTARTTIME": "2024-03-09 08:07:06.123456789", "DD_REJECT + TC_ROLLBACK_AFTER": "7",
	} {
		assert.Equal(t, []string{want}, tb.together(mustCompile(t, c, text)), text)
	}
}

func TestAssignmentConverts(t *testing.T) {
	for _, test := range []struct{ text, to, want string }{
		{"2.5", "integer: 0", "3"}, {"' 12 '", "decimal(5,2): 0", "12.00"}, {"1 < 2", "bigint: 0", "1"},
		{"'2024-01-31'", "date: NULL", "2024-01-31"}, {"'01/31/2024 10:00:00.5'", "datetime: NULL", "2024-01-31 10:00:00.5"},
		{"'abc'", "string(2): a", `!"abc" has 3 characters`}, {"1e10", "integer: 0", `!"10000000000" is out of range`},
	} {
		tb := newTable(t, false, "target "+test.to)
		e, faults := tb.compiler(false).CompileAs(test.text, tb.fields[0].Type)
		require.Empty(t, faults)
		got := tb.together(e)[0]
		assert.True(t, got == test.want || test.want[0] == '!' && strings.HasPrefix(got, test.want), "%s gave %s", test.text, got)
	}
}
