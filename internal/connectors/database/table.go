package database

import (
	"fmt"

	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/internal/connectors/database/dialect"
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
	f, err := t.findFamily(conn)
	if err == nil && t.db.commitsTransactions {
		err = f.checkOrderAhead()
	}
	if err != nil {
		return nil, err
	}
	table, err := conn.Table(ctx, t.table)
	if err != nil {
		return nil, err
	}
	missing := table.Columns == nil
	if missing {
		if err := conn.Create(ctx, t.table, t.columns, t.keyNames()); err != nil {
			return nil, fmt.Errorf("cannot create table %s: %w", t.table, err)
		}
		table = dialect.Table{Name: t.table, Columns: t.columns}
	}
	load, err := t.match(table)
	if err != nil {
		return nil, err
	}
	writer, err := conn.NewWriter(ctx, load)
	if err == nil && t.truncate && !missing {
		err = f.truncateTable(table.Name)
	}
	return &loader{target: t, team: team, writer: writer, early: f.earlyReferences(t), stride: longestStride}, err
}

func (t *target) keyNames() (names []string) {
	for _, i := range t.key {
		names = append(names, t.fed[i].Name)
	}
	return names
}

// match finds the target's columns among the table's.
func (t *target) match(table dialect.Table) (dialect.Load, error) {
	load := dialect.Load{Table: table.Name, Fields: t.fed, CommitsMidway: t.db.commitsTransactions, Log: t.env.Log()}
	for _, c := range t.columns {
		if dialect.FindColumn(table.Columns, c.Name) < 0 {
			return load, fmt.Errorf("table %s in %s has no column %q; %s "+
				"(rename the field with select, leave it out with drop, or add the column)",
				t.table, t.dialect, c.Name, suggest.Advice(c.Name, dialect.ColumnNames(table.Columns), "columns"))
		}
	}
	for _, c := range t.fed {
		load.Columns = append(load.Columns, table.Columns[dialect.FindColumn(table.Columns, c.Name)])
	}
	if t.mode == modeUpsert || t.flag >= 0 {
		load.Key = t.key
	}
	return load, nil
}
