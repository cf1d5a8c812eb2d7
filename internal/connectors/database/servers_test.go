package database

import (
	"errors"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/connectors/database/mysql"
	"github.com/riffle/riffle/internal/connectors/database/postgres"
)

func newPostgres(url string) (dialect.Dialect, error) { return postgres.New(url, os.Getenv) }

func TestOneDatabaseIsKnownHoweverItIsSpelt(t *testing.T) {
	for _, product := range []struct {
		scheme, port string
		new          func(string) (dialect.Dialect, error)
	}{{"postgres", "5432", newPostgres}, {"mysql", "3306", mysql.New}} {
		t.Setenv("PGPORT", "")
		at := func(rest string) dialect.Dialect {
			d, err := product.new(product.scheme + "://" + rest)
			require.NoError(t, err)
			return d
		}
		shop := at("me:a/b@c#d%@localhost/shop")
		assert.Equal(t, product.scheme+"://localhost:"+product.port+"/shop", shop.String())
		for rest, same := range map[string]bool{
			"you@127.0.0.1:" + product.port + "/shop": true, "me@[::1]/shop": true, "me@LOCALHOST/sh%6Fp": true,
			"me@localhost/Shop": false, "me@localhost:1/shop": false, "me@elsewhere/shop": false,
		} {
			assert.Equal(t, same, shop.Is(at(rest)), rest)
		}
	}
}

func TestStatementsThatWouldEndTheTransactionAreRefused(t *testing.T) {
	all := dialects(t)
	for d, verdicts := range map[dialect.Dialect]map[string]string{
		all[0]: {
			"\ufeffEND":                    "END cannot",
			`PRAGMA main."synchronous"(0)`: "PRAGMA synchronous cannot",
			"PRAGMA foreign_keys = 'No'":   "cannot be turned off",

			"PRAGMA journal_mode; PRAGMA foreign_keys = ON; SELECT 'COMMIT'": "",
		},
		all[1]: {
			"/* /* */ */ commit":           "COMMIT cannot",
			"SELECT 1; START TRANSACTION":  "START cannot",
			"SET LOCAL DateStyle = German": "how values are written",
			"COPY t FROM STDIN":            "use a source",
			"SELECT $1":                    "placeholder",
			"DO $x$ $$V $x$":               "between dollar quotes",
			"SELECT E'a'\n'$$V'":           "join them",

			"TRUNCATE t; CREATE INDEX ON t (a); SET search_path = s; SELECT a[1:2] ? 'b'; DO $$$$BEGIN NULL; END$$$$": "",
			"CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT 1; END; SELECT 2":                                    "",
		},
		all[2]: {
			"TRUNCATE t":                             "use DELETE FROM",
			"# now\ndrop index i ON t":               "DROP would commit",
			"/*!40000 ALTER TABLE t DISABLE KEYS */": "ALTER would commit",
			"/*+ hint */ COMMIT":                     "COMMIT cannot",
			"SET @a = 1, @@session.autocommit = 1":   "setting autocommit",
			"SET @later = 'SET sql_mode := 0'":       "setting sql_mode",
			"SET NAMES gbk":                          "setting NAMES",
			"SELECT ?":                               "placeholder",
			`SELECT '\$$V'`:                          "double the backslash",
			"SELECT /*! $$V */":                      "hold no quote",

			"CREATE TEMPORARY TABLE t (a int); DROP TEMPORARY TABLE t; SET foreign_key_checks = 0, @a := 'COMMIT'; CALL p()": "",
		},
	} {
		for sql, want := range verdicts {
			statements, err := compileWith(d, sql, "value")
			for _, s := range statements {
				err = errors.Join(err, d.CheckStatement(d.Code(s.SQL)))
			}
			if want == "" {
				assert.NoError(t, err, sql)
			} else {
				assert.ErrorContains(t, err, want, sql)
			}
		}
	}
}
