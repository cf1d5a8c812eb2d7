package sqlite

import (
	"context"
	"fmt"
	"strings"

	"github.com/riffle/riffle/internal/connectors/database/dialect"
)

// A writer looks for each key before it changes a row, because SQLite's count of
// changed rows is 0 for a view, and where a trigger skips the change.
type writer struct {
	dialect.BoundWriter
	conn *connection
	// index is the one that was added for the load, as SQL.
	index string
}

func (c *connection) NewWriter(ctx context.Context, load dialect.Load) (dialect.Writer, error) {
	// Foreign keys are checked when a statement ends. With several rows in one, a row
	// could refer to a later one or not, as the batches happened to fall.
	refersToItself, err := c.texts(ctx, `SELECT 1 FROM pragma_foreign_key_list(?1, ?2) WHERE "table" = ?1 COLLATE NOCASE`,
		load.Table.Table, schemaOf(load.Table))
	if err != nil {
		return nil, err
	}
	w := &writer{conn: c, BoundWriter: dialect.BoundWriter{
		Load: load, Syntax: c, Run: c.run, InsertsSingly: refersToItself != nil,
	}}
	for i, f := range load.Fields {
		encode := c.encoder(f, load.Columns[i].Declared)
		w.Bindings = append(w.Bindings, dialect.Binding{Encode: encode, Stored: "?", Matches: "IS ?"})
	}
	if err := w.allowForSpellings(ctx); err != nil {
		return nil, err
	}
	w.Compose()
	if len(load.Key) > 0 {
		err = w.indexKey(ctx)
	}
	return w, err
}

// indexKey keeps the search for a row from reading the whole table. The index
// that it may add is gone before the commit; where commits come sooner, it only warns.
func (w *writer) indexKey(ctx context.Context) error {
	c := w.conn
	if scans, err := c.scansTable(ctx, w.Search()); !scans {
		return err
	}
	if !w.CommitsMidway {
		index := dialect.TableName{Schema: w.Table.Schema, Table: "riffle key while loading"}.Quoted(c)
		err := c.execute(ctx, "CREATE INDEX "+index+" ON "+c.Quote(w.Table.Table)+" ("+dialect.QuoteAll(c, w.KeyNames())+")")
		if err == nil {
			w.index = index
			return nil
		}
		// A view can have no index, and is loaded all the same.
		if ctx.Err() != nil || !c.InTransaction() {
			return err
		}
	}
	w.WarnOfNoIndex()
	return nil
}

func (c *connection) scansTable(ctx context.Context, s dialect.Statement) (bool, error) {
	plan, err := c.texts(ctx, "EXPLAIN QUERY PLAN "+s.SQL, s.Args...)
	for _, step := range plan {
		if strings.HasPrefix(step[len(step)-1], "SCAN") {
			return true, nil
		}
	}
	return false, err
}

func (*writer) CanUndo() bool { return true }

func (w *writer) Finish(ctx context.Context) error {
	if w.index == "" {
		return nil
	}
	if err := w.conn.execute(ctx, "DROP INDEX "+w.index); err != nil {
		return fmt.Errorf("cannot remove the index that was added for the load: %w", err)
	}
	return nil
}

func (c *connection) Create(ctx context.Context, name dialect.TableName, columns []dialect.Column, key []string) error {
	return c.execute(ctx, dialect.Creation(c, name, columns, key))
}

func (c *connection) Empty(ctx context.Context, name dialect.TableName) error {
	return c.execute(ctx, "DELETE FROM "+name.Quoted(c))
}
