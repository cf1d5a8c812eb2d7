package database

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/property"
	"github.com/riffle/riffle/mapping"
)

// compileWith compiles SQL in which $$V and $$Name both hold value.
func compileWith(sql, value string) ([]statement, error) {
	v := column.NewVector(column.Of(column.String), 1)
	v.Strings[0] = value
	parameters := property.Parameters{List: []*property.Parameter{
		{Name: "V", Value: v, Known: true}, {Name: "Name", Use: property.AsIdentifier, Value: v, Known: true},
	}}
	return compile(sqliteSyntax{}, sql, func(text string) ([]property.Piece, bool) {
		return parameters.Split(text, mapping.Position{}, &property.Report{})
	})
}

// skeleton returns the statements without what stands in their quotes.
func skeleton(t *testing.T, statements []statement) (shapes []string) {
	for _, s := range statements {
		tokens, err := sqliteSyntax{}.scan(s.sql)
		require.NoError(t, err)
		var shape strings.Builder
		for _, one := range tokens {
			require.NotEqual(t, commentToken, one.kind)
			if shape.WriteByte('0' + byte(one.kind)); one.kind == codeToken {
				shape.WriteString(one.text)
			}
		}
		require.Equal(t, len(s.args), strings.Count(shape.String(), "?"))
		shapes = append(shapes, shape.String())
	}
	return shapes
}

func FuzzAValueNeverChangesTheShapeOfSQL(f *testing.F) {
	for _, sql := range []string{
		"", ";;", "SELECT $$V, '$$V', \"$$V\", `$$V`, [$$V], $$Name; DELETE FROM t", "-- $$V\nSELECT 1 /* $$V", "'a''$$V'''$$Name`b`", "x'$$V' ax'$$V'",
		"CREATE TEMP TRIGGER t AFTER INSERT ON a BEGIN SELECT '$$V'; END; SELECT $$Name", "'open", "[open", "-/**/-$$V/*/", "a$$$$b $a(')", "$$V$$V",
	} {
		for _, value := range []string{"", "'; --", "\"`]", "*/\n; END;", "\x00", "$$V?"} {
			f.Add(sql, value)
		}
	}
	f.Fuzz(func(t *testing.T, sql, value string) {
		plain, err := compileWith(sql, "00")
		if err != nil {
			return
		}
		want := skeleton(t, plain)
		if got, err := compileWith(sql, value); err == nil {
			require.Equal(t, want, skeleton(t, got))
		}
	})
}

func TestNumbersCompareExactly(t *testing.T) {
	ascending := []string{"-1e3", "-10.5", "-9", "-0.01", "0", "0.009", ".01", "9.00", "10", "10.00000000000000000001", "1e2", "text"}
	for i, smaller := range ascending {
		for _, larger := range ascending[i+1:] {
			assert.Negative(t, compareNumbers(smaller, larger), "%s < %s", smaller, larger)
			assert.Positive(t, compareNumbers(larger, smaller), "%s > %s", larger, smaller)
		}
	}
	assert.Zero(t, compareNumbers("-0.0", "0"))
	assert.Zero(t, compareNumbers("0150.0", "1.5e2"))
}
