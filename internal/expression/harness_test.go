package expression

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/column"
)

const longestInTests = 1 << 16

// table is a batch with the names of its columns.
type table struct {
	fields column.Schema
	batch  *column.Batch
}

// newTable reads columns written as "name type: a|b|NULL". Without any it has one row.
func newTable(t testing.TB, lowPrecision bool, columns ...string) table {
	made := table{batch: &column.Batch{Rows: 1}}
	for _, written := range columns {
		head, list, _ := strings.Cut(written, ": ")
		name, typeName, _ := strings.Cut(head, " ")
		declared, err := column.ParseType(typeName)
		require.NoError(t, err)
		if lowPrecision {
			declared = declared.LowPrecision()
		}
		values := strings.Split(list, "|")
		v := column.NewVector(declared, len(values))
		for i, value := range values {
			v.Nulls[i] = value == "NULL"
			if !v.Nulls[i] {
				require.Nil(t, v.Parse(i, value, column.Rules{}, &column.Arena{}), written)
			}
		}
		made.add(name, v)
	}
	return made
}

func (tb *table) add(name string, v *column.Vector) {
	tb.fields = append(tb.fields, column.Field{Name: name, Type: v.Type})
	tb.batch.Columns = append(tb.batch.Columns, v)
	tb.batch.Rows = v.Len()
}

func (tb *table) compiler(lowPrecision bool) *Compiler {
	started := time.Date(2024, 3, 9, 8, 7, 6, 123456789, time.UTC)
	return &Compiler{Environment: &Environment{LowPrecision: lowPrecision, Started: started, Now: time.Now}, Fields: tb.fields}
}

func mustCompile(t testing.TB, c *Compiler, text string) *Expression {
	e, faults := c.Compile(text)
	require.Empty(t, faults, text)
	return e
}

// outcome gives each row of a batch as its text, NULL, or ! and its error.
func outcome(f *Frame, e *Expression, b *column.Batch) []string {
	f.Begin(b)
	v := f.Eval(e, f.All(), "result")
	texts := make([]string, b.Rows)
	for i := range texts {
		texts[i] = "NULL"
		if !v.Nulls[i] {
			texts[i] = v.Text(i)
		}
	}
	for _, failure := range f.Failures() {
		texts[failure.Row] = "!" + failure.Err.Error()
	}
	return texts
}

func (tb *table) together(e *Expression) []string {
	return outcome(NewFrame(longestInTests), e, tb.batch)
}

func (tb *table) oneByOne(e *Expression) (texts []string) {
	f, row := NewFrame(longestInTests), &column.Batch{}
	for i := range tb.batch.Rows {
		row.Window(tb.batch, i, i+1, nil)
		texts = append(texts, outcome(f, e, row)...)
	}
	return texts
}

// examples maps an expression to its rows, joined by |. A row that begins with !
// is an error that contains the rest.
type examples map[string]string

// check runs the examples in both precisions.
func (all examples) check(t *testing.T, columns ...string) {
	t.Helper()
	all.checkIn(t, false, columns...)
	all.checkIn(t, true, columns...)
}

func (all examples) checkIn(t *testing.T, lowPrecision bool, columns ...string) {
	t.Helper()
	tb := newTable(t, lowPrecision, columns...)
	for text, rows := range all {
		c := tb.compiler(lowPrecision)
		e, faults := c.Compile(text)
		if !assert.Empty(t, faults, text) {
			continue
		}
		got, want := tb.oneByOne(e), strings.Split(rows, "|")
		if !c.Sequential {
			assert.Equal(t, got, tb.together(e), "%s as one batch", text)
		}
		for i := range min(len(got), len(want)) {
			part, isError := strings.CutPrefix(want[i], "!")
			if isError && strings.HasPrefix(got[i], "!") && strings.Contains(got[i], part) {
				got[i] = want[i]
			}
		}
		assert.Equal(t, rows, strings.Join(got, "|"), "%s, low precision %v", text, lowPrecision)
	}
}
