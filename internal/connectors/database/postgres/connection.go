package postgres

import (
	"bytes"
	"cmp"
	"context"
	"database/sql/driver"
	"encoding/hex"
	"errors"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/connectors/database/server"
)

type connection struct {
	*postgres
	conn     *pgconn.PgConn
	readOnly bool
	// abandoned is set if the server may still be at work on a statement.
	abandoned bool
	// began is set from Begin to Commit.
	began                            bool
	isSerializable, holdsSessionLock bool
	// snapshot names the one that is shared with other sources.
	snapshot string
	// prepared counts the statements that have names. id keeps those from any that a pool's session still has.
	prepared int
	id       string

	zone     *server.Zone
	zoneName string
	// sequences are those of all the writers.
	sequences server.Sequences
}

// start sends a statement, whose arguments are strings or nil.
func (c *connection) start(ctx context.Context, s dialect.Statement) *pgconn.ResultReader {
	values := make([][]byte, len(s.Args))
	for i, value := range s.Args {
		if value != nil {
			values[i] = []byte(dialect.AsText(value))
		}
	}
	return c.conn.ExecParams(ctx, s.SQL, values, nil, nil, nil)
}

func (c *connection) Execute(ctx context.Context, s dialect.Statement) error {
	_, err := c.start(ctx, s).Close()
	return c.explain(ctx, err)
}

func (c *connection) execute(ctx context.Context, sql string) error {
	return c.Execute(ctx, dialect.Statement{SQL: sql})
}

func (c *connection) Query(ctx context.Context, s dialect.Statement) (dialect.Rows, error) {
	if err := c.learnZone(ctx, func() ([]dialect.Column, error) { return c.Describe(ctx, s) }); err != nil {
		return nil, err
	}
	r, err := c.query(ctx, s)
	if err != nil {
		return nil, err
	}
	r.checksSnapshot = c.snapshot != ""
	return r, nil
}

// texts returns all the rows of a small query of Riffle's own.
func (c *connection) texts(ctx context.Context, sql string, args ...driver.Value) ([][]string, error) {
	return dialect.Texts(ctx, func(ctx context.Context, s dialect.Statement) (dialect.Rows, error) {
		return c.query(ctx, s)
	}, sql, args...)
}

func (c *connection) query(ctx context.Context, s dialect.Statement) (*rows, error) {
	r := &rows{ctx: ctx, conn: c, result: c.start(ctx, s), keepsPadding: s.KeepsPadding}
	for _, f := range r.result.FieldDescriptions() {
		r.names = append(r.names, f.Name)
		r.types = append(r.types, f.DataTypeOID)
	}
	if r.names == nil {
		_, err := r.result.Close()
		return nil, cmp.Or(c.explain(ctx, err), errNoColumns)
	}
	return r, nil
}

var errNoColumns = errors.New("the query gives no columns; write one SELECT, and move what writes to preSql or postSql")

// rows takes each row off the socket when it is asked for, and the server waits meanwhile.
type rows struct {
	ctx    context.Context
	conn   *connection
	result *pgconn.ResultReader
	names  []string
	types  []uint32
	ended  bool

	keepsPadding, checksSnapshot bool
}

func (r *rows) Columns() []string { return r.names }

func (r *rows) Next(row []driver.Value) (bool, error) {
	r.ended = !r.result.NextRow()
	if r.ended {
		_, err := r.result.Close()
		if err == nil && r.checksSnapshot {
			return false, r.conn.checkSnapshot(r.ctx)
		}
		return false, r.conn.explain(r.ctx, err)
	}
	for i, text := range r.result.Values() {
		row[i] = r.valueOf(text, r.types[i])
	}
	return true, nil
}

// valueOf relies on the fixed settings. What does not parse stays a text.
func (r *rows) valueOf(text []byte, oid uint32) driver.Value {
	if text == nil {
		return nil
	}
	view := column.View(text)
	switch oid {
	case pgtype.BoolOID:
		return view == "t"
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID:
		if n, err := strconv.ParseInt(view, 10, 64); err == nil {
			return n
		}
	case pgtype.ByteaOID:
		if decoded, err := hex.DecodeString(strings.TrimPrefix(view, `\x`)); err == nil {
			return decoded
		}
	case pgtype.TimestamptzOID:
		// What stands before the offset is the time in the session's zone.
		if sign := strings.LastIndexAny(view, "+-"); sign > len("2006-01-02") && !strings.HasSuffix(view, "BC") {
			local := string(text[:sign])
			if err := r.conn.zone.CheckRead(local); err != nil {
				return dialect.Ambiguous{Text: string(text), HasOffset: true, Err: err}
			}
			return local
		}
	case pgtype.BPCharOID:
		// The server ignores these blanks when it compares, and drops them when it converts.
		if !r.keepsPadding {
			return string(bytes.TrimRight(text, " "))
		}
	}
	return string(text)
}

// Close reads to the end only where a transaction has to go on.
func (r *rows) Close() {
	switch {
	case r.ended:
	case r.conn.readOnly:
		r.conn.abandoned = true
	default:
		_, err := r.result.Close()
		_ = r.conn.explain(r.ctx, err) // The reader has a failure of its own to report.
	}
}
