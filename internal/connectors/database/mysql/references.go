package mysql

import (
	"context"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/connectors/database/dialect"
)

func (c *connection) CatalogName(ctx context.Context, name dialect.TableName) (dialect.TableName, error) {
	fold, err := c.folding(ctx)
	return fold(dialect.TableName{Schema: c.schemaOf(name), Table: name.Table}), err
}

// folding returns what gives all the spellings of a table's name one form.
func (c *connection) folding(ctx context.Context) (func(dialect.TableName) dialect.TableName, error) {
	ignoresCase, err := c.texts(ctx, "SELECT 1 FROM DUAL WHERE @@lower_case_table_names > 0")
	return func(name dialect.TableName) dialect.TableName {
		if ignoresCase != nil {
			name.Schema, name.Table = strings.ToLower(name.Schema), strings.ToLower(name.Table)
		}
		return name
	}, err
}

// ForeignKeys asks for one schema at a time, which spares the server opening the tables of the others.
func (c *connection) ForeignKeys(ctx context.Context, schemas []string) (keys []dialect.ForeignKey, err error) {
	fold, err := c.folding(ctx)
	for i := 0; err == nil && i < len(schemas); i++ {
		var rows [][]string
		rows, err = c.texts(ctx, `
			SELECT k.ordinal_position, k.table_schema, k.table_name, k.referenced_table_schema, k.referenced_table_name,
				k.column_name, k.referenced_column_name, 0, r.delete_rule, 0, 0, 1
			FROM information_schema.key_column_usage k JOIN information_schema.referential_constraints r
				ON r.constraint_name = k.constraint_name AND r.table_name = k.table_name
			WHERE k.table_schema = ? AND r.constraint_schema = ? AND k.referenced_table_name IS NOT NULL
				AND @@foreign_key_checks
			ORDER BY k.table_name, k.constraint_name, k.ordinal_position`, schemas[i], schemas[i])
		for _, key := range dialect.ForeignKeysOf(rows) {
			key.Child, key.Parent = fold(key.Child), fold(key.Parent)
			keys = append(keys, key)
		}
	}
	return keys, err
}

func (c *connection) ViewsAndRoutines(ctx context.Context) ([]string, error) {
	return dialect.Firsts(c.texts(ctx, `
		SELECT table_name FROM information_schema.views WHERE table_schema NOT IN ('sys', 'mysql')
		UNION ALL SELECT routine_name FROM information_schema.routines WHERE routine_schema NOT IN ('sys', 'mysql')`))
}

// Unlink finds out for itself which columns may be NULL, since that is slow to ask of a whole schema.
//
// InnoDB cannot even delete a row that refers to itself. So a column that is NOT NULL, and that
// no other table can refer to, gets the zero of its type, with the checks off for that statement.
func (c *connection) Unlink(ctx context.Context, key dialect.ForeignKey) error {
	const columnIndexed = 3
	columns, err := c.show(ctx, "COLUMNS", key.Child)
	if err != nil {
		return err
	}
	isUnique := false
	for _, column := range columns {
		if !slices.Contains(key.Columns, column[columnName]) {
			continue
		}
		isUnique = isUnique || column[columnIndexed] == "PRI" || column[columnIndexed] == "UNI"
		if column[columnNullable] == "YES" {
			key.Nullable = append(key.Nullable, column[columnName])
		}
	}
	if key.Nullable != nil || len(key.Columns) > 1 || isUnique {
		return dialect.SetNull(ctx, c, c, key)
	}
	for _, sql := range []string{
		"SET foreign_key_checks = 0",
		"UPDATE IGNORE " + key.Child.Quoted(c) + " SET " + c.Quote(key.Columns[0]) + " = NULL",
		"SET foreign_key_checks = 1",
	} {
		if err := c.execute(ctx, sql); err != nil {
			return err
		}
	}
	return nil
}
