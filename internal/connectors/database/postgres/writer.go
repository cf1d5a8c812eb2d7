package postgres

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/connectors/database/server"
)

const (
	// fewestCopied is the shortest run of inserts that is worth a COPY of its own.
	fewestCopied = 16
	// mostQueued is the most rows whose statements are sent before any answer is read.
	mostQueued = 512
)

// A writer sends runs of inserts by COPY. Other rows get prepared statements, none
// of which depends on the answer to another, so that many travel together.
type writer struct {
	dialect.Load
	conn    *connection
	formats []format
	// binaryFormats holds those that there are, so it is complete or of no use.
	binaryFormats []server.Formatter
	// copying is empty if COPY would not do what INSERT does.
	copying string
	updated []int
	steps   [len(stepsOf)][]step
	// locking is run before upserts that no unique index guards.
	locking   []string
	sequences server.Sequences
	// prepared holds the statements that have been needed so far.
	prepared map[shape]*prepared
}

// A step is a kind of statement for one row.
type step uint8

const (
	inserting step = iota
	insertingIfMissing
	updating
	deleting
	finding
	// upserting is for a key that is unique.
	upserting
)

var stepsOf = [...][]step{
	dialect.Insert: {inserting}, dialect.Upsert: {updating, insertingIfMissing},
	dialect.Update: {updating}, dialect.Delete: {deleting},
}

// A shape decides the SQL for a row. A key's NULLs are written into it, because
// IS NOT DISTINCT FROM can use no index.
type shape struct {
	step step
	// nulls has a byte for each column of the key, which is 1 for a NULL.
	nulls string
}

type prepared struct {
	name string
	// columns gives the value of each placeholder.
	columns []int
}

func (c *connection) NewWriter(ctx context.Context, load dialect.Load) (dialect.Writer, error) {
	if err := c.learnZone(ctx, func() ([]dialect.Column, error) { return load.Columns, nil }); err != nil {
		return nil, err
	}
	w := &writer{Load: load, conn: c, updated: load.Updated(), prepared: map[shape]*prepared{}}
	for i, f := range load.Fields {
		declared := load.Columns[i].Declared
		t := typeOf(declared)
		if t.Zoned {
			t.Zone = c.zone
		}
		w.formats = append(w.formats, newFormat(f, t))
		if format := newBinaryFormat(f.Type, declared, w.formats[i].append); format != nil {
			w.binaryFormats = append(w.binaryFormats, format)
		}
	}
	copies, err := c.holds(ctx, load.Table, mayCopy)
	if copies {
		w.copying = "COPY " + w.tableAndColumns() + " FROM STDIN"
	}
	if err == nil {
		err = w.chooseSteps(ctx)
	}
	indexed := len(load.Key) == 0
	for _, name := range load.KeyNames() {
		if err == nil && !indexed {
			indexed, err = c.holds(ctx, load.Table, isIndexedBy, name)
		}
	}
	if err == nil && !indexed {
		load.WarnOfNoIndex()
	}
	if err == nil && len(load.Key) > 0 {
		err = w.guardUpserts(ctx)
	}
	if err == nil {
		w.sequences, err = c.findSequences(ctx, load)
		c.sequences = append(c.sequences, w.sequences...)
	}
	return w, err
}

// countsMatches is true if an UPDATE counts every row that it matches. A trigger or a rule
// may skip one, as suppress_redundant_updates_trigger does.
const countsMatches = `relkind = 'r' AND NOT relhasrules AND NOT relhassubclass
	AND NOT EXISTS (SELECT FROM pg_catalog.pg_trigger WHERE tgrelid = c.oid AND NOT tgisinternal)`

// chooseSteps makes the first step of an update one that tells whether it matches.
func (w *writer) chooseSteps(ctx context.Context) error {
	w.steps = stepsOf
	if len(w.Key) == 0 {
		return nil
	}
	counts, err := w.conn.holds(ctx, w.Table, countsMatches)
	if !counts {
		w.steps[dialect.Update] = []step{finding, updating}
	}
	return err
}

func (w *writer) tableAndColumns() string {
	return w.Table.Quoted(w.conn) + " (" + dialect.QuoteAll(w.conn, dialect.ColumnNames(w.Columns)) + ")"
}

func (*writer) CanUndo() bool { return true }

func (w *writer) Finish(ctx context.Context) error {
	return w.conn.sequences.Advance(ctx, w.conn.advance)
}

func (w *writer) NewBuffer() dialect.Buffer {
	if w.copying != "" && len(w.Key) == 0 && len(w.binaryFormats) == len(w.Fields) {
		return w.sequences.Watch(&tuples{writer: w})
	}
	return w.sequences.Watch(&lines{writer: w})
}

// compose returns the SQL for a shape, and the column for each of its placeholders.
func (w *writer) compose(s shape) (sql string, columns []int) {
	placeholder := func(i int) string {
		columns = append(columns, i)
		return fmt.Sprintf("$%d", len(columns))
	}
	table := w.Table.Quoted(w.conn)
	var parts, where []string
	for k := range len(s.nulls) {
		name := w.conn.Quote(w.Columns[w.Key[k]].Name)
		if s.nulls[k] == 1 {
			where = append(where, name+" IS NULL")
		} else {
			where = append(where, name+" = "+placeholder(w.Key[k]))
		}
	}
	byKey := " WHERE " + strings.Join(where, " AND ")
	assignments := func() string {
		var set []string
		for _, i := range w.updated {
			set = append(set, w.conn.Quote(w.Columns[i].Name)+" = "+placeholder(i))
		}
		return " SET " + strings.Join(set, ", ")
	}
	switch {
	case s.step == deleting:
		return "DELETE FROM " + table + byKey, columns
	case s.step == finding, s.step == updating && len(w.updated) == 0:
		return "SELECT FROM " + table + byKey + " LIMIT 1", columns
	case s.step == updating:
		sql = "UPDATE " + table + assignments() + byKey
		return sql, columns
	}
	for i := range w.Columns {
		parts = append(parts, placeholder(i))
	}
	// COPY takes the values given for an identity column too.
	sql = "INSERT INTO " + w.tableAndColumns() + " OVERRIDING SYSTEM VALUE SELECT " + strings.Join(parts, ", ")
	if s.step == inserting {
		return sql, columns
	}
	sql += " WHERE NOT EXISTS (SELECT FROM " + table + byKey + ")"
	if s.step == insertingIfMissing {
		return sql, columns
	}
	// ON CONFLICT is only for a row that another load has yet to commit. By itself, it would try
	// an insert for every row, which triggers, defaults and NOT NULL can tell.
	sql += " ON CONFLICT (" + dialect.QuoteAll(w.conn, w.KeyNames()) + ") DO "
	if len(w.updated) == 0 {
		return sql + "NOTHING", columns
	}
	set := assignments()
	return "WITH riffle_update AS (UPDATE " + table + set + byKey + ") " + sql + "UPDATE" + set, columns
}

func (w *writer) prepare(ctx context.Context, s step, nulls []byte) (*prepared, error) {
	if s == inserting {
		nulls = nil
	}
	if p := w.prepared[shape{s, column.View(nulls)}]; p != nil {
		return p, nil
	}
	w.conn.prepared++
	wanted := shape{s, string(nulls)}
	p := &prepared{name: fmt.Sprint("riffle", w.conn.id, w.conn.prepared)}
	var sql string
	sql, p.columns = w.compose(wanted)
	if _, err := w.conn.conn.Prepare(ctx, p.name, sql, nil); err != nil {
		return nil, w.conn.explain(ctx, err)
	}
	w.prepared[wanted] = p
	return p, nil
}

func (l *lines) Apply(ctx context.Context, start int, actions []dialect.Action) (missed dialect.Misses, err error) {
	for rows := 0; err == nil && len(actions) > 0; start, actions = start+rows, actions[rows:] {
		rows = dialect.LeadingRun(actions)
		if l.copying != "" && actions[0] == dialect.Insert && (rows >= fewestCopied || rows == len(actions)) {
			_, err = l.conn.conn.CopyFrom(ctx, bytes.NewReader(l.text[l.starts[start]:l.starts[start+rows]]), l.copying)
			err = l.conn.explain(ctx, err)
		} else {
			rows = min(len(actions), mostQueued)
			err = l.send(ctx, start, actions[:rows], &missed)
		}
	}
	return missed, err
}

// send runs the statements for some rows in one exchange.
func (l *lines) send(ctx context.Context, start int, actions []dialect.Action, missed *dialect.Misses) error {
	var batch pgconn.Batch
	// rowOf has, for each statement, the place in actions of the row whose match it reports, or -1.
	var rowOf []int
	if len(actions) > fewestCopied {
		// A plan made while the table was small would go on reading all of it.
		batch.ExecParams("DISCARD PLANS", nil, nil, nil, nil)
		rowOf = append(rowOf, -1)
	}
	if slices.Contains(actions, dialect.Upsert) {
		// A commit, or a rollback to a savepoint, may have released the locks.
		for _, sql := range l.locking {
			batch.ExecParams(sql, nil, nil, nil, nil)
			rowOf = append(rowOf, -1)
		}
	}
	var values, args [][]byte
	nulls := make([]byte, len(l.Key))
	for i, action := range actions {
		values = l.values(values[:0], start+i)
		for k, place := range l.Key {
			nulls[k] = 0
			if values[place] == nil {
				nulls[k] = 1
			}
		}
		row := i
		for _, s := range l.steps[action] {
			p, err := l.prepare(ctx, s, nulls)
			if err != nil {
				return err
			}
			args = column.PickInto(args, values, p.columns)
			batch.ExecPrepared(p.name, args, nil, nil)
			rowOf = append(rowOf, row)
			row = -1
		}
	}
	results := l.conn.conn.ExecBatch(ctx, &batch)
	for i := 0; results.NextResult(); i++ {
		if tag, err := results.ResultReader().Close(); err == nil && rowOf[i] >= 0 && tag.RowsAffected() == 0 {
			missed.Add(start+rowOf[i], actions[rowOf[i]])
		}
	}
	return l.conn.explain(ctx, results.Close())
}
