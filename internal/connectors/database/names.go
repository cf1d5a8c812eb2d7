// Package database is the source and the target for SQL databases.
//
// The nodes of a run that name one database share a database value. It fixes the
// order in which they work (order.go), hands its one connection from each to the
// next (turns.go), and holds the transaction that all of them write in
// (transaction.go). What is particular to one product stands behind package
// dialect, in the package named after it.
package database

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/connectors/database/mysql"
	"github.com/riffle/riffle/internal/connectors/database/postgres"
	"github.com/riffle/riffle/internal/connectors/database/sqlite"
	"github.com/riffle/riffle/internal/connectors/files"
	"github.com/riffle/riffle/internal/operator"
)

var scheme = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+]+):`)

const connectionForms = `"sqlite:shop.db", "postgres://user:password@host/shop" or "mysql://user:password@host/shop"`

// bindConnection returns the database that a connection names, or nil if the text
// is faulty or waits for a parameter.
func bindConnection(b *operator.Binder, text property.Text) dialect.Dialect {
	if !text.Known {
		return nil
	}
	prefix := scheme.FindString(text.Value)
	var d dialect.Dialect
	var err error
	switch strings.ToLower(prefix) {
	case "sqlite:":
		d, err = sqlite.New(text.Value[len(prefix):])
	case "postgres:", "postgresql:":
		d, err = postgres.New(text.Value, b.Getenv)
	case "mysql:", "mariadb:":
		d, err = mysql.New(text.Value)
	case "":
		err = errors.New("the connection does not say what kind of database it is; write it as in " + connectionForms)
	default:
		err = fmt.Errorf("connections that begin with %q are not supported; "+
			"begin it with sqlite:, postgres: or mysql: instead", prefix)
	}
	if err != nil {
		b.Errorf(text.At, "%v", err)
		return nil
	}
	return d
}

// guardFiles keeps the run's file targets from a SQLite database and its journals.
func guardFiles(b *operator.Binder, r *operator.Resources, d dialect.Dialect) {
	if !isSQLite(d) {
		return
	}
	for _, suffix := range []string{"", "-journal", "-wal", "-shm"} {
		if err := files.Guard(r, d.String()+suffix, "part of the database that "+b.Name+" uses"); err != nil {
			b.Errorf(b.At("connection"), "%v", err)
		}
	}
}

var qualifiedName = regexp.MustCompile(`(?s)^(?:("(?:[^"]|"")*"|[^".]*)\.)?("(?:[^"]|"")*"|.*)$`)

// bindTableName reads "table" or "schema.table", where either part may stand in
// double quotes. It reports whether the name is known and sound.
func bindTableName(b *operator.Binder, text property.Text) (dialect.TableName, bool) {
	if !text.Known {
		return dialect.TableName{}, false
	}
	parts := qualifiedName.FindStringSubmatch(text.Value)
	name := dialect.TableName{Schema: unquote(parts[1]), Table: unquote(parts[2])}
	name.Exact = name.Schema != parts[1] || name.Table != parts[2]
	if strings.TrimSpace(name.Table) == "" || strings.ContainsRune(text.Value, 0) {
		b.Errorf(text.At, `%q is not the name of a table; write it as in "orders" or "sales.orders"`, text.Value)
		return name, false
	}
	return name, true
}

func unquote(name string) string {
	if len(name) < 2 || name[0] != '"' || name[len(name)-1] != '"' {
		return name
	}
	return strings.ReplaceAll(name[1:len(name)-1], `""`, `"`)
}
