package sqlite

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/riffle/riffle/internal/connectors/database/dialect"
)

// syntax follows SQLite's own tokenizer.
type syntax struct{}

// Quote uses backticks, because SQLite takes an unknown name in double quotes for a text.
func (syntax) Quote(name string) string { return dialect.Enclose(name, "`") }

func (syntax) TokenAt(sql string, at int) (dialect.Token, int) {
	switch rest := sql[at:]; rest[0] {
	case '`':
		return dialect.Quoted(dialect.NameToken, rest, 1)
	case '[':
		name, _, closed := strings.Cut(rest[1:], "]")
		if !closed {
			return dialect.Token{}, -1
		}
		return dialect.Token{Kind: dialect.NameToken, Text: name}, len(name) + 2
	}
	return dialect.StandardTokenAt(sql, at)
}

func (syntax) IsPlaceholder(code string, inWord bool) bool {
	return strings.IndexByte("?:@#", code[0]) >= 0 || code[0] == '$' && !inWord
}

// These match SQL whose comments are gone.
var (
	triggerStart       = regexp.MustCompile(`(?i)^\s*create\s+(temp(orary)?\s+)?trigger\b`)
	transactionControl = regexp.MustCompile(`(?i)^[\s\x{feff}]*(begin|commit|end|rollback|savepoint|release|vacuum)\b`)
	connectionSetting  = regexp.MustCompile("(?i)^pragma\\b[^=(]*\\b(?:(journal_mode|synchronous)\\b[`'\\s]*[=(]|(foreign_keys)\\b[`'\\s]*[=(][`'\\s]*(?:off|no|false|0))")
)

// IsComplete knows that the body of a trigger holds semicolons, up to "; END".
func (syntax) IsComplete(sql string) bool {
	return !triggerStart.MatchString(sql) || dialect.EndsBlock(sql)
}

func (syntax) CheckStatement(sql string) error {
	if match := transactionControl.FindStringSubmatch(sql); match != nil {
		return dialect.ControlError(match[1])
	}
	switch match := connectionSetting.FindStringSubmatch(sql); {
	case match == nil:
		return nil
	case match[1] != "":
		return fmt.Errorf("PRAGMA %s cannot be set inside the run's transaction; remove it", match[1])
	}
	return errors.New("foreign keys cannot be turned off inside the run's transaction; PRAGMA defer_foreign_keys = ON puts their check off until the commit")
}
