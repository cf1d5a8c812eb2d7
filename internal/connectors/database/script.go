package database

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/property"
)

type tokenKind uint8

const (
	codeToken tokenKind = iota
	textToken
	blobToken
	nameToken
	commentToken
	semicolonToken
)

// A token is a stretch of SQL. The text of a quoted one is what it stands for,
// with neither quotes nor escapes.
type token struct {
	kind tokenKind
	text string
}

// A splitter cuts text at its references to parameters, and reports whether all
// have values.
type splitter func(text string) (pieces []property.Piece, known bool)

func asPlainText(text string) ([]property.Piece, bool) { return []property.Piece{{Text: text}}, true }

// errUnknown stands for SQL with a parameter that has no value, or is not declared.
var errUnknown = errors.New("a parameter has no value")

// A compiler turns SQL with parameters into statements. The SQL is cut into tokens
// before any value is looked at, and each token is written anew with its values
// inside. So no value can move the place where a token or a statement ends.
type compiler struct {
	syntax     syntax
	statements []statement
	sql        []byte
	args       []driver.Value
	// standing is the parameter that the SQL so far ends with, if it is bound or quoted.
	standing *property.Parameter
	unknown  bool
}

func compile(s syntax, sql string, split splitter) ([]statement, error) {
	c := compiler{syntax: s}
	err := c.add(sql, split)
	if c.endStatement(); c.unknown {
		return nil, errUnknown
	}
	return c.statements, err
}

func (c *compiler) add(sql string, split splitter) error {
	tokens, err := c.syntax.scan(sql)
	for i := 0; err == nil && i < len(tokens); i++ {
		err = c.addToken(tokens[i], split)
	}
	return err
}

func (c *compiler) addToken(t token, split splitter) error {
	switch {
	case t.kind == commentToken:
		c.write(" ")
		return nil
	case t.kind == semicolonToken && c.syntax.isComplete(column.View(c.sql)):
		c.endStatement()
		return nil
	}
	pieces, known := split(t.text)
	if c.unknown = c.unknown || !known; !known {
		return nil
	}
	if t.kind != codeToken && t.kind != semicolonToken {
		return c.addQuoted(t.kind, pieces)
	}
	for _, piece := range pieces {
		if err := c.addCode(piece.Text); err != nil {
			return err
		}
		if piece.Parameter != nil {
			if err := c.addParameter(piece.Parameter); err != nil {
				return err
			}
		}
	}
	return nil
}

var hexadecimal = regexp.MustCompile(`^[0-9a-fA-F]*$`)

func (c *compiler) addQuoted(kind tokenKind, pieces []property.Piece) error {
	var content strings.Builder
	for _, piece := range pieces {
		if content.WriteString(piece.Text); piece.Parameter != nil {
			content.WriteString(piece.Parameter.Text())
		}
	}
	switch text := content.String(); {
	case strings.ContainsRune(text, 0):
		return errors.New("a parameter with a zero byte cannot stand in quotes, nor be a name; take the quotes away to have it bound")
	case kind == nameToken:
		c.write(c.syntax.quote(text))
	case kind == textToken:
		c.write("'" + strings.ReplaceAll(text, "'", "''") + "'")
	case hexadecimal.MatchString(text):
		c.write("x'" + text + "'")
	default:
		return errors.New("x'…' can hold only hexadecimal digits; correct it, or use a parameter of type binary without quotes")
	}
	return nil
}

func (c *compiler) addCode(code string) error {
	if code == "" {
		return nil
	}
	if c.standing != nil && isWordByte(code[0]) {
		return gluedError(c.standing)
	}
	inWord := c.endsInWord()
	for i := range len(code) {
		if strings.IndexByte("?:@#", code[i]) >= 0 || code[i] == '$' && !inWord {
			return fmt.Errorf("%s begins a placeholder that nothing would fill; declare a parameter, and write it as $$Name", column.Quote(strings.Fields(code[i:])[0]))
		}
		inWord = isWordByte(code[i])
	}
	c.write(code)
	return nil
}

func (c *compiler) addParameter(p *property.Parameter) error {
	switch {
	case p.Use == property.AsSQL || p.Use == property.AsExpression:
		if err := c.add(p.Text(), asPlainText); err != nil {
			return fmt.Errorf("in the value of %s, %w", p.Name, err)
		}
		return nil
	case c.standing != nil || c.endsInWord():
		return gluedError(p)
	case p.Use == property.AsIdentifier:
		if err := c.addQuoted(nameToken, []property.Piece{{Parameter: p}}); err != nil {
			return err
		}
	default:
		placeholder, value := c.syntax.bind(p.Value)
		c.write(placeholder)
		c.args = append(c.args, value)
	}
	c.standing = p
	return nil
}

func gluedError(p *property.Parameter) error {
	return fmt.Errorf(`$$%s touches the word beside it; put a blank between them, or make one name of them in double quotes, as in "sales_$${%[1]s}"`, p.Name)
}

func isWordByte(c byte) bool {
	return c >= 0x80 || c == '_' || c == '$' || c-'0' < 10 || (c|0x20)-'a' < 26
}

func (c *compiler) endsInWord() bool { return len(c.sql) > 0 && isWordByte(c.sql[len(c.sql)-1]) }

// write adds text, with a blank before it where it would else join what is there
// into a comment or a longer token.
func (c *compiler) write(text string) {
	if n := len(c.sql); n > 0 {
		switch string([]byte{c.sql[n-1], text[0]}) {
		case "--", "/*", "''", "``", `""`, "x'", "X'":
			c.sql = append(c.sql, ' ')
		}
	}
	c.sql, c.standing = append(c.sql, text...), nil
}

func (c *compiler) endStatement() {
	if sql := strings.Trim(string(c.sql), " \t\r\n\f"); sql != "" {
		c.statements = append(c.statements, statement{sql: sql, args: c.args})
	}
	c.sql, c.args, c.standing = c.sql[:0], nil, nil
}

// bindSQL compiles the SQL of a property, and reports whether it is known and sound.
func bindSQL(b *operator.Binder, s syntax, name string, code property.Code) ([]statement, bool) {
	if !code.Known {
		return nil, false
	}
	statements, err := compile(s, code.Value, func(text string) ([]property.Piece, bool) {
		return b.Parameters.Split(text, code.At, b.Report)
	})
	if err != nil && !errors.Is(err, errUnknown) {
		b.Errorf(code.At, "%s: %v", name, err)
	}
	return statements, err == nil
}

// A script is a node's preSql or postSql.
type script struct {
	name       string
	statements []statement
}

func bindScript(b *operator.Binder, s syntax, name string, codes []property.Code) script {
	bound := script{name: name}
	for _, code := range codes {
		statements, _ := bindSQL(b, s, name, code)
		for _, one := range statements {
			if err := s.checkStatement(one.sql); err != nil {
				b.Errorf(code.At, "%s: %v", name, err)
			}
		}
		bound.statements = append(bound.statements, statements...)
	}
	return bound
}

func (s script) isEmpty() bool { return len(s.statements) == 0 }

func (s script) run(ctx context.Context, conn connection) error {
	for i, one := range s.statements {
		if _, err := conn.execute(ctx, one); err != nil {
			return fmt.Errorf("statement %d of %s failed: %w", i+1, s.name, err)
		}
	}
	return nil
}
