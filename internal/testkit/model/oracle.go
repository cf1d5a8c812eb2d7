package model

import (
	"cmp"
	"database/sql"
	"fmt"
	"strings"
	"testing"

	_ "github.com/mattn/go-sqlite3" // the driver
	"github.com/stretchr/testify/require"
)

// An Oracle is SQLite, holding the rows that a job reads. rowid is their order.
type Oracle struct {
	t  *testing.T
	db *sql.DB
}

// OpenOracle opens a SQLite database until the test ends.
func OpenOracle(t *testing.T, path string) Oracle {
	db, err := sql.Open("sqlite3", path)
	require.NoError(t, err)
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return Oracle{t, db}
}

// NewOracle stores integers and doubles as numbers, and every other type as text.
func NewOracle(t *testing.T, tables map[string]Table) Oracle {
	db := OpenOracle(t, ":memory:").db
	numbers := map[string]string{"integer": "INTEGER", "bigint": "INTEGER", "double": "REAL"}
	for name, data := range tables {
		var columns []string
		for _, f := range data.Fields {
			columns = append(columns, f.Name+" "+cmp.Or(numbers[f.Kind], "TEXT"))
		}
		_, err := db.Exec(fmt.Sprintf("CREATE TABLE %s (%s)", name, strings.Join(columns, ", ")))
		require.NoError(t, err)
		insert, err := db.Prepare(fmt.Sprintf("INSERT INTO %s VALUES (?%s)", name, strings.Repeat(", ?", len(columns)-1)))
		require.NoError(t, err)
		for _, r := range data.Rows {
			values := make([]any, len(r))
			for i, value := range r {
				values[i] = sql.NullString{String: value, Valid: value != Null}
			}
			_, err := insert.Exec(values...)
			require.NoError(t, err)
		}
		require.NoError(t, insert.Close())
	}
	return Oracle{t, db}
}

// Query formats a query as fmt.Sprintf does, and returns its rows.
func (o Oracle) Query(query string, args ...any) (rows []Row) {
	o.t.Helper()
	result, err := o.db.Query(fmt.Sprintf(query, args...))
	require.NoError(o.t, err, query)
	names, err := result.Columns()
	require.NoError(o.t, err)
	values := make([]sql.NullString, len(names))
	places := make([]any, len(names))
	for i := range values {
		places[i] = &values[i]
	}
	for result.Next() {
		require.NoError(o.t, result.Scan(places...))
		r := make(Row, len(values))
		for i, value := range values {
			r[i] = value.String
			if !value.Valid {
				r[i] = Null
			}
		}
		rows = append(rows, r)
	}
	require.NoError(o.t, result.Err())
	return rows
}
