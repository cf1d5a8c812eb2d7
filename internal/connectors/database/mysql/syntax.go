package mysql

import (
	"cmp"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/connectors/database/server"
	"github.com/riffle/riffle/internal/sql"
)

type syntax struct{ *sql.Lexicon }

// HasBody is always false, because all that has a body would commit, and is refused.
func (syntax) HasBody(sql.Tokens) bool { return false }

// committing lists how the statements begin that commit the transaction.
var committing = []string{
	"create", "alter", "drop", "rename", "truncate", "lock", "unlock", "grant", "revoke", "analyze", "optimize", "repair",
	"check", "flush", "reset", "cache", "install", "uninstall", "change", "stop", "backup", "load index", "set password",
}

func (s syntax) CheckStatement(code sql.Tokens) error {
	if err := dialect.RefuseControl(code, "start", "xa"); err != nil {
		return err
	}
	if code.Begins("set") {
		if name := cmp.Or(code[1:].Leading("names", "charset", "character set").String(), s.fixedVariable(code)); name != "" {
			return fmt.Errorf("setting %s would change how rows are written; remove it", name)
		}
	}
	isTemporary := code.Begins("create temporary", "create or replace temporary", "drop temporary", "drop prepare")
	switch words := strings.ToUpper(code.Leading(committing...).String()); {
	case words == "" || isTemporary:
		return nil
	case words == "TRUNCATE":
		return errors.New(`in MySQL, TRUNCATE would commit the run's transaction half done; use DELETE FROM, or "truncate": true`)
	default:
		return fmt.Errorf("in MySQL, %s would commit the run's transaction half done; run it before or after Riffle", words)
	}
}

// fixedVariable returns the first variable that a SET assigns and that must stay as Riffle has set it, or "".
// It looks into strings too, which may be prepared as statements.
func (s syntax) fixedVariable(code sql.Tokens) string {
	for i, t := range code {
		name := strings.ToLower(t.Value())
		isFixed := name == "sql_mode" || name == "autocommit" || strings.HasPrefix(name, "character_set_")
		if isFixed && code.Get(i+1).Is("=", ":=") {
			return t.Value()
		}
		if t.Kind == sql.EscapedString {
			if inner := s.fixedVariable(s.Code(t.Value())); inner != "" {
				return inner
			}
		}
	}
	return ""
}

// Bind casts what the driver can send only as text. A whole number needs none, so it will do for LIMIT.
func (syntax) Bind(v *column.Vector, _ int) (string, driver.Value, error) {
	switch t := v.Type; {
	case v.Nulls[0]:
		return "?", nil, nil
	case t.IsWhole(), t.Kind == column.Boolean:
		return "?", v.Ints[0], nil
	case dialect.IsDecimal(t):
		return fmt.Sprintf("CAST(? AS DECIMAL(%d,%d))", t.Size, t.Scale), v.Text(0), nil
	case t.Kind == column.Double:
		return "?", v.Floats[0], nil
	case t.Kind == column.Date:
		return "CAST(? AS DATE)", v.Text(0), nil
	case t.Kind == column.Datetime:
		return "CAST(? AS DATETIME(6))", v.Text(0), server.CheckParameter(v)
	case t.Kind == column.Binary:
		return "CAST(? AS BINARY)", []byte(v.Strings[0]), nil
	}
	return "?", v.Text(0), nil
}
