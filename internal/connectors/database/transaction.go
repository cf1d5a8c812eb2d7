package database

import (
	"context"
	"errors"
	"fmt"

	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/sessionlog"
)

// A transaction is the part of a database that belongs to the member whose turn it
// is, and to the commit coordinator once all have stopped.
type transaction struct {
	conn dialect.Connection
	// open is set from a begin to its commit.
	open bool
	// started lists the members that have had a turn, in that order.
	started []*member
}

// start waits for m's first turn.
func (m *member) start(env operator.Env, team []*member) error {
	m.env = env
	if err := m.takeTurn(team); err != nil {
		return err
	}
	m.db.started = append(m.db.started, m)
	env.Enlist(m.db)
	return nil
}

// begin returns the connection, in a transaction. It must be m's turn.
func (m *member) begin() (dialect.Connection, error) {
	db, ctx := m.db, m.env.Context()
	if db.open && !db.conn.InTransaction() {
		return nil, operator.ErrStopped // The failure of another member rolled it back.
	}
	if db.open {
		return db.conn, nil
	}
	if db.conn == nil {
		if err := m.connect(); err != nil {
			return nil, err
		}
	}
	err := db.conn.Begin(ctx, !db.commitsTransactions)
	db.open = err == nil
	return db.conn, err
}

func (m *member) connect() (err error) {
	mode := dialect.ReadWrite
	if m.stage == writing {
		mode = dialect.CreateIfMissing
	}
	if err := m.env.FileOperation("open", m.db.dialect.String()); err != nil {
		return fmt.Errorf("cannot open %s: %w", m.db.dialect, err)
	}
	m.db.conn, err = m.dialect.Open(m.env.Context(), mode)
	return err
}

// Checkpoint makes all that was written visible.
func (db *database) Checkpoint() error {
	if !db.open {
		return nil
	}
	env := db.env()
	err := env.FileOperation("commit", db.dialect.String())
	if err == nil {
		err = db.conn.Commit(env.Context())
	}
	if dialect.IsRefusal(err) {
		return fmt.Errorf("%s refused the commit: %w; "+
			"load the rows that are referred to in the same transaction, or filter out those that refer to nothing",
			db.dialect, err)
	} else if err != nil {
		return fmt.Errorf("cannot commit: %w", err)
	}
	db.open = false
	for _, m := range db.started {
		if m.stage == writing && (m.written > 0 || !m.committed) {
			place := fmt.Sprintf("%s in %s", m.table, db.dialect)
			m.env.Log().Log(sessionlog.TargetCommit, sessionlog.Fields{"rows": m.written, "target": place},
				"%d rows committed to %s", m.written, place)
			m.written, m.committed = 0, true
		}
	}
	return nil
}

// prepare runs the sources' postSql, and looks for what the commit would refuse.
func (db *database) prepare(ctx context.Context) error {
	for _, m := range db.started {
		if m.postSQL.isEmpty() {
			continue
		}
		conn, err := m.begin()
		if err == nil {
			err = m.postSQL.run(ctx, conn)
		}
		if err != nil {
			return &operator.NodeError{Node: m.name, Err: err}
		}
	}
	if !db.open || db.commitsTransactions {
		return nil
	}
	return db.conn.CheckDeferred(ctx)
}

// env returns that of the first member to have had a turn, which speaks for the database.
func (db *database) env() operator.Env { return db.started[0].env }

func (*database) Phase() operator.Phase { return operator.Databases }

func (db *database) Prepare() error { return db.orInterrupted(db.prepare(db.env().Context())) }

func (db *database) Commit() error {
	if err := db.Checkpoint(); err != nil {
		return db.orInterrupted(err)
	}
	if err := db.Abort(); err != nil {
		db.env().Log().Warn(nil, "the rows are committed, but closing failed: %v", err)
	}
	return nil
}

// Abort closes the connection, which rolls back what is not committed.
func (db *database) Abort() error {
	conn := db.conn
	db.conn, db.open = nil, false
	if conn == nil {
		return nil
	}
	return conn.Close()
}

// orInterrupted returns why the run was stopped, which no node is left to report.
func (db *database) orInterrupted(err error) error {
	if cause := context.Cause(db.env().Context()); cause != nil && errors.Is(err, operator.ErrStopped) {
		return cause
	}
	return err
}
