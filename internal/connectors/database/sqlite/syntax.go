package sqlite

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/sql"
)

type syntax struct{ *sql.Lexicon }

func (syntax) HasBody(code sql.Tokens) bool { return creates("trigger", code) }

// creates reports whether a statement creates that kind of object, for good or for the connection.
func creates(kind string, code sql.Tokens) bool {
	return code.Begins("create") && code[1:].Skip("temp", "temporary").Begins(kind)
}

func (syntax) CheckStatement(code sql.Tokens) error {
	if code.Begins("pragma") {
		return checkPragma(code)
	}
	return dialect.RefuseControl(code, "end", "vacuum")
}

// checkPragma refuses the settings that SQLite would ignore or refuse in a transaction.
func checkPragma(code sql.Tokens) error {
	assignment := code.Index("=", "==", "(")
	if assignment < 0 {
		return nil
	}
	name := code[assignment-1].Value()
	value := strings.ToLower(strings.TrimSpace(code.Get(assignment + 1).Value()))
	isOff := slices.ContainsFunc([]string{"off", "no", "false", "0"}, func(off string) bool {
		return strings.HasPrefix(value, off)
	})
	switch {
	case strings.EqualFold(name, "journal_mode"), strings.EqualFold(name, "synchronous"):
		return fmt.Errorf("PRAGMA %s cannot be set inside the run's transaction; remove it", name)
	case strings.EqualFold(name, "foreign_keys") && isOff:
		return errors.New("foreign keys cannot be turned off inside the run's transaction; " +
			"PRAGMA defer_foreign_keys = ON puts their check off until the commit")
	}
	return nil
}
