package mysql

import (
	"cmp"
	"context"
	"database/sql/driver"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/connectors/database/server"
	"github.com/riffle/riffle/internal/operator"
)

type writer struct {
	dialect.BoundWriter
	conn    *connection
	canUndo bool
	// isKeyUnique is set if an index refuses a second row with the same key.
	isKeyUnique bool
	sequences   server.Sequences
}

// packetOverhead bounds what a packet holds beside its values.
const packetOverhead = 64

func (c *connection) NewWriter(ctx context.Context, load dialect.Load) (dialect.Writer, error) {
	if err := c.checkRollback(ctx, load.Table); err != nil {
		return nil, err
	}
	if err := c.learnZone(ctx); err != nil {
		return nil, err
	}
	w := &writer{conn: c, BoundWriter: dialect.BoundWriter{
		Load: load, Syntax: c, Run: c.run, CountsMatches: true, Packet: c.packet - packetOverhead, PacketCure: packetCure,
	}}
	for i, f := range load.Fields {
		w.Bindings = append(w.Bindings, bindingOf(f, load.Columns[i].Declared, c.zone))
	}
	engine, canUndo, err := c.engineOf(ctx, load.Table)
	if err != nil {
		return nil, err
	}
	w.canUndo = canUndo
	if len(load.Key) > 0 && engine != "" {
		if err := w.useIndexes(ctx, c); err != nil {
			return nil, err
		}
	}
	w.Compose()
	w.sequences, err = c.findSequences(ctx, load)
	c.sequences = append(c.sequences, w.sequences...)
	return w, err
}

func (w *writer) NewBuffer() dialect.Buffer {
	buffer := w.BoundWriter.NewBuffer()
	if len(w.Key) > 0 && w.OnConflict == "" {
		buffer = upsertBuffer{buffer, w}
	}
	return w.sequences.Watch(buffer)
}

// useIndexes has upserts go many to a statement where ON DUPLICATE KEY UPDATE does just
// what an update or an insert would: the key is the one unique index and holds no NULL,
// and no trigger or unfed column can tell that an insert was tried first.
func (w *writer) useIndexes(ctx context.Context, c *connection) error {
	triggers, err := c.texts(ctx,
		"SELECT 1 FROM information_schema.triggers WHERE event_object_schema = ? AND event_object_table = ?",
		c.schemaOf(w.Table), w.Table.Table)
	if err != nil {
		return err
	}
	indexes, err := c.show(ctx, "INDEX", w.Table)
	if err != nil {
		return err
	}
	columns, err := c.show(ctx, "COLUMNS", w.Table)
	if err != nil {
		return err
	}
	key := w.KeyNames()
	beginsWithKey := func(part []string) bool { return part[indexPlace] == "1" && slices.Contains(key, part[indexColumn]) }
	if !slices.ContainsFunc(indexes, beginsWithKey) {
		w.WarnOfNoIndex()
	}
	unique := slices.DeleteFunc(indexes, func(part []string) bool { return part[indexRepeats] != "0" })
	w.isKeyUnique = isUnique(key, unique, columns)
	differs := func(part []string) bool {
		return part[indexName] != unique[0][indexName] || part[indexPrefix] != "" || !slices.Contains(key, part[indexColumn])
	}
	hinders := func(column []string) bool {
		if column[columnNullable] == "YES" {
			return slices.Contains(key, column[columnName])
		}
		return dialect.FindColumn(w.Columns, column[columnName]) < 0
	}
	if triggers != nil || len(unique) != len(key) ||
		slices.ContainsFunc(unique, differs) || slices.ContainsFunc(columns, hinders) {
		return nil
	}
	var set []string
	for _, i := range w.Updated() {
		set = append(set, fmt.Sprintf("%s = VALUES(%[1]s)", c.Quote(w.Columns[i].Name)))
	}
	w.OnConflict = "ON DUPLICATE KEY UPDATE " + cmp.Or(strings.Join(set, ", "), c.Quote(key[0])+" = "+c.Quote(key[0]))
	return nil
}

// isUnique reports whether one of the unique indexes has only columns of the key, which hold no NULL.
func isUnique(key []string, uniqueParts, columns [][]string) bool {
	covered := map[string]bool{}
	for _, part := range uniqueParts {
		isFilled := slices.ContainsFunc(columns, func(column []string) bool {
			return column[columnName] == part[indexColumn] && column[columnNullable] == "NO"
		})
		soFar := part[indexPlace] == "1" || covered[part[indexName]]
		covered[part[indexName]] = soFar && isFilled && slices.Contains(key, part[indexColumn])
	}
	return slices.Contains(slices.Collect(maps.Values(covered)), true)
}

func (w *writer) CanUndo() bool { return w.canUndo }

func (w *writer) Finish(ctx context.Context) error {
	return w.conn.sequences.Advance(ctx, w.conn.advance)
}

// bindingOf sends every value as text. A key is cast, because MySQL would compare a
// number and a text as doubles.
func bindingOf(f operator.TargetColumn, declared string, zone *server.Zone) dialect.Binding {
	t := typeOf(declared)
	name, _ := server.Parts(declared)
	if name == "timestamp" {
		t.Zone = zone
	}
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
		text, err := format(store.Buffer(), v, row)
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
			return fmt.Errorf("a column declared %s would take %s for a place in its list; write the value itself",
				declared, text)
		}
	}
	return nil
}
