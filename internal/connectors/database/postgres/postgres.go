// Package postgres is the dialect of PostgreSQL. It uses pgx's lowest layer, and
// sends and receives all values as text.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/connectors/database/server"
)

type postgres struct {
	syntax
	config  *pgconn.Config
	address server.Address
	name    string
}

// fixed holds the settings on which the texts of values and of SQL depend.
var fixed = map[string]string{
	"client_encoding": "UTF8", "datestyle": "ISO", "extra_float_digits": "3", "bytea_output": "hex", "standard_conforming_strings": "on",
}

// longestMessage has room for the longest row that Riffle takes, written in hexadecimal.
const longestMessage = 129 << 20

// New returns the database at a URL.
func New(text string) (dialect.Dialect, error) {
	u, err := server.SplitURL(text)
	if err != nil {
		return nil, err
	}
	login := ""
	if u.User != "" {
		login = url.User(u.User).String() + "@"
	}
	config, err := pgconn.ParseConfig("postgres://" + login + u.Rest)
	if faulty, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
		faulty.ConnString = "postgres://…"
	}
	if err != nil {
		return nil, fmt.Errorf(`%w; write the connection as in "postgres://user:password@host:5432/shop?sslmode=require"`, err)
	}
	settings := map[string]string{"application_name": "riffle"}
	for name, value := range config.RuntimeParams {
		name = strings.ToLower(name)
		if needed, isFixed := fixed[name]; isFixed && !strings.EqualFold(value, needed) {
			return nil, fmt.Errorf("the connection sets %s, which Riffle needs to be %s; remove it", name, needed)
		}
		settings[name] = value
	}
	settings["client_encoding"] = fixed["client_encoding"]
	config.RuntimeParams, config.MaxProtocolMessageBodyLen = settings, longestMessage
	config.Password, config.Database = cmp.Or(u.Password, config.Password), cmp.Or(config.Database, config.User)
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, server.ConnectWait)
	port := strconv.Itoa(int(config.Port))
	return &postgres{
		config: config, address: server.NewAddress(config.Host, port, config.Database), name: server.Name("postgres", config.Host, port, config.Database),
	}, nil
}

func (p *postgres) String() string { return p.name }

func (p *postgres) Is(other dialect.Dialect) bool {
	o, isPostgres := other.(*postgres)
	return isPostgres && o.address == p.address
}

func (p *postgres) Login() string {
	return fmt.Sprint(p.config.User, p.config.RuntimeParams, p.config.TLSConfig != nil, len(p.config.Fallbacks))
}

func (p *postgres) Open(ctx context.Context, mode dialect.Access) (dialect.Connection, error) {
	conn, err := pgconn.ConnectConfig(ctx, p.config)
	if err != nil {
		return nil, p.explainConnect(ctx, err)
	}
	c := &connection{postgres: p, conn: conn, readOnly: mode < dialect.ReadWrite}
	if _, err := conn.Exec(ctx, p.setUp(c.readOnly)).ReadAll(); err != nil {
		return nil, errors.Join(c.explain(ctx, err), c.Close())
	}
	return c, nil
}

// setUp returns the SQL that a session begins with. Connection pools refuse most
// settings when they are sent with the login.
func (p *postgres) setUp(readOnly bool) string {
	var sql strings.Builder
	for _, name := range slices.Sorted(maps.Keys(fixed)) {
		fmt.Fprintf(&sql, "SET %s = '%s';", name, fixed[name])
	}
	if _, chosen := p.config.RuntimeParams["timezone"]; !chosen {
		sql.WriteString("SET timezone = 'UTC';")
	}
	if _, chosen := p.config.RuntimeParams["lock_timeout"]; !chosen {
		fmt.Fprintf(&sql, "SELECT set_config('lock_timeout', '%d', false) WHERE current_setting('lock_timeout') = '0';", server.LockWait.Milliseconds())
	}
	if readOnly {
		sql.WriteString("BEGIN READ ONLY")
	}
	return sql.String()
}
