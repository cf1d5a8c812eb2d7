package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/connectors/database/server"
	"github.com/riffle/riffle/internal/operator"
)

// cures goes by SQLSTATE, or by its class.
var cures = map[string]string{
	"08": server.CureLost, "57P01": server.CureLost, "28": server.CureLogin, "42501": server.CurePrivileges,
	"3D000": server.CureNoDatabase, "3F000": server.CureNoSchema, "40": server.CureConflict, "55P03": server.CureLocked,
	"53100": server.CureFull, "25006": server.CureReadOnly,
	"42703": "check the name and its letter case, and write texts in single quotes",
	"42P18": "say which type the parameter has, as in CAST($$Name AS text)",
	"57014": "if the server's limit is too short, set statement_timeout=0 in the connection",
	"25P03": "the transaction waits while rows are sorted or read, " +
		"so set idle_in_transaction_session_timeout=0 in the connection",
}

// isAboutValues reports whether an error is one of data, of a constraint, of a view's
// check, raised by a trigger, or of a value too long for its index.
func isAboutValues(code string) bool {
	switch code[:min(2, len(code))] {
	case "22", "23", "44", "P0":
		return true
	}
	return code == "54000"
}

func message(e *pgconn.PgError) error {
	text := e.Message
	if more := strings.TrimSpace(e.Detail + " " + e.Hint); more != "" {
		text += " (" + strings.ReplaceAll(column.Truncate(more, 4*column.LongestQuote), "\n", " ") + ")"
	}
	return errors.New(text)
}

func (p *postgres) explainAnswer(e *pgconn.PgError) error {
	return p.Cured(message(e), cmp.Or(cures[e.Code], cures[e.Code[:min(2, len(e.Code))]]))
}

func (p *postgres) explainConnect(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return operator.ErrStopped
	}
	answer, answered := errors.AsType[*pgconn.PgError](err)
	// pg_hba.conf may turn away with TLS a user whom it would let in without.
	const notInHBA = "28000"
	switch lacksTLS := errors.Is(err, errNoTLS); {
	case lacksTLS && !answered:
		return p.Cured(errNoTLS, cureNoTLS)
	case lacksTLS && answer.Code == notInHBA:
		return p.Cured(message(answer), server.CureLogin+" with TLS; sslmode=disable would go without")
	case answered:
		return p.explainAnswer(answer)
	}
	// There is a line for each try: with TLS and without, and at each address.
	lines := strings.Split(err.Error(), "\n")
	last := strings.TrimSpace(lines[len(lines)-1])
	cure := server.CureUnreachable
	if pgconn.Timeout(err) || errors.Is(err, context.DeadlineExceeded) {
		last = fmt.Sprintf("no answer within %v", p.config.ConnectTimeout)
	} else if strings.Contains(strings.ToLower(last), "tls") {
		cure = "check sslmode and sslrootcert in the connection"
	}
	return p.Cured(errors.New(last), cure)
}

// explainFatal is explain for a statement that has nothing to do with a row.
func (c *connection) explainFatal(ctx context.Context, err error) error {
	if answer, ok := errors.AsType[*pgconn.PgError](err); ok && ctx.Err() == nil {
		return c.explainAnswer(answer)
	}
	return c.explain(ctx, err)
}

// explain adds the cure to an error of the driver.
func (c *connection) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		c.abandoned = true
		return operator.ErrStopped
	}
	if _, tooLong := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); tooLong {
		return c.Cured(errors.New("a row has more than 64MB, which is the limit"), "leave the long column out")
	}
	switch answer, ok := errors.AsType[*pgconn.PgError](err); {
	case !ok:
		return c.Cured(err, server.CureLost)
	case isAboutValues(answer.Code):
		return dialect.Refusal{Cause: message(answer)}
	default:
		return c.explainAnswer(answer)
	}
}
