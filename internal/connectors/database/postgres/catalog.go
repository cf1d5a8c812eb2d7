package postgres

import (
	"context"
	"database/sql/driver"
	"fmt"
	"strings"

	"github.com/riffle/riffle/internal/connectors/database/dialect"
)

// longestName is where the server cuts a name.
const longestName = 63

func (c *connection) Describe(ctx context.Context, s dialect.Statement) ([]dialect.Column, error) {
	description, err := c.conn.Prepare(ctx, "", s.SQL, nil)
	if err != nil {
		return nil, c.explain(ctx, err)
	}
	if len(description.Fields) == 0 {
		return nil, errNoColumns
	}
	var columns []dialect.Column
	for _, f := range description.Fields {
		columns = append(columns, dialect.Column{Name: f.Name, Declared: declarationOf(f.DataTypeOID, int(f.TypeModifier))})
	}
	return columns, nil
}

func (c *connection) SelectFrom(name dialect.TableName, columns []string) dialect.Statement {
	return dialect.Selection(c, name, columns)
}

// Table takes a name as it is written or, failing that, as SQL would without quotes.
// It describes a query, because that sees through domains.
func (c *connection) Table(ctx context.Context, name dialect.TableName) (dialect.Table, error) {
	spellings := []dialect.TableName{name}
	if !name.Exact {
		schema, table := strings.ToLower(name.Schema), strings.ToLower(name.Table)
		spellings = append(spellings,
			dialect.TableName{Schema: schema, Table: name.Table}, dialect.TableName{Schema: schema, Table: table})
	}
	for _, spelling := range spellings {
		found, err := c.texts(ctx, "SELECT 1 WHERE to_regclass($1) IS NOT NULL", spelling.Quoted(c))
		if err != nil {
			return dialect.Table{}, err
		}
		if found != nil {
			columns, err := c.Describe(ctx, dialect.Statement{SQL: "SELECT * FROM " + spelling.Quoted(c)})
			return dialect.Table{Name: spelling, Columns: columns}, err
		}
	}
	return dialect.Table{Name: name}, nil
}

func (c *connection) TableNames(ctx context.Context, schema string) ([]string, error) {
	return dialect.Firsts(c.texts(ctx, `
		SELECT relname FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
		WHERE relkind IN ('r', 'p', 'v', 'm', 'f')
			AND (nspname = $1 OR $1 = '' AND nspname = ANY (current_schemas(false))) ORDER BY 1`, schema))
}

func (c *connection) Create(ctx context.Context, name dialect.TableName, columns []dialect.Column, key []string) error {
	for _, one := range append(dialect.ColumnNames(columns), name.Table) {
		if len(one) > longestName {
			return fmt.Errorf("PostgreSQL would cut the name %q to %d bytes; shorten it", one, longestName)
		}
	}
	return c.execute(ctx, dialect.Creation(c, name, columns, key))
}

// holds reports whether a condition on pg_class c is true of a table. Further
// arguments begin at $2.
func (c *connection) holds(ctx context.Context, name dialect.TableName, condition string, args ...driver.Value) (bool, error) {
	found, err := c.texts(ctx, "SELECT 1 FROM pg_catalog.pg_class c WHERE c.oid = to_regclass($1) AND "+condition,
		append([]driver.Value{name.Quoted(c)}, args...)...)
	return found != nil, err
}

// Conditions for holds.
const (
	// isPlain is true if no rule or policy stands between a statement and the table.
	isPlain = "relkind IN ('r', 'p') AND NOT relhasrules AND NOT row_security_active(c.oid)"
	// mayCopy leaves out a table that refers to itself. Foreign keys are checked when a statement
	// ends, so a row could refer to a later one or not, as the batches happened to fall.
	mayCopy = isPlain + " AND NOT EXISTS (SELECT FROM pg_catalog.pg_constraint " +
		"WHERE contype = 'f' AND conrelid = c.oid AND confrelid = c.oid)"
	// isIndexedBy is true if an index begins with column $2, or if that cannot be told.
	isIndexedBy = `(relkind <> 'r' OR EXISTS (SELECT FROM pg_catalog.pg_index
		JOIN pg_catalog.pg_attribute ON attrelid = indrelid AND attnum = indkey[0] WHERE indrelid = c.oid AND attname = $2))`
)
