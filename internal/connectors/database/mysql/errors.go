package mysql

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	gomysql "github.com/go-sql-driver/mysql"

	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/connectors/database/server"
	"github.com/riffle/riffle/internal/operator"
)

// The numbers of the errors that are looked for.
const (
	duplicateName = 1060
	duplicateKey  = 1062
	noSuchTable   = 1146
	noSavepoint   = 1305
)

var cures = map[uint16]string{
	1044: server.CurePrivileges, 1142: server.CurePrivileges, 1143: server.CurePrivileges, 1227: server.CurePrivileges,
	1045: server.CureLogin, 1130: server.CureLogin, 1698: server.CureLogin, 1049: server.CureNoDatabase,
	1205: server.CureLocked, 1213: server.CureConflict,
	1021: server.CureFull, 1114: server.CureFull,
	1290: server.CureReadOnly, 1792: server.CureReadOnly, 1053: server.CureLost, 1927: server.CureLost,
	1071: "give the key's strings a length, as in string(100); together they may have about 750 characters",
	1153: packetCure, 1301: packetCure,
	1412: "it was made or altered during the run, so run again; with binlog_format=STATEMENT, create a new table first",
	1425: "write the field as a string, or with fewer decimals",
	1298: "load the server's time zone tables, or give an offset such as +01:00",
}

const packetCure = "raise max_allowed_packet on the server"

// objections lists the errors about a row whose SQLSTATE does not say so: a row too
// large, data cut, a character that the column lacks, no default, a wrong value, a
// view's check, no partition, a SIGNAL, and a CHECK.
var objections = []uint16{1118, 1265, 1267, 3988, 1364, 1366, 1367, 1369, 1526, 1644, 3819}

func isAboutValues(e *gomysql.MySQLError) bool {
	class := string(e.SQLState[:2])
	return class == "22" || class == "23" || slices.Contains(objections, e.Number)
}

// An answer is an error of the server, in its own words.
type answer struct{ *gomysql.MySQLError }

func (a answer) Error() string { return a.Message }

// numberOf returns the number of the server's error, or else 0.
func numberOf(err error) uint16 {
	if a, ok := errors.AsType[answer](err); ok {
		return a.Number
	}
	return 0
}

func (m *mysql) explainConnect(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return operator.ErrStopped
	}
	if e, ok := errors.AsType[*gomysql.MySQLError](err); ok {
		return m.Cured(answer{e}, cures[e.Number])
	}
	if errors.Is(err, gomysql.ErrNoTLS) && !m.choseTLS {
		return m.Cured(errors.New("the server is on another host, and has no TLS"),
			"turn TLS on in the server or, to send the login and the rows unencrypted, add tls=false to the connection")
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("no answer within %v", m.config.Timeout)
	}
	if strings.Contains(strings.ToLower(err.Error()), "tls") {
		return m.Cured(err, "check tls in the connection, and the server's certificate")
	}
	return m.Cured(err, server.CureUnreachable)
}

// explain adds the cure to an error of the driver. Some errors roll the transaction
// back, so it is trusted only after those that are known not to.
func (c *connection) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	e, answered := errors.AsType[*gomysql.MySQLError](err)
	switch {
	case ctx.Err() != nil:
		c.began, c.abandoned = false, true
		return operator.ErrStopped
	case !answered:
		c.began = false
		return c.Cured(err, server.CureLost)
	case isAboutValues(e):
		return dialect.Refusal{Cause: answer{e}}
	}
	c.began = c.began && e.Number == noSuchTable
	return c.Cured(answer{e}, cures[e.Number])
}
