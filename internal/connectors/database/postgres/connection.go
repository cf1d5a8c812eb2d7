package postgres

import (
	"cmp"
	"context"
	"database/sql/driver"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/connectors/database/server"
	"github.com/riffle/riffle/internal/operator"
)

type connection struct {
	*postgres
	conn     *pgconn.PgConn
	readOnly bool
	// abandoned is set if the server may still be at work on a statement.
	abandoned bool
	// prepared counts the statements that have names.
	prepared int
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
	r := &rows{ctx: ctx, conn: c, result: c.start(ctx, s)}
	for _, f := range r.result.FieldDescriptions() {
		r.names, r.types = append(r.names, f.Name), append(r.types, f.DataTypeOID)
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
}

func (r *rows) Columns() []string { return r.names }

func (r *rows) Next(row []driver.Value) (bool, error) {
	if r.ended = !r.result.NextRow(); r.ended {
		_, err := r.result.Close()
		return false, r.conn.explain(r.ctx, err)
	}
	for i, text := range r.result.Values() {
		row[i] = valueOf(text, r.types[i])
	}
	return true, nil
}

// valueOf relies on the fixed settings. What does not parse stays a text.
func valueOf(text []byte, oid uint32) driver.Value {
	if text == nil {
		return nil
	}
	switch view := column.View(text); oid {
	case pgtype.BoolOID:
		return view == "t"
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID:
		if n, err := strconv.ParseInt(view, 10, 64); err == nil {
			return n
		}
	case pgtype.ByteaOID:
		if bytes, err := hex.DecodeString(strings.TrimPrefix(view, `\x`)); err == nil {
			return bytes
		}
	case pgtype.TimestamptzOID:
		// What stands before the offset is the time in the session's zone.
		if sign := strings.LastIndexAny(view, "+-"); sign > len("2006-01-02") && !strings.HasSuffix(view, "BC") {
			return string(text[:sign])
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

func (c *connection) Begin(ctx context.Context, _ bool) error { return c.execute(ctx, "BEGIN") }

func (c *connection) InTransaction() bool { return !c.conn.IsClosed() && c.conn.TxStatus() == 'T' }

func (c *connection) CheckDeferred(ctx context.Context) error {
	err := c.execute(ctx, "SET CONSTRAINTS ALL IMMEDIATE")
	if dialect.IsRefusal(err) {
		return fmt.Errorf("%s: a deferred constraint fails: %w; load the rows that it needs in the same run, or filter out those that break it", c.name, err)
	}
	return err
}

func (c *connection) Commit(ctx context.Context) error {
	if !c.InTransaction() {
		return operator.ErrStopped // COMMIT would roll back, and report no error.
	}
	return server.Commit(ctx, c.name, func(ctx context.Context) (bool, error) {
		err := c.execute(ctx, "COMMIT")
		return !c.conn.IsClosed(), err
	})
}

// Close leaves the rollback to the server, which notices only between statements
// that its client has gone. So one that still runs is cancelled.
func (c *connection) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), server.ClosingWait)
	defer cancel()
	if c.abandoned {
		_ = c.conn.CancelRequest(ctx) // Without it, the statement runs to its end and is rolled back then.
	}
	_ = c.conn.Close(ctx) // The transaction ends however the socket does.
	return nil
}
