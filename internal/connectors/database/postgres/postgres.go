// Package postgres is the dialect of PostgreSQL. It uses pgx's lowest layer, and
// sends and receives all values as text.
package postgres

import (
	"cmp"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/connectors/database/server"
	"github.com/riffle/riffle/internal/sql"
)

type postgres struct {
	syntax
	server.Address
	config *pgconn.Config
	// settings are made once a session has begun.
	settings     map[string]string
	balancesLoad bool
}

// fixed holds the settings on which the texts of values and of SQL depend.
var fixed = map[string]string{
	"client_encoding": "UTF8", "datestyle": "ISO", "extra_float_digits": "3", "bytea_output": "hex",
	"standard_conforming_strings": "on",
}

// sentWithLogin lists the settings that cannot wait until a session has begun.
var sentWithLogin = []string{"application_name", "client_encoding", "options"}

// longestMessage has room for the longest row that Riffle takes, written in hexadecimal.
const longestMessage = 129 << 20

// New returns the database at a URL. getenv gives the variables of the options that Riffle looks at;
// the driver reads the rest, such as PGPASSWORD, from the process.
func New(text string, getenv func(string) string) (dialect.Dialect, error) {
	u, err := server.SplitURL(text)
	if err != nil {
		return nil, err
	}
	given := readOptions(u.Rest, getenv)
	if err := given.check(); err != nil {
		return nil, err
	}
	config, err := given.parse(u)
	if err != nil {
		return nil, err
	}
	if err := given.setNetwork(config); err != nil {
		return nil, err
	}
	settings := map[string]string{
		"application_name": cmp.Or(given["fallback_application_name"], "riffle"), "timezone": "UTC",
	}
	for name, value := range config.RuntimeParams {
		name = strings.ToLower(name)
		if needed, isFixed := fixed[name]; isFixed && !strings.EqualFold(value, needed) {
			return nil, fmt.Errorf("the connection sets %s, which Riffle needs to be %s; remove it", name, needed)
		}
		settings[name] = value
	}
	maps.Copy(settings, fixed)
	config.RuntimeParams = map[string]string{}
	for _, name := range sentWithLogin {
		if value, chosen := settings[name]; chosen {
			config.RuntimeParams[name] = value
			delete(settings, name)
		}
	}
	config.MaxProtocolMessageBodyLen = longestMessage
	config.Password = cmp.Or(u.Password, config.Password)
	config.Database = cmp.Or(config.Database, config.User)
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, server.ConnectWait)
	return &postgres{
		syntax: syntax{sql.PostgreSQL},
		Address: server.Address{
			Scheme: "postgres", Host: config.Host, Port: strconv.Itoa(int(config.Port)), Database: config.Database,
		},
		config: config, settings: settings, balancesLoad: given["load_balance_hosts"] == "random",
	}, nil
}

func (p *postgres) Login() string {
	return fmt.Sprint(p.config.User, p.config.RuntimeParams, p.settings,
		p.config.TLSConfig != nil, len(p.config.Fallbacks))
}
