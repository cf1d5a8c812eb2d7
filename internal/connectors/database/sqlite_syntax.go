package database

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/riffle/riffle/internal/column"
)

// sqliteSyntax follows SQLite's own tokenizer.
type sqliteSyntax struct{}

// quote uses backticks, because SQLite takes an unknown name in double quotes for a text.
func (sqliteSyntax) quote(name string) string {
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}

func (sqliteSyntax) scan(sql string) ([]token, error) {
	if strings.ContainsRune(sql, 0) {
		return nil, errors.New("SQL cannot hold a zero byte; write char(0)")
	}
	var tokens []token
	start := 0
	for at := 0; at < len(sql); {
		t, length := tokenAt(sql, at)
		switch {
		case length < 0:
			return nil, fmt.Errorf("the quote that begins %s is never closed; close it, and double any quote inside", column.Quote(sql[at:]))
		case length == 0:
			at++
			continue
		}
		tokens = append(tokens, token{codeToken, sql[start:at]}, t)
		at += length
		start = at
	}
	return append(tokens, token{codeToken, sql[start:]}), nil
}

// tokenAt returns the token that begins at a place, and its length. That is 0 in
// plain code, and negative for a quote that is not closed.
func tokenAt(sql string, at int) (token, int) {
	switch rest := sql[at:]; {
	case rest[0] == ';':
		return token{semicolonToken, ";"}, 1
	case strings.HasPrefix(rest, "--"):
		return comment(rest, "\n")
	case strings.HasPrefix(rest, "/*"):
		return comment(rest, "*/")
	case rest[0] == '\'':
		return quotedToken(textToken, rest, 1, "'")
	case rest[0] == '"', rest[0] == '`':
		return quotedToken(nameToken, rest, 1, rest[:1])
	case rest[0] == '[':
		name, _, closed := strings.Cut(rest[1:], "]")
		if !closed {
			return token{}, -1
		}
		return token{nameToken, name}, len(name) + 2
	case rest[0]|0x20 == 'x' && strings.HasPrefix(rest[1:], "'") && (at == 0 || !isWordByte(sql[at-1])):
		return quotedToken(blobToken, rest, 2, "'")
	}
	return token{}, 0
}

// comment reads to the closing mark, or else to the end.
func comment(sql, closing string) (token, int) {
	_, rest, _ := strings.Cut(sql[2:], closing)
	return token{kind: commentToken}, len(sql) - len(rest)
}

// quotedToken reads from start to the first quote that is not doubled.
func quotedToken(kind tokenKind, sql string, start int, quote string) (token, int) {
	for at := start; ; at++ {
		next := strings.Index(sql[at:], quote)
		if next < 0 {
			return token{}, -1
		}
		if at += next + 1; !strings.HasPrefix(sql[at:], quote) {
			return token{kind, strings.ReplaceAll(sql[start:at-1], quote+quote, quote)}, at
		}
	}
}

// These match SQL whose comments are gone.
var (
	triggerStart       = regexp.MustCompile(`(?i)^\s*create\s+(temp(orary)?\s+)?trigger\b`)
	transactionControl = regexp.MustCompile(`(?i)^[\s\x{feff}]*(begin|commit|end|rollback|savepoint|release|vacuum)\b`)
	connectionSetting  = regexp.MustCompile("(?i)^pragma\\b[^=(]*\\b(?:(journal_mode|synchronous)\\b[`'\\s]*[=(]|(foreign_keys)\\b[`'\\s]*[=(][`'\\s]*(?:off|no|false|0))")
)

// isComplete knows that the body of a trigger holds semicolons, up to "; END".
func (sqliteSyntax) isComplete(sql string) bool {
	if !triggerStart.MatchString(sql) {
		return true
	}
	last := strings.LastIndexByte(sql, ';')
	return last >= 0 && strings.EqualFold(strings.TrimSpace(sql[last+1:]), "end")
}

func (sqliteSyntax) checkStatement(sql string) error {
	if match := transactionControl.FindStringSubmatch(sql); match != nil {
		return fmt.Errorf("%s cannot be used inside the run's transaction, which Riffle begins and commits; remove it", strings.ToUpper(match[1]))
	}
	switch match := connectionSetting.FindStringSubmatch(sql); {
	case match == nil:
		return nil
	case match[1] != "":
		return fmt.Errorf("PRAGMA %s cannot be set inside the run's transaction; remove it", match[1])
	}
	return errors.New("foreign keys cannot be turned off inside the run's transaction; PRAGMA defer_foreign_keys = ON puts their check off until the commit")
}
