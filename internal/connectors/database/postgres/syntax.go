package postgres

import (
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

func (syntax) HasBody(code sql.Tokens) bool {
	isRoutine := code.Begins("create") && code[1:].Skip("or", "replace").Begins("function", "procedure")
	return isRoutine && code.Index("begin atomic") >= 0
}

func (syntax) CheckStatement(code sql.Tokens) error {
	if err := dialect.RefuseControl(code, "start", "end", "abort", "vacuum", "discard all", "prepare transaction"); err != nil {
		return err
	}
	if code.Begins("copy") && code.Index("from stdin", "to stdout") >= 0 {
		return errors.New("COPY cannot use STDIN or STDOUT here; use a source or a target")
	}
	if words := code.Leading("set session", "set local", "set", "reset"); words != nil {
		name := strings.ToLower(code.Get(len(words)).Value())
		if fixed[name] != "" || name == "names" || name == "all" {
			return fmt.Errorf("%s would change how values are written; remove it", code[:len(words)+1])
		}
	}
	return nil
}

// Bind leaves the type of a string to the server, which then compares it with a
// column of any type, as it does a literal.
func (syntax) Bind(v *column.Vector, n int) (string, driver.Value, error) {
	placeholder := fmt.Sprintf("$%d", n)
	switch t := v.Type; {
	case dialect.IsDecimal(t):
		placeholder = "CAST(" + placeholder + " AS numeric)"
	case t.Kind != column.String:
		placeholder = "CAST(" + placeholder + " AS " + columnType(t) + ")"
	}
	switch {
	case v.Nulls[0]:
		return placeholder, nil, nil
	case v.Type.Kind == column.Binary:
		return placeholder, `\x` + v.Text(0), nil
	}
	return placeholder, v.Text(0), server.CheckParameter(v)
}
