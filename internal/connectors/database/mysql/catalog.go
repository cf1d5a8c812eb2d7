package mysql

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"

	gomysql "github.com/go-sql-driver/mysql"

	"github.com/riffle/riffle/internal/connectors/database/dialect"
)

// Describe wraps the query, because the driver tells columns only of one that runs.
func (c *connection) Describe(ctx context.Context, s dialect.Statement) ([]dialect.Column, error) {
	// A fault is best reported in the user's own words.
	prepared, err := c.prepare(ctx, s)
	if err != nil {
		return nil, err
	}
	_ = prepared.Close() // A broken connection shows at its next use.
	r, err := c.start(ctx, dialect.Statement{SQL: "SELECT * FROM (" + s.SQL + ") AS q LIMIT 0", Args: s.Args})
	if numberOf(err) == duplicateName {
		return nil, fmt.Errorf("%w; rename one with AS", err)
	} else if err != nil {
		return nil, err
	}
	defer r.Close()
	var columns []dialect.Column
	for i, name := range r.Columns() {
		declared, unsigned := strings.CutPrefix(strings.ToLower(r.types[i]), "unsigned ")
		if declared == "decimal" {
			precision, scale, _ := r.Rows.(driver.RowsColumnTypePrecisionScale).ColumnTypePrecisionScale(i)
			declared = fmt.Sprintf("decimal(%d,%d)", precision, scale)
		}
		if unsigned {
			declared += " unsigned"
		}
		columns = append(columns, dialect.Column{Name: name, Declared: declared})
	}
	_, err = r.Next(make([]driver.Value, len(columns)))
	return columns, err
}

func (c *connection) SelectFrom(name dialect.TableName, columns []string) dialect.Statement {
	return dialect.Selection(c, name, columns)
}

// The places of what SHOW COLUMNS and SHOW INDEX give. Unlike information_schema,
// they know temporary tables.
const (
	columnName, columnDeclared, columnNullable, columnDefault     = 0, 1, 2, 4
	indexRepeats, indexName, indexPlace, indexColumn, indexPrefix = 1, 2, 3, 4, 7
)

func (c *connection) show(ctx context.Context, what string, name dialect.TableName) ([][]string, error) {
	return c.texts(ctx, "SHOW "+what+" FROM "+name.Quoted(c))
}

// texts asks the catalog, some of whose texts MySQL calls binary.
func (c *connection) texts(ctx context.Context, sql string, args ...driver.Value) ([][]string, error) {
	return dialect.Texts(ctx, func(ctx context.Context, s dialect.Statement) (dialect.Rows, error) {
		r, err := c.start(ctx, s)
		if err != nil {
			return nil, err
		}
		clear(r.types)
		return r, nil
	}, sql, args...)
}

func (c *connection) Table(ctx context.Context, name dialect.TableName) (dialect.Table, error) {
	if c.isMissing(ctx, name) {
		return dialect.Table{Name: name}, nil
	}
	found, err := c.show(ctx, "COLUMNS", name)
	if numberOf(err) == noSuchTable {
		err = nil
	}
	table := dialect.Table{Name: name}
	for _, row := range found {
		table.Columns = append(table.Columns, dialect.Column{Name: row[columnName], Declared: row[columnDeclared]})
	}
	return table, err
}

// isMissing only prepares a query. In MySQL, SHOW COLUMNS locks even a missing table's name
// until the transaction ends, and Create would wait for that.
func (c *connection) isMissing(ctx context.Context, name dialect.TableName) bool {
	prepared, err := c.conn.(driver.ConnPrepareContext).PrepareContext(ctx, "SELECT 1 FROM "+name.Quoted(c))
	if err == nil {
		_ = prepared.Close() // A broken connection shows at its next use.
	}
	refusal, answered := errors.AsType[*gomysql.MySQLError](err)
	return answered && refusal.Number == noSuchTable
}

func (c *connection) TableNames(ctx context.Context, schema string) ([]string, error) {
	return dialect.Firsts(c.texts(ctx, "SELECT table_name FROM information_schema.tables WHERE table_schema = ? ORDER BY 1",
		cmp.Or(schema, c.config.DBName)))
}

// Empty deletes, because TRUNCATE would commit.
func (c *connection) Empty(ctx context.Context, name dialect.TableName) error {
	if err := c.checkRollback(ctx, name); err != nil {
		return err
	}
	if err := c.lock(ctx, name); err != nil {
		return err
	}
	return c.execute(ctx, "DELETE FROM "+name.Quoted(c))
}
