package mysql

import (
	"cmp"
	"context"
	"database/sql/driver"
	"fmt"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/connectors/database/server"
	"github.com/riffle/riffle/internal/operator"
)

type writer struct {
	dialect.BoundWriter
	canUndo bool
}

// packetOverhead bounds what a packet holds beside its values.
const packetOverhead = 64

func (c *connection) NewWriter(ctx context.Context, load dialect.Load) (dialect.Writer, error) {
	w := &writer{BoundWriter: dialect.BoundWriter{
		Load: load, Syntax: c, Run: c.run, CountsMatches: true, Packet: c.packet - packetOverhead, PacketCure: packetCure,
	}}
	for i, f := range load.Fields {
		w.Bindings = append(w.Bindings, bindingOf(f, load.Columns[i].Declared))
	}
	// A view has no engine, and a temporary table is not listed.
	schema := cmp.Or(load.Table.Schema, c.config.DBName)
	facts, err := c.texts(ctx, `
		SELECT t.engine, e.transactions, EXISTS (SELECT 1 FROM information_schema.triggers WHERE event_object_schema = ? AND event_object_table = ?)
		FROM information_schema.tables t LEFT JOIN information_schema.engines e ON e.engine = t.engine WHERE t.table_schema = ? AND t.table_name = ?`,
		schema, load.Table.Table, schema, load.Table.Table)
	if err != nil {
		return nil, err
	}
	var engine string
	var hasTriggers bool
	if facts != nil {
		engine, w.canUndo, hasTriggers = facts[0][0], facts[0][1] == "YES", facts[0][2] == "1"
	}
	if engine != "" && !w.canUndo {
		load.Log.Warn(nil, "%s is a %s table, which cannot roll back: it is written a row at a time, and a run that fails leaves its changes there; "+
			"ALTER TABLE with ENGINE = InnoDB mends both", load.Table, engine)
	}
	if len(load.Key) > 0 && engine != "" {
		err = w.useIndexes(ctx, c, hasTriggers)
	}
	w.Compose()
	return w, err
}

// useIndexes has upserts go many to a statement where ON DUPLICATE KEY UPDATE does just
// what an update or an insert would: the key is the one unique index and holds no NULL,
// and no trigger or unfed column can tell that an insert was tried first.
func (w *writer) useIndexes(ctx context.Context, c *connection, hasTriggers bool) error {
	indexes, err := c.show(ctx, "INDEX", w.Table)
	if err != nil {
		return err
	}
	columns, err := c.show(ctx, "COLUMNS", w.Table)
	if err != nil {
		return err
	}
	key := w.KeyNames()
	if !slices.ContainsFunc(indexes, func(part []string) bool { return part[indexPlace] == "1" && slices.Contains(key, part[indexColumn]) }) {
		w.WarnOfNoIndex()
	}
	unique := slices.DeleteFunc(indexes, func(part []string) bool { return part[indexRepeats] != "0" })
	differs := func(part []string) bool {
		return part[indexName] != unique[0][indexName] || part[indexPrefix] != "" || !slices.Contains(key, part[indexColumn])
	}
	hinders := func(column []string) bool {
		nullable := column[columnNullable] == "YES"
		return slices.Contains(key, column[columnName]) && nullable || dialect.FindColumn(w.Columns, column[columnName]) < 0 && !nullable
	}
	if hasTriggers || len(unique) != len(key) || slices.ContainsFunc(unique, differs) || slices.ContainsFunc(columns, hinders) {
		return nil
	}
	var set []string
	for _, i := range w.Updated() {
		set = append(set, fmt.Sprintf("%s = VALUES(%[1]s)", c.Quote(w.Columns[i].Name)))
	}
	w.OnConflict = "ON DUPLICATE KEY UPDATE " + cmp.Or(strings.Join(set, ", "), c.Quote(key[0])+" = "+c.Quote(key[0]))
	return nil
}

func (w *writer) CanUndo() bool { return w.canUndo }

func (*writer) Finish(context.Context) error { return nil }

// bindingOf sends every value as text. A key is cast, because MySQL would compare a
// number and a text as doubles.
func bindingOf(f operator.TargetColumn, declared string) dialect.Binding {
	t := typeOf(declared)
	name, _ := server.Parts(declared)
	format := server.NewFormatter(f, t)
	b := dialect.Binding{Stored: "?", Matches: "<=> ?"}
	switch {
	case t.Class == server.Exact:
		b.Matches = fmt.Sprintf("<=> CAST(? AS DECIMAL(65,%d))", t.Scale)
	case t.Class == server.Float && t.Size == 32:
		b.Matches = "<=> CAST(? AS FLOAT)"
	case t.Class == server.Bytes:
		b.Matches = "<=> CAST(? AS BINARY)"
	}
	if name == "bit" {
		b.Stored = "CAST(? AS DECIMAL(65,0))"
	}
	b.Encode = func(v *column.Vector, row int, store *dialect.Store) (driver.Value, error) {
		text, err := format(store.Spare(), v, row)
		if err == nil {
			err = checkShorthand(name, declared, column.View(text))
		}
		if err != nil {
			return nil, err
		}
		if t.Class == server.Bytes {
			return store.Blob(store.Keep(text)), nil
		}
		return store.Text(store.Keep(text)), nil
	}
	return b
}

// checkShorthand refuses the numbers that MySQL takes to stand for something else.
func checkShorthand(name, declared, text string) error {
	switch name {
	case "year":
		if len(text) != len("2024") {
			return fmt.Errorf("a column declared %s would guess the century of %s; write all four digits", declared, text)
		}
	case "enum", "set":
		if text != "" && strings.Trim(text, "0123456789+ ") == "" && !strings.Contains(declared, "'"+text+"'") {
			return fmt.Errorf("a column declared %s would take %s for a place in its list; write the value itself", declared, text)
		}
	}
	return nil
}
