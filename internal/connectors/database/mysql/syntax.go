package mysql

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/connectors/database/server"
)

// syntax follows MySQL's own tokenizer, under sqlMode.
type syntax struct{}

func (syntax) Quote(name string) string { return dialect.Enclose(name, "`") }

func (syntax) TokenAt(sql string, at int) (dialect.Token, int) {
	switch rest := sql[at:]; {
	case rest[0] == '`':
		return dialect.Quoted(dialect.NameToken, rest, 1)
	case rest[0] == '\'', rest[0] == '"':
		return dialect.Quoted(dialect.EscapedToken, rest, 1)
	case rest[0] == '#':
		return dialect.Comment(rest, 1, "\n")
	case strings.HasPrefix(rest, "--") && len(rest) > 2 && rest[2] > ' ':
		return dialect.Token{}, 0
	case strings.HasPrefix(rest, "/*!"), strings.HasPrefix(rest, "/*M!"), strings.HasPrefix(rest, "/*+"):
		t, length := dialect.Comment(rest, 2, "*/")
		t.Kind, t.Text = dialect.HintToken, rest[:length]
		return t, length
	}
	return dialect.StandardTokenAt(sql, at)
}

func (syntax) IsPlaceholder(code string, _ bool) bool { return code[0] == '?' }

// IsComplete is always true, because all that has a body would commit, and is refused.
func (syntax) IsComplete(string) bool { return true }

// These match SQL whose comments are gone.
var (
	// versionMark begins a comment that the server runs as code.
	versionMark        = regexp.MustCompile(`/\*M?!\d*|\*/`)
	transactionControl = regexp.MustCompile(`(?i)^(begin|start|commit|rollback|savepoint|release|xa)\b`)
	temporaryTable     = regexp.MustCompile(`(?i)^(create(\s+or\s+replace)?|drop)\s+temporary\b|^drop\s+prepare\b`)
	committing         = regexp.MustCompile(`(?i)^(create|alter|drop|rename|truncate|lock|unlock|grant|revoke|analyze|optimize|repair|check|flush|reset|cache|install|uninstall|change|stop|backup|load\s+index|set\s+password)\b`)
	setting            = regexp.MustCompile(`(?is)^set\s(?:\s*(names|charset|character\s+set)\b|.*?\b(sql_mode|autocommit|character_set_\w+)\W*=)`)
	// indirect runs statements that cannot be seen from here.
	indirect = regexp.MustCompile(`(?i)^(call|execute|set\s+statement)\b`)
)

func (syntax) CheckStatement(sql string) error {
	sql = strings.TrimSpace(versionMark.ReplaceAllString(sql, " "))
	if words := transactionControl.FindString(sql); words != "" {
		return dialect.ControlError(words)
	}
	if match := setting.FindStringSubmatch(sql); match != nil {
		return fmt.Errorf("setting %s would change how rows are written; remove it", match[1]+match[2])
	}
	switch words := strings.ToUpper(committing.FindString(sql)); {
	case words == "" || temporaryTable.MatchString(sql):
		return nil
	case words == "TRUNCATE":
		return errors.New(`in MySQL, TRUNCATE would commit the run's transaction half done; use DELETE FROM, or "truncate": true`)
	default:
		return fmt.Errorf("in MySQL, %s would commit the run's transaction half done; run it before or after Riffle", words)
	}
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
