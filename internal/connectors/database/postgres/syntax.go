package postgres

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

// syntax follows PostgreSQL's own tokenizer.
type syntax struct{}

func (syntax) Quote(name string) string { return dialect.Enclose(name, `"`) }

func (syntax) TokenAt(sql string, at int) (dialect.Token, int) {
	switch rest := sql[at:]; {
	case strings.HasPrefix(rest, "/*"):
		return nestedComment(rest)
	case dialect.HasQuoteAfter('e', sql, at):
		t, length := dialect.Quoted(dialect.EscapedToken, rest, 2)
		t.Prefix = " E"
		return t, length
	case rest[0] == '$' && (at == 0 || !dialect.IsWordByte(sql[at-1])):
		return dollarQuoted(rest)
	}
	return dialect.StandardTokenAt(sql, at)
}

func nestedComment(sql string) (dialect.Token, int) {
	at := 2
	for depth := 1; depth > 0 && at < len(sql); at++ {
		if strings.HasPrefix(sql[at:], "/*") {
			depth, at = depth+1, at+1
		} else if strings.HasPrefix(sql[at:], "*/") {
			depth, at = depth-1, at+1
		}
	}
	return dialect.Token{Kind: dialect.CommentToken}, at
}

var (
	dollarTag = regexp.MustCompile(`^\$[\pL_][\pL\pN_]*\$`)
	// dollars is a parameter's start, which is in group 1, or else a mark with no tag.
	dollars = regexp.MustCompile(`\$\$(?:\$\$|([\pL_{]))?`)
)

// dollarQuoted takes $$ before a name for a parameter, and $$$$ for $$, as all texts do.
func dollarQuoted(sql string) (dialect.Token, int) {
	if tag := dollarTag.FindString(sql); tag != "" {
		body, _, closed := strings.Cut(sql[len(tag):], tag)
		if !closed {
			return dialect.Token{}, -1
		}
		return dialect.Token{Kind: dialect.BodyToken, Text: body}, len(body) + 2*len(tag)
	}
	if !strings.HasPrefix(sql, "$$") {
		return dialect.Token{}, 0
	}
	opening := dollars.FindStringSubmatchIndex(sql)
	if opening[2] >= 0 {
		return dialect.Token{}, 0
	}
	for at := opening[1]; ; {
		mark := dollars.FindStringSubmatchIndex(sql[at:])
		if mark == nil {
			return dialect.Token{}, -1
		}
		if mark[2] < 0 {
			return dialect.Token{Kind: dialect.BodyToken, Text: sql[opening[1] : at+mark[0]]}, at + mark[1]
		}
		at += mark[1]
	}
}

// IsPlaceholder also counts a stray $, which could pair with another into a quote.
func (syntax) IsPlaceholder(code string, inWord bool) bool { return code[0] == '$' && !inWord }

// These match SQL whose comments are gone.
var (
	atomicBody         = regexp.MustCompile(`(?is)^\s*create\s+(or\s+replace\s+)?(function|procedure)\b.*\bbegin\s+atomic\b`)
	transactionControl = regexp.MustCompile(`(?i)^(begin|start|commit|end|abort|rollback|savepoint|release|vacuum|discard\s+all|prepare\s+transaction)\b`)
	setting            = regexp.MustCompile(`(?i)^(?:re)?set\s+(?:session\s+|local\s+)?"?(\w+)`)
	clientCopy         = regexp.MustCompile(`(?is)^copy\b.*\b(from\s+stdin|to\s+stdout)\b`)
)

func (syntax) IsComplete(sql string) bool {
	return !atomicBody.MatchString(sql) || dialect.EndsBlock(sql)
}

func (syntax) CheckStatement(sql string) error {
	if words := transactionControl.FindString(sql); words != "" {
		return dialect.ControlError(words)
	}
	if clientCopy.MatchString(sql) {
		return errors.New("COPY cannot use STDIN or STDOUT here; use a source or a target")
	}
	if match := setting.FindStringSubmatch(sql); match != nil {
		if name := strings.ToLower(match[1]); fixed[name] != "" || name == "names" || name == "all" {
			return fmt.Errorf("%s would change how values are written; remove it", match[0])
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
