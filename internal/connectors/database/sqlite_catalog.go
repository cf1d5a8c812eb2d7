package database

import (
	"context"
	"database/sql/driver"
	"fmt"
	"strings"
)

// texts returns all the rows of a small query.
func (c *sqliteConnection) texts(ctx context.Context, sql string, args ...driver.Value) ([][]string, error) {
	r, err := c.query(ctx, statement{sql: sql, args: args})
	if err != nil {
		return nil, err
	}
	defer r.close()
	var all [][]string
	for values := make([]driver.Value, r.width()); ; {
		if more, err := r.next(values); !more {
			return all, err
		}
		row := make([]string, len(values))
		for i, value := range values {
			row[i] = asText(value)
		}
		all = append(all, row)
	}
}

// describe wraps the query, because the driver reads the first row of any that it
// starts. A statement that writes cannot be wrapped, and so is never run.
func (c *sqliteConnection) describe(ctx context.Context, s statement) ([]tableColumn, error) {
	// A fault is best reported in the user's own words.
	err := c.patiently(ctx, func() error {
		prepared, err := c.conn.Prepare(s.sql)
		if err != nil {
			return err
		}
		return prepared.Close()
	})
	if err != nil {
		return nil, err
	}
	r, err := c.start(ctx, statement{sql: "SELECT * FROM (" + s.sql + ") LIMIT 0", args: s.args})
	if resultCode(err) == codeError {
		return nil, fmt.Errorf("the query is not a plain SELECT (%w); move what writes to preSql or postSql", err)
	} else if err != nil {
		return nil, err
	}
	defer r.close()
	var columns []tableColumn
	for i, name := range r.Columns() {
		// In a subquery, the second "id" is named "id:1".
		if colon := strings.LastIndexByte(name, ':'); colon > 0 && !strings.Contains(s.sql, name) && findColumn(columns, name[:colon]) >= 0 {
			name = name[:colon]
		}
		columns = append(columns, tableColumn{name, r.declaredTypes()[i]})
	}
	return columns, nil
}

// selectFrom bars indexes, or the order of the rows would depend on the columns chosen.
func (c *sqliteConnection) selectFrom(name tableName, columns []string) statement {
	return statement{sql: "SELECT " + quoteAll(c, columns, "", ", ") + " FROM " + name.quoted(c) + " NOT INDEXED"}
}

func (c *sqliteConnection) table(ctx context.Context, name tableName) (tableShape, error) {
	var schema driver.Value
	if name.schema != "" {
		schema = name.schema
	}
	// ANY has no affinity in a STRICT table, and hidden 1 marks the arguments of a virtual one.
	found, err := c.texts(ctx, `
		SELECT name, iif(type LIKE 'any' AND EXISTS (SELECT 1 FROM pragma_table_list(?1) WHERE strict), '', type),
			EXISTS (SELECT 1 FROM pragma_foreign_key_list(?1, ?2) AS k WHERE k."table" = ?1 COLLATE NOCASE)
		FROM pragma_table_xinfo(?1, ?2) WHERE hidden <> 1 ORDER BY cid`, name.table, schema)
	if err != nil && strings.Contains(err.Error(), "unknown database") {
		err = fmt.Errorf("%w; if the dot is part of the table's name, put the name in double quotes", err)
	}
	var shape tableShape
	for _, row := range found {
		shape.columns, shape.refersToItself = append(shape.columns, tableColumn{row[0], row[1]}), row[2] == "1"
	}
	return shape, err
}

func (c *sqliteConnection) tableNames(ctx context.Context) ([]string, error) {
	found, err := c.texts(ctx, `SELECT name FROM sqlite_schema WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY name`)
	names := make([]string, len(found))
	for i, row := range found {
		names[i] = row[0]
	}
	return names, err
}

func (c *sqliteConnection) scansTable(ctx context.Context, s statement) (bool, error) {
	plan, err := c.texts(ctx, "EXPLAIN QUERY PLAN "+s.sql, s.args...)
	for _, step := range plan {
		if strings.HasPrefix(step[len(step)-1], "SCAN") {
			return true, nil
		}
	}
	return false, err
}

func (c *sqliteConnection) violations(ctx context.Context) (map[string]int64, error) {
	tables, err := c.texts(ctx, `SELECT name FROM sqlite_schema WHERE type = 'table' AND sql LIKE '%INITIALLY%DEFERRED%'`)
	if err != nil {
		return nil, err
	}
	counts := map[string]int64{}
	for _, table := range tables {
		count := make([]driver.Value, 1)
		r, err := c.query(ctx, statement{sql: "SELECT count(*) FROM pragma_foreign_key_check(?)", args: []driver.Value{table[0]}})
		if err == nil {
			_, err = r.next(count)
			r.close()
		}
		// A foreign key that is itself faulty matters only to a statement that touches it.
		if err != nil && resultCode(err) != codeError {
			return nil, err
		}
		counts[table[0]], _ = count[0].(int64)
	}
	return counts, nil
}
