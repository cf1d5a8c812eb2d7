package database

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/connectors/database/mysql"
	"github.com/riffle/riffle/internal/connectors/database/sqlite"
	"github.com/riffle/riffle/internal/sql"
	"github.com/riffle/riffle/mapping"
)

// compileWith compiles SQL in which $$V and $$Name both hold value.
func compileWith(d dialect.Dialect, code, value string) ([]dialect.Statement, error) {
	v := column.NewVector(column.Of(column.String), 1)
	v.Strings[0] = value
	parameters := property.Parameters{List: []*property.Parameter{
		{Name: "V", Value: v, Known: true}, {Name: "Name", Use: property.AsIdentifier, Value: v, Known: true},
	}}
	return compile(d, code, func(text string) ([]property.Piece, bool) {
		return parameters.Split(text, mapping.Position{}, &property.Report{})
	})
}

// skeleton returns the statements without what stands in their quotes.
func skeleton(t *testing.T, d dialect.Dialect, statements []dialect.Statement) (shapes []string) {
	for _, s := range statements {
		var shape strings.Builder
		placeholders := 0
		for _, one := range d.Scan(s.SQL) {
			require.NotEqual(t, sql.Unclosed, one.Kind, "%s: %s", d, s.SQL)
			require.NotEqual(t, sql.Comment, one.Kind)
			shape.WriteByte('0' + byte(one.Kind))
			if !one.IsQuoted() {
				shape.WriteString(one.Text)
			}
			if one.Kind == sql.Placeholder {
				placeholders++
			}
		}
		require.Equal(t, len(s.Args), placeholders)
		shapes = append(shapes, shape.String())
	}
	return shapes
}

func FuzzAValueNeverChangesTheShapeOfSQL(f *testing.F) {
	for _, code := range []string{
		"", ";;", "SELECT $$V, '$$V', \"$$V\", `$$V`, [$$V], $$Name; DELETE FROM t",
		"-- $$V\nSELECT 1 /* $$V", "'a''$$V'''$$Name`b`", "x'$$V' ax'$$V'",
		"CREATE TEMP TRIGGER t AFTER INSERT ON a BEGIN SELECT '$$V'; END; SELECT $$Name",
		"'open", "[open", "-/**/-$$V/*/", "a$$$$b $a(')", "$$V$$V",
		`E'\'$$V' '\$$V' e'a'`, "E'a'\n'$$V'", "DO $$ BEGIN '$$V'; END $$; $a$ ' $a$ '$$V'",
		"/* /* */ '$$V' */ # '\n'$$V' 1--$$V", "/*!5 a */ '$$V' /*+ ' */",
		"5--#c\n3", "5---/**/3", "5--;",
	} {
		for _, value := range []string{"", "'; --", "\"`]", "*/\n; END;", "\x00", "$$V?", `\`, `\'; --`} {
			f.Add(code, value)
		}
	}
	f.Fuzz(func(t *testing.T, code, value string) {
		for _, d := range dialects(t) {
			plain, err := compileWith(d, code, "00")
			if err != nil {
				continue
			}
			want := skeleton(t, d, plain)
			if got, err := compileWith(d, code, value); err == nil {
				require.Equal(t, want, skeleton(t, d, got), d)
			}
		}
	})
}

// dialects returns one of each product. None is opened.
func dialects(t *testing.T) (all []dialect.Dialect) {
	for _, newDialect := range []func(string) (dialect.Dialect, error){sqlite.New, newPostgres, mysql.New} {
		d, err := newDialect("x://me@host/shop?")
		require.NoError(t, err)
		all = append(all, d)
	}
	return all
}
