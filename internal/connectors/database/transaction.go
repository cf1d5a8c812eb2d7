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
// is, and to the publishers once all have stopped.
type transaction struct {
	conn dialect.Connection
	// open is set from a begin to its commit.
	open, prepared bool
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
	env.Enlist(publisher{m})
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

// commit makes all that was written visible.
func (db *database) commit(env operator.Env) error {
	if !db.open {
		return nil
	}
	err := env.FileOperation("commit", db.dialect.String())
	if err == nil {
		err = db.conn.Commit(env.Context())
	}
	if dialect.IsRefusal(err) {
		return fmt.Errorf("%s refused the commit: %w; load the rows that are referred to in the same transaction, or filter out those that refer to nothing", db.dialect, err)
	} else if err != nil {
		return fmt.Errorf("cannot commit: %w", err)
	}
	db.open = false
	for _, m := range db.started {
		if m.stage == writing && (m.written > 0 || !m.committed) {
			place := fmt.Sprintf("%s in %s", m.table, db.dialect)
			m.env.Log().Log(sessionlog.TargetCommit, sessionlog.Fields{"rows": m.written, "target": place}, "%d rows committed to %s", m.written, place)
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

func (db *database) disconnect() error {
	conn := db.conn
	if db.conn, db.open = nil, false; conn == nil {
		return nil
	}
	return conn.Close()
}

// A publisher speaks for one member. The first of a database's to be called does
// the work of all.
type publisher struct{ *member }

func (p publisher) Prepare() error {
	if p.db.prepared {
		return nil
	}
	p.db.prepared = true
	err := p.db.prepare(p.env.Context())
	return p.orInterrupted(err)
}

func (p publisher) Commit() error {
	if err := p.db.commit(p.env); err != nil {
		return p.orInterrupted(err)
	}
	if err := p.db.disconnect(); err != nil {
		p.env.Log().Warn(nil, "the rows are committed, but closing failed: %v", err)
	}
	return nil
}

// orInterrupted returns why the run was stopped, which no node is left to report.
func (p publisher) orInterrupted(err error) error {
	if cause := context.Cause(p.env.Context()); cause != nil && errors.Is(err, operator.ErrStopped) {
		return cause
	}
	return err
}

func (publisher) MayRefuse() bool { return true }

func (p publisher) Abort() error { return p.db.disconnect() }
