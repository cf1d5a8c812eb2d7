//go:build unix

package servertest

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	_ "github.com/go-sql-driver/mysql" // Registers the driver.
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"
)

// Password is that of the user riffle, who owns each database. It needs escapes in a URL.
const Password = "s3same/@ #:?"

// A Server is started when it is first used.
type Server struct {
	// Name is the product's, and Scheme begins its URLs.
	Name, Scheme string
	start        func(*Server) error
	connect      func(port, database string) (session, error)

	once      sync.Once
	err       error
	process   *process
	databases atomic.Int64
}

// The servers. MySQL's own is the mysqld that RIFFLE_MYSQLD names.
var (
	Postgres = &Server{Name: "postgresql", Scheme: "postgres", start: startPostgres, connect: connectPostgres}
	MariaDB  = &Server{Name: "mariadb-server", Scheme: "mysql", start: startMariaDB, connect: connectMySQL}
	MySQL    = &Server{Name: "mysql", Scheme: "mysql", start: startMySQL, connect: connectMySQL}
)

// All returns the servers to test with.
func All() []*Server {
	if os.Getenv("RIFFLE_MYSQLD") != "" {
		return []*Server{Postgres, MariaDB, MySQL}
	}
	return []*Server{Postgres, MariaDB}
}

// StopAll ends the servers that were started.
func StopAll() {
	for _, s := range All() {
		if s.process != nil {
			s.process.stop()
		}
	}
}

func (s *Server) ready() error {
	conn, err := s.connect(s.process.port, "")
	if err != nil {
		return err
	}
	return conn.close()
}

func startPostgres(s *Server) error {
	p := s.process
	initdb, err := find("initdb")
	if err != nil {
		return err
	}
	if err := os.WriteFile(p.path("password"), []byte(Password), 0o644); err != nil {
		return err
	}
	err = p.run(initdb, "-D", "data", "-U", "riffle", "--pwfile=password", "--auth=scram-sha-256",
		"--encoding=UTF8", "--no-locale", "--no-sync")
	if err != nil {
		return err
	}
	// The defaults for texts and times are awkward on purpose.
	return p.serve("QUIT", s.ready, filepath.Join(filepath.Dir(initdb), "postgres"),
		"-D", "data", "-h", "127.0.0.1", "-p", p.port, "-k", "", "-F",
		"--datestyle=German", "--timezone=Asia/Kolkata", "--bytea_output=escape", "--extra_float_digits=0",
		"--standard_conforming_strings=off")
}

func startMariaDB(s *Server) error {
	server, err := find("mariadbd")
	if err != nil {
		return err
	}
	install, err := find("mariadb-install-db")
	if err != nil {
		return err
	}
	const smallLog = "--innodb-log-file-size=16M"
	err = s.process.run(install, "--no-defaults", "--datadir="+s.process.path("data"),
		"--skip-test-db", "--skip-name-resolve", smallLog)
	if err != nil {
		return err
	}
	return s.serveMySQL(server, smallLog)
}

func startMySQL(s *Server) error {
	server := os.Getenv("RIFFLE_MYSQLD")
	if err := s.process.run(server, "--no-defaults", "--initialize-insecure", "--datadir="+s.process.path("data")); err != nil {
		return err
	}
	return s.serveMySQL(server, "--mysqlx=0")
}

func (s *Server) serveMySQL(server string, options ...string) error {
	p := s.process
	grant := fmt.Sprintf("CREATE USER riffle@'127.0.0.1' IDENTIFIED BY '%s';\n"+
		"GRANT ALL ON *.* TO riffle@'127.0.0.1' WITH GRANT OPTION;\n", Password)
	if err := os.WriteFile(p.path("init.sql"), []byte(grant), 0o644); err != nil {
		return err
	}
	// The defaults for strictness, texts, times, engines and packets are awkward on purpose.
	return p.serve("KILL", s.ready, append([]string{
		server, "--no-defaults", "--datadir=" + p.path("data"), "--init-file=" + p.path("init.sql"), "--socket=socket",
		"--skip-name-resolve", "--bind-address=127.0.0.1", "--port=" + p.port, "--innodb-flush-log-at-trx-commit=0",
		"--log-bin=binlog", "--server-id=1", "--binlog-format=ROW", "--sync-binlog=0", "--log-bin-trust-function-creators",
		"--sql-mode=", "--character-set-server=latin1", "--default-time-zone=+05:30",
		"--default-storage-engine=MyISAM", "--max-allowed-packet=1M",
	}, options...)...)
}

// A Database is a new, empty one, with a connection for the test's own SQL.
type Database struct {
	*Server
	// URL is the connection for a mapping.
	URL     string
	name    string
	t       testing.TB
	session session
}

// NewDatabase skips the test if the server is not installed.
func (s *Server) NewDatabase(t testing.TB) *Database {
	t.Helper()
	s.once.Do(func() {
		s.process, s.err = newProcess()
		if s.err == nil {
			s.err = s.start(s)
		}
	})
	if errors.Is(s.err, errMissing) {
		Missing(t, s.Name)
	}
	require.NoError(t, s.err)
	name := fmt.Sprint("db", s.databases.Add(1))
	admin, err := s.connect(s.process.port, "")
	require.NoError(t, err)
	_, err = admin.ask("CREATE DATABASE " + name)
	require.NoError(t, errors.Join(err, admin.close()))
	return s.open(t, name)
}

func (s *Server) open(t testing.TB, name string) *Database {
	conn, err := s.connect(s.process.port, name)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, conn.close()) })
	return &Database{Server: s, URL: address(s.Scheme, s.process.port, name), name: name, t: t, session: conn}
}

// Another returns the same database, on a connection of its own.
func (d *Database) Another() *Database { return d.open(d.t, d.name) }

// Ask runs SQL, and returns the rows of its last query, with bars between the values
// and semicolons between the rows.
func (d *Database) Ask(sql string) string {
	d.t.Helper()
	rows, err := d.session.ask(sql)
	require.NoError(d.t, err, sql)
	var lines []string
	for _, row := range rows {
		texts := make([]string, len(row))
		for i, value := range row {
			texts[i] = string(value)
			if value == nil {
				texts[i] = "NULL"
			}
		}
		lines = append(lines, strings.Join(texts, "|"))
	}
	return strings.Join(lines, ";")
}

func address(scheme, port, database string) string {
	u := url.URL{Scheme: scheme, User: url.UserPassword("riffle", Password), Host: "127.0.0.1:" + port, Path: database}
	return u.String()
}

type session struct {
	ask   func(sql string) ([][][]byte, error)
	close func() error
}

func connectPostgres(port, database string) (session, error) {
	ctx := context.Background()
	const options = "?datestyle=ISO&timezone=UTC&extra_float_digits=1&standard_conforming_strings=on"
	conn, err := pgconn.Connect(ctx, address("postgres", port, cmp.Or(database, "postgres"))+options)
	return session{
		ask: func(sql string) ([][][]byte, error) {
			results, err := conn.Exec(ctx, sql).ReadAll()
			if err != nil || len(results) == 0 {
				return nil, err
			}
			return results[len(results)-1].Rows, nil
		},
		close: func() error { return conn.Close(ctx) },
	}, err
}

func connectMySQL(port, database string) (session, error) {
	const options = "?multiStatements=true&default_storage_engine=InnoDB&time_zone='%2B00:00'"
	db, err := sql.Open("mysql", fmt.Sprintf("riffle:%s@tcp(127.0.0.1:%s)/%s", Password, port, database)+options)
	if err != nil {
		return session{}, err
	}
	db.SetMaxOpenConns(1)
	if err := db.Ping(); err != nil {
		return session{}, errors.Join(err, db.Close())
	}
	return session{close: db.Close, ask: func(query string) (all [][][]byte, err error) {
		rows, err := db.Query(query)
		if err != nil {
			return nil, err
		}
		names, err := rows.Columns()
		for err == nil && rows.Next() {
			row, pointers := make([][]byte, len(names)), make([]any, len(names))
			for i := range row {
				pointers[i] = &row[i]
			}
			err = rows.Scan(pointers...)
			all = append(all, row)
		}
		return all, errors.Join(err, rows.Err(), rows.Close())
	}}, nil
}
