package database

import (
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/suggest"
)

// A statement inserts up to mostRows rows, and fewer where that would take more
// than mostValues values. More would save nothing.
const (
	mostRows   = 256
	mostValues = 2048
)

// setUp runs preSql, makes the table ready, and returns what loads it.
func (t *target) setUp(team []*member) (*loader, error) {
	ctx := t.env.Context()
	conn, err := t.begin()
	if err != nil {
		return nil, err
	}
	if err := t.preSQL.run(ctx, conn); err != nil {
		return nil, err
	}
	shape, err := conn.table(ctx, t.table)
	if err != nil {
		return nil, err
	}
	if shape.columns == nil {
		if _, err := conn.execute(ctx, t.creation()); err != nil {
			return nil, fmt.Errorf("cannot create table %s: %w", t.table, err)
		}
		shape.columns = t.columns
	}
	l, err := t.newLoader(shape, team)
	if err == nil && t.truncate {
		err = t.empty(conn)
	}
	if err == nil && len(t.key) > 0 && (t.mode == modeUpsert || t.flag >= 0) {
		err = l.indexKey(conn)
	}
	return l, err
}

func (t *target) creation() statement {
	d := t.db.dialect
	var key, parts []string
	for _, i := range t.key {
		key = append(key, t.fed[i].Name)
	}
	for _, c := range t.columns {
		part := d.quote(c.name) + " " + c.declared
		if slices.Contains(key, c.name) {
			part += " NOT NULL"
		}
		parts = append(parts, part)
	}
	if key != nil {
		parts = append(parts, "PRIMARY KEY ("+quoteAll(d, key, "", ", ")+")")
	}
	return statement{sql: "CREATE TABLE " + t.table.quoted(d) + " (" + strings.Join(parts, ", ") + ")"}
}

func (t *target) empty(conn connection) error {
	_, err := conn.execute(t.env.Context(), statement{sql: "DELETE FROM " + t.table.quoted(t.db.dialect)})
	if isRefusal(err) {
		return fmt.Errorf("cannot truncate table %s: %w; delete in preSql the rows that refer to it, or use mode upsert", t.table, err)
	} else if err != nil {
		return fmt.Errorf("cannot truncate table %s: %w", t.table, err)
	}
	return nil
}

// newLoader matches the target's columns to the table's, and writes the statements.
func (t *target) newLoader(shape tableShape, team []*member) (*loader, error) {
	d := t.db.dialect
	for _, c := range t.columns {
		if findColumn(shape.columns, c.name) < 0 {
			return nil, fmt.Errorf("table %s in %s has no column %q; %s (rename the field with select, leave it out with drop, or add the column in preSql)",
				t.table, d, c.name, suggest.Advice(c.name, columnNames(shape.columns), "columns"))
		}
	}
	l := &loader{target: t, team: team}
	var names []string
	for i, c := range t.fed {
		found := shape.columns[findColumn(shape.columns, c.Name)]
		names, l.encoders = append(names, found.name), append(l.encoders, d.encoder(c, found.declared))
		if !slices.Contains(t.key, i) {
			l.updateOrder = append(l.updateOrder, i)
		}
	}
	table, row := t.table.quoted(d), "("+strings.Repeat("?,", len(names)-1)+"?)"
	// Foreign keys are checked when a statement ends. With several rows in one, a row
	// could refer to a later one or not, as the batches happened to fall.
	for rows := 1; rows == 1 || !shape.refersToItself && rows <= mostRows && rows*len(names) <= mostValues; rows *= 2 {
		l.inserts = append(l.inserts, "INSERT INTO "+table+" ("+quoteAll(d, names, "", ", ")+") VALUES "+strings.Repeat(row+",", rows-1)+row)
	}
	l.keyNames = column.Pick(names, t.key)
	where := " WHERE " + quoteAll(d, l.keyNames, " IS NOT DISTINCT FROM ?", " AND ")
	l.find, l.remove = "SELECT 1 FROM "+table+where+" LIMIT 1", "DELETE FROM "+table+where
	if l.updateOrder != nil {
		l.update = "UPDATE " + table + " SET " + quoteAll(d, column.Pick(names, l.updateOrder), " = ?", ", ") + where
	}
	l.updateOrder = append(l.updateOrder, t.key...)
	return l, nil
}

// indexKey sees to it that finding a row does not read the whole table. The index
// that it may add is gone before the commit; where commits come sooner, it only warns.
func (l *loader) indexKey(conn connection) error {
	ctx, d := l.env.Context(), l.db.dialect
	scans, err := conn.scansTable(ctx, statement{sql: l.find, args: make([]driver.Value, len(l.key))})
	if !scans {
		return err
	}
	if !l.db.commitsTransactions {
		index := tableName{l.table.schema, "riffle key while loading"}.quoted(d)
		_, err := conn.execute(ctx, statement{sql: "CREATE INDEX " + index + " ON " + d.quote(l.table.table) + " (" + quoteAll(d, l.keyNames, "", ", ") + ")"})
		if err == nil {
			l.cleanUp = script{"the removal of the key's index", []statement{{sql: "DROP INDEX " + index}}}
			return nil
		}
		// A view can have no index, and is loaded all the same.
		if ctx.Err() != nil || !conn.inTransaction() {
			return err
		}
	}
	l.env.Log().Warn(nil, "%s has no index on %s, so each row may search all of it; create one if the load is slow", l.table, strings.Join(l.keyNames, ", "))
	return nil
}
