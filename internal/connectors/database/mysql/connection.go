package mysql

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/connectors/database/server"
)

// A connection uses the driver directly: database/sql would copy every value once
// more, and hide the connection that a transaction lives on.
type connection struct {
	*mysql
	conn     driver.Conn
	readOnly bool
	// id, packet and isMariaDB are what the server says of itself.
	id        string
	packet    int
	isMariaDB bool

	began bool
	// abandoned is set if the server may still be at work on a statement.
	abandoned bool
	// created lists the tables that were made since the last commit.
	created  []dialect.TableName
	prepared map[string]driver.Stmt
	args     []driver.NamedValue
	// locked lists the tables that other runs are kept from.
	locked []string
	// sequences are those of all the writers.
	sequences server.Sequences

	zone     *server.Zone
	zoneName string
}

func (c *connection) setUp(ctx context.Context) error {
	facts, err := c.texts(ctx, `SELECT CONNECTION_ID(), @@max_allowed_packet, VERSION(),
		@@log_bin AND @@sql_log_bin AND @@binlog_format = 'STATEMENT'`)
	if err != nil {
		return err
	}
	c.id = facts[0][0]
	c.isMariaDB = strings.Contains(facts[0][2], "MariaDB")
	if c.packet, err = strconv.Atoi(facts[0][1]); err != nil {
		return err
	}
	if c.readOnly {
		return c.execute(ctx, "SET SESSION TRANSACTION READ ONLY")
	}
	// Neither level keeps a snapshot, which could not read a table that is created during the
	// transaction, nor the rows of a load that was waited for.
	level := "READ COMMITTED"
	if logsStatements := facts[0][3] == "1"; logsStatements {
		level = "SERIALIZABLE" // InnoDB refuses to write at the other.
	}
	return c.execute(ctx, "SET SESSION TRANSACTION ISOLATION LEVEL "+level)
}

func (c *connection) execute(ctx context.Context, sql string) error {
	_, err := c.conn.(driver.ExecerContext).ExecContext(ctx, sql, nil)
	return c.explain(ctx, err)
}

// prepare also sets c.args.
func (c *connection) prepare(ctx context.Context, s dialect.Statement) (driver.Stmt, error) {
	c.args = dialect.NamedValues(c.args, s.Args)
	if prepared := c.prepared[s.SQL]; prepared != nil && s.Reused {
		return prepared, nil
	}
	prepared, err := c.conn.(driver.ConnPrepareContext).PrepareContext(ctx, s.SQL)
	if err == nil && s.Reused {
		c.prepared[s.SQL] = prepared
	}
	return prepared, c.explain(ctx, err)
}

// run executes a statement, and reports whether it gave or matched a row.
func (c *connection) run(ctx context.Context, s dialect.Statement) (bool, error) {
	if strings.HasPrefix(s.SQL, "SELECT") {
		r, err := c.start(ctx, s)
		if err != nil {
			return false, err
		}
		defer r.Close()
		return r.Next(make([]driver.Value, len(r.Columns())))
	}
	prepared, err := c.prepare(ctx, s)
	if err != nil {
		return false, err
	}
	result, err := prepared.(driver.StmtExecContext).ExecContext(ctx, c.args)
	if err != nil {
		return false, c.explain(ctx, err)
	}
	matched, err := result.RowsAffected()
	return matched > 0, err
}

// Execute puts a savepoint around what runs statements unseen. If that is gone, they have ended the transaction.
func (c *connection) Execute(ctx context.Context, s dialect.Statement) error {
	if s.Reused || !c.Code(s.SQL).Begins("call", "execute", "set statement") {
		return c.executeOnce(ctx, s)
	}
	err := c.execute(ctx, "SAVEPOINT riffle_call")
	if err == nil {
		err = c.executeOnce(ctx, s)
	}
	if err != nil {
		return err
	}
	if err = c.execute(ctx, "RELEASE SAVEPOINT riffle_call"); numberOf(err) == noSavepoint {
		return errors.New("what it called ended the run's transaction, so the work before it may be committed; " +
			"take COMMIT, ROLLBACK and all that defines tables out of that")
	}
	return err
}

func (c *connection) executeOnce(ctx context.Context, s dialect.Statement) error {
	if len(s.Args) == 0 {
		return c.execute(ctx, s.SQL)
	}
	prepared, err := c.prepare(ctx, s)
	if err != nil {
		return err
	}
	_, err = prepared.(driver.StmtExecContext).ExecContext(ctx, c.args)
	return c.explain(ctx, errors.Join(err, prepared.Close()))
}

func (c *connection) Query(ctx context.Context, s dialect.Statement) (dialect.Rows, error) {
	if err := c.learnZone(ctx); err != nil {
		return nil, err
	}
	r, err := c.start(ctx, s)
	if err != nil {
		return nil, err
	}
	return r, nil
}

// start prepares every query, because only so does a FLOAT come with all its digits.
func (c *connection) start(ctx context.Context, s dialect.Statement) (*rows, error) {
	prepared, err := c.prepare(ctx, s)
	if err != nil {
		return nil, err
	}
	r := &rows{ctx: ctx, conn: c}
	if !s.Reused {
		r.owned = prepared
	}
	if r.Rows, err = prepared.(driver.StmtQueryContext).QueryContext(ctx, c.args); err != nil {
		r.closeStatement()
		return nil, c.explain(ctx, err)
	}
	for i := range r.Columns() {
		r.types = append(r.types, r.Rows.(driver.RowsColumnTypeDatabaseTypeName).ColumnTypeDatabaseTypeName(i))
	}
	return r, nil
}

// rows takes each row off the socket when it is asked for, and the server waits meanwhile.
type rows struct {
	driver.Rows
	ctx   context.Context
	conn  *connection
	types []string
	// owned is the statement, if it ends with its rows.
	owned driver.Stmt
	ended bool
}

func (r *rows) Next(row []driver.Value) (bool, error) {
	err := r.Rows.Next(row)
	r.ended = err != nil
	if errors.Is(err, io.EOF) {
		return false, nil
	} else if err != nil {
		return false, r.conn.explain(r.ctx, err)
	}
	for i, value := range row {
		switch value := value.(type) {
		case float32:
			// The double that is written as the FLOAT is, so that 0.1 stays 0.1.
			row[i], _ = strconv.ParseFloat(strconv.FormatFloat(float64(value), 'g', -1, 32), 64)
		case []byte:
			row[i] = valueOf(value, r.types[i])
			if r.conn.zone != nil && r.types[i] == "TIMESTAMP" {
				if err := r.conn.zone.CheckRead(column.View(value)); err != nil {
					row[i] = dialect.Ambiguous{Text: string(value), Err: err}
				}
			}
		}
	}
	return true, nil
}

// valueOf copies what the driver will overwrite.
func valueOf(stored []byte, typeName string) driver.Value {
	switch {
	case typeName == "BIT":
		var n uint64
		for _, b := range stored {
			n = n<<8 | uint64(b)
		}
		return strconv.FormatUint(n, 10)
	case strings.HasSuffix(typeName, "BLOB"), strings.HasSuffix(typeName, "BINARY"), typeName == "GEOMETRY", typeName == "VECTOR":
		return append([]byte{}, stored...)
	}
	return string(stored)
}

// Close reads to the end only where a transaction has to go on. The driver would do
// so always, and could not be interrupted.
func (r *rows) Close() {
	if !r.ended && r.conn.readOnly {
		r.conn.abandoned = true
		_ = r.conn.conn.Close()
	}
	for row := make([]driver.Value, len(r.types)); !r.ended && !r.conn.readOnly; {
		_, _ = r.Next(row) // The reader has a failure of its own to report.
	}
	_ = r.Rows.Close() // Its error only repeats that of Next.
	r.closeStatement()
}

func (r *rows) closeStatement() {
	if r.owned != nil {
		_ = r.owned.Close() // A broken connection shows at its next use.
	}
}
