package sqlite

import (
	"context"
	"database/sql/driver"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/riffle/riffle/internal/connectors/database/dialect"
)

func (c *connection) texts(ctx context.Context, sql string, args ...driver.Value) ([][]string, error) {
	return dialect.Texts(ctx, c.query, sql, args...)
}

// check finds the faults of a statement without running it.
func (c *connection) check(ctx context.Context, sql string) error {
	return c.retryIfLocked(ctx, func() error {
		prepared, err := c.conn.Prepare(sql)
		if err != nil {
			return err
		}
		return prepared.Close()
	})
}

// Describe wraps the query, because the driver reads the first row of any that it
// starts. A statement that writes cannot be wrapped, and so is never run.
func (c *connection) Describe(ctx context.Context, s dialect.Statement) ([]dialect.Column, error) {
	// A fault is best reported in the user's own words.
	if err := c.check(ctx, s.SQL); err != nil {
		return nil, err
	}
	r, err := c.start(ctx, dialect.Statement{SQL: "SELECT * FROM (" + s.SQL + ") LIMIT 0", Args: s.Args})
	if resultCode(err) == codeError {
		return nil, fmt.Errorf("the query is not a plain SELECT (%w); move what writes to preSql or postSql", err)
	} else if err != nil {
		return nil, err
	}
	defer r.Close()
	var columns []dialect.Column
	for i, name := range r.Columns() {
		// In a subquery, the second "id" is named "id:1".
		colon := strings.LastIndexByte(name, ':')
		if colon > 0 && !strings.Contains(s.SQL, name) && dialect.FindColumn(columns, name[:colon]) >= 0 {
			name = name[:colon]
		}
		columns = append(columns, dialect.Column{Name: name, Declared: r.declaredTypes()[i]})
	}
	return columns, nil
}

// SelectFrom bars indexes, or the order of the rows would depend on the columns chosen.
func (c *connection) SelectFrom(name dialect.TableName, columns []string) dialect.Statement {
	s := dialect.Selection(c, name, columns)
	s.SQL += " NOT INDEXED"
	return s
}

func schemaOf(name dialect.TableName) driver.Value {
	if name.Schema == "" {
		return nil
	}
	return name.Schema
}

func (c *connection) Table(ctx context.Context, name dialect.TableName) (dialect.Table, error) {
	// ANY has no affinity in a STRICT table, and hidden 1 marks the arguments of a virtual one.
	found, err := c.texts(ctx, `
		SELECT name, iif(type LIKE 'any' AND EXISTS (SELECT 1 FROM pragma_table_list(?1) WHERE strict), '', type)
		FROM pragma_table_xinfo(?1, ?2) WHERE hidden <> 1 ORDER BY cid`, name.Table, schemaOf(name))
	if err != nil && strings.Contains(err.Error(), "unknown database") {
		err = fmt.Errorf("%w; if the dot is part of the table's name, put the name in double quotes", err)
	}
	table := dialect.Table{Name: name}
	for _, row := range found {
		table.Columns = append(table.Columns, dialect.Column{Name: row[0], Declared: row[1]})
	}
	return table, err
}

func (c *connection) TableNames(ctx context.Context, _ string) ([]string, error) {
	return dialect.Firsts(c.texts(ctx,
		`SELECT name FROM sqlite_schema WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY name`))
}

func (c *connection) CheckDeferred(ctx context.Context) error {
	violations, err := c.violations(ctx)
	for _, table := range slices.Sorted(maps.Keys(violations)) {
		if added := violations[table] - c.oldViolations[table]; added > 0 {
			return fmt.Errorf("%s: a deferred FOREIGN KEY of %s fails for %d rows; "+
				"load the rows that they refer to in the same run, or filter them out", c.name, table, added)
		}
	}
	return err
}

// violations counts, for each table, the rows that break a deferred constraint.
func (c *connection) violations(ctx context.Context) (map[string]int64, error) {
	tables, err := c.texts(ctx, `SELECT name FROM sqlite_schema WHERE type = 'table' AND sql LIKE '%INITIALLY%DEFERRED%'`)
	if err != nil {
		return nil, err
	}
	counts := map[string]int64{}
	for _, table := range tables {
		count, err := c.texts(ctx, "SELECT count(*) FROM pragma_foreign_key_check(?)", table[0])
		// A foreign key that is itself faulty matters only to a statement that touches it.
		if err == nil {
			counts[table[0]], _ = strconv.ParseInt(count[0][0], 10, 64)
		} else if resultCode(err) != codeError {
			return nil, err
		}
	}
	return counts, nil
}
