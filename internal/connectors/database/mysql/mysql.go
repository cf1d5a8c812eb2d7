// Package mysql is the dialect of MySQL and MariaDB.
package mysql

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	gomysql "github.com/go-sql-driver/mysql"

	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/connectors/database/server"
	"github.com/riffle/riffle/internal/sql"
)

type mysql struct {
	syntax
	server.Address
	config *gomysql.Config
	// choseTLS is set if the connection says whether to use it.
	choseTLS bool
	// needsNoRollback allows targets that cannot roll back.
	needsNoRollback bool
	dial            func(ctx context.Context, network, address string) (net.Conn, error)
}

// sqlMode has the server refuse what it would else cut, zero or put in another engine.
const sqlMode = "'STRICT_ALL_TABLES,NO_ZERO_DATE,NO_ZERO_IN_DATE,ERROR_FOR_DIVISION_BY_ZERO," +
	"NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION'"

// longestPause, in seconds, is the most that every server allows. A connection
// stands still for as long as rows are being sorted.
const longestPause = "2147483"

const example = `write it as in "mysql://user:password@host:3306/shop"`

// New returns the database at a URL.
func New(text string) (dialect.Dialect, error) {
	login, err := server.SplitURL(text)
	if err != nil {
		return nil, err
	}
	u, err := url.Parse("mysql://" + login.Rest)
	var options url.Values
	if err == nil {
		options, err = url.ParseQuery(u.RawQuery)
	}
	if err != nil {
		return nil, errors.New("the connection's host, port or options cannot be read; " + example)
	}
	config := gomysql.NewConfig()
	host, port := cmp.Or(u.Hostname(), "localhost"), cmp.Or(u.Port(), "3306")
	config.User, config.Passwd = login.User, login.Password
	config.DBName = strings.TrimPrefix(u.Path, "/")
	config.Net, config.Addr = "tcp", net.JoinHostPort(host, port)
	config.TLSConfig = "preferred"
	config.Timeout = server.ConnectWait
	config.MaxAllowedPacket = 0 // The driver then asks the server.
	config.ClientFoundRows = true
	config.Logger = &gomysql.NopLogger{}
	config.Params = map[string]string{
		"sql_mode": sqlMode, "time_zone": "'+00:00'", "wait_timeout": longestPause, "net_write_timeout": longestPause,
	}
	setLockWait(config, int(server.LockWait.Seconds()))
	for _, name := range slices.Sorted(maps.Keys(options)) {
		if err := setOption(config, name, options.Get(name)); err != nil {
			return nil, err
		}
	}
	if config.User == "" || config.DBName == "" {
		return nil, errors.New("the connection needs a user and a database; " + example)
	}
	if config.Net == "unix" {
		host, port = config.Addr, ""
	}
	return &mysql{
		syntax:          syntax{sql.MySQL},
		config:          config,
		Address:         server.Address{Scheme: "mysql", Host: host, Port: port, Database: config.DBName},
		choseTLS:        options.Has("tls"),
		needsNoRollback: options.Get("rollback") == "optional",
		dial:            new(net.Dialer).DialContext,
	}, config.Apply(gomysql.Charset("utf8mb4", ""))
}

var (
	tlsModes    = []string{"true", "false", "skip-verify", "preferred"}
	optionNames = []string{
		"tls", "socket", "timezone", "connect_timeout", "lock_timeout", "rollback", "user", "password",
	}
	zoneName = regexp.MustCompile(`^[\w/:+-]+$`)
)

func setOption(config *gomysql.Config, name, value string) error {
	switch name {
	case "user":
		config.User = value
	case "password":
		config.Passwd = value
	case "socket":
		config.Net, config.Addr = "unix", value
	case "tls":
		config.TLSConfig = value
		if !slices.Contains(tlsModes, value) {
			return fmt.Errorf("the connection's tls cannot be %q; %s", value, suggest.Advice(value, tlsModes, "choices"))
		}
	case "rollback":
		if value != "required" && value != "optional" {
			return fmt.Errorf("the connection's rollback cannot be %q; write required or optional", value)
		}
	case "timezone":
		// In a URL, a plus stands for a blank.
		value = strings.ReplaceAll(value, " ", "+")
		if !zoneName.MatchString(value) {
			return fmt.Errorf("%q is not a time zone; write it as in +01:00, Europe/Paris or SYSTEM", value)
		}
		config.Params["time_zone"] = "'" + value + "'"
	case "connect_timeout", "lock_timeout":
		seconds, err := strconv.ParseInt(strings.TrimSuffix(value, "s"), 10, 32)
		switch {
		case err != nil || seconds < 1:
			return fmt.Errorf("the connection's %s cannot be %q; give a number of seconds", name, value)
		case name == "lock_timeout":
			setLockWait(config, int(seconds))
		default:
			config.Timeout = time.Duration(seconds) * time.Second
		}
	default:
		return fmt.Errorf("the connection has an unknown option %q; %s", name, suggest.Advice(name, optionNames, "options"))
	}
	return nil
}

func setLockWait(config *gomysql.Config, seconds int) {
	config.Params["lock_wait_timeout"] = strconv.Itoa(seconds)
	config.Params["innodb_lock_wait_timeout"] = strconv.Itoa(seconds)
}

func (m *mysql) schemaOf(name dialect.TableName) string { return cmp.Or(name.Schema, m.Database) }

func (m *mysql) Login() string {
	return fmt.Sprint(m.config.User, m.config.TLSConfig, m.config.Params, m.needsNoRollback)
}

func (*mysql) Sharing() dialect.Sharing { return dialect.ByTurns }

func (m *mysql) Open(ctx context.Context, mode dialect.Access) (dialect.Connection, error) {
	c, err := m.open(ctx, mode)
	if err != nil {
		return nil, err
	}
	return c, nil
}

func (m *mysql) open(ctx context.Context, mode dialect.Access) (*connection, error) {
	conn, err := m.connect(ctx, mode)
	if err != nil {
		return nil, m.explainConnect(ctx, err)
	}
	c := &connection{mysql: m, conn: conn, readOnly: mode < dialect.ReadWrite, prepared: map[string]driver.Stmt{}}
	if err := c.setUp(ctx); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// connect dials for the driver, because the address that is reached decides whether TLS is a must.
func (m *mysql) connect(ctx context.Context, mode dialect.Access) (driver.Conn, error) {
	config := m.config.Clone()
	// The option is the driver's only way to tell a BOOLEAN, but it also reads 2 as true.
	if err := config.Apply(gomysql.TinyInt1IsBool(mode == dialect.Inspect)); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, config.Timeout)
	defer cancel()
	socket, err := m.dial(ctx, config.Net, config.Addr)
	if err != nil {
		return nil, err
	}
	config.DialFunc = func(context.Context, string, string) (net.Conn, error) { return socket, nil }
	if !m.choseTLS && !server.IsLocal(socket) {
		config.TLSConfig = "skip-verify"
	}
	connector, err := gomysql.NewConnector(config)
	if err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	return connector.Connect(ctx)
}
