package postgres

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/connectors/database/server"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/sql"
)

// A connection is in a transaction from its first statement to its end, if only in an empty one.
// A pool in transaction mode therefore lends it one session for all that time, so that settings,
// prepared statements, temporary tables and locks last. PgBouncer then discards that session.
const (
	beginEmpty   = "BEGIN; SET LOCAL idle_in_transaction_session_timeout = 0"
	beginReading = "BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY"
)

func (p *postgres) Open(ctx context.Context, mode dialect.Access) (dialect.Connection, error) {
	config := p.config.Copy()
	if p.balancesLoad {
		shuffleHosts(config)
	}
	c, err := p.connect(ctx, config, mode)
	if err != nil {
		return nil, err
	}
	if err := c.setUp(ctx); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (p *postgres) connect(ctx context.Context, config *pgconn.Config, mode dialect.Access) (*connection, error) {
	conn, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, p.explainConnect(ctx, err)
	}
	return &connection{postgres: p, conn: conn, readOnly: mode < dialect.ReadWrite, id: rand.Text()}, nil
}

// setUp makes the settings, most of which a pool would refuse if they came with the login.
func (c *connection) setUp(ctx context.Context) error {
	statements := []string{"BEGIN"}
	if _, chosen := c.settings["lock_timeout"]; !chosen {
		statements = append(statements, fmt.Sprintf(
			"SELECT set_config('lock_timeout', '%d', false) WHERE current_setting('lock_timeout') = '0'",
			server.LockWait.Milliseconds()))
	}
	for _, name := range slices.Sorted(maps.Keys(c.settings)) {
		set := fmt.Sprintf("SELECT pg_catalog.set_config(%s, %s, false)", literal(name), literal(c.settings[name]))
		statements = append(statements, set)
	}
	begin := beginEmpty
	if c.readOnly {
		begin = beginReading
	}
	statements = append(statements, "COMMIT", begin, "SHOW default_transaction_isolation")
	results, err := c.conn.Exec(ctx, strings.Join(statements, ";")).ReadAll()
	if err != nil {
		return c.explainFatal(ctx, err)
	}
	c.isSerializable = string(results[len(results)-1].Rows[0][0]) == "serializable"
	return nil
}

// literal does not depend on standard_conforming_strings.
func literal(text string) string {
	return "E" + sql.Enclose(strings.ReplaceAll(text, `\`, `\\`), "'")
}

// script runs several statements in one exchange.
func (c *connection) script(ctx context.Context, statements string) error {
	return c.explain(ctx, c.conn.Exec(ctx, statements).Close())
}

// Begin does not go by a default of REPEATABLE READ, under which a load that has waited for
// another would not see that one's rows.
func (c *connection) Begin(ctx context.Context, _ bool) error {
	level := "READ COMMITTED"
	if c.isSerializable {
		level = "SERIALIZABLE"
	}
	err := c.script(ctx, "ROLLBACK; BEGIN ISOLATION LEVEL "+level)
	c.began = err == nil
	return err
}

func (c *connection) InTransaction() bool {
	return c.began && !c.conn.IsClosed() && c.conn.TxStatus() == 'T'
}

const checkDeferred = "SET CONSTRAINTS ALL IMMEDIATE"

func (c *connection) CheckDeferred(ctx context.Context) error {
	err := c.execute(ctx, checkDeferred)
	if dialect.IsRefusal(err) {
		return fmt.Errorf("%s: a deferred constraint fails: %w; "+
			"load the rows that it needs in the same run, or filter out those that break it", c.Address, err)
	}
	return err
}

// Commit checks the constraints first, because a COMMIT that fails leaves no transaction open.
func (c *connection) Commit(ctx context.Context) error {
	if !c.InTransaction() {
		return operator.ErrStopped // COMMIT would roll back, and report no error.
	}
	if err := c.sequences.Advance(ctx, c.advance); err != nil {
		return err
	}
	c.began = false
	return server.Commit(ctx, c.Address, func(ctx context.Context) (bool, error) {
		results, err := c.conn.Exec(ctx, checkDeferred+"; COMMIT; "+beginEmpty).ReadAll()
		if len(results) > 1 && results[1].CommandTag.String() == "COMMIT" {
			return true, nil
		}
		err = c.explain(ctx, err)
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
	} else if c.holdsSessionLock {
		_ = c.script(ctx, "ROLLBACK; BEGIN; SELECT pg_advisory_unlock_all()") // It is for pools that keep the session.
	}
	_ = c.conn.Close(ctx) // The transaction ends however the socket does.
	return nil
}
