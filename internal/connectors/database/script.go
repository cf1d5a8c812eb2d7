package database

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/connectors/database/dialect"
	"github.com/riffle/riffle/internal/operator"
)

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
	syntax     dialect.Syntax
	statements []dialect.Statement
	sql        []byte
	args       []driver.Value
	// standing is the parameter that the SQL so far ends with, if it is bound or quoted.
	standing *property.Parameter
	// afterEscaped is set if only blanks follow a text with an escape prefix.
	afterEscaped bool
	unknown      bool
}

func compile(s dialect.Syntax, sql string, split splitter) ([]dialect.Statement, error) {
	c := compiler{syntax: s}
	err := c.add(sql, split)
	if c.endStatement(); c.unknown {
		return nil, errUnknown
	}
	return c.statements, err
}

func (c *compiler) add(sql string, split splitter) error {
	tokens, err := dialect.Scan(c.syntax, sql)
	for i := 0; err == nil && i < len(tokens); i++ {
		err = c.addToken(tokens[i], split)
	}
	return err
}

func (c *compiler) addToken(t dialect.Token, split splitter) error {
	switch {
	case t.Kind == dialect.CommentToken:
		c.write(" ")
		return nil
	case t.Kind == dialect.HintToken:
		return c.addHint(t.Text)
	case t.Kind == dialect.SemicolonToken && c.syntax.IsComplete(column.View(c.sql)):
		c.endStatement()
		return nil
	}
	pieces, known := split(t.Text)
	if c.unknown = c.unknown || !known; !known {
		return nil
	}
	if t.Kind != dialect.CodeToken && t.Kind != dialect.SemicolonToken {
		return c.addQuoted(t, pieces)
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

var unsafeInHint = regexp.MustCompile("['\"`#?]|--|/\\*|\\$\\$")

// addHint keeps a comment only if the server is sure to end it where it seems to end.
func (c *compiler) addHint(text string) error {
	if body, closed := strings.CutSuffix(text[2:], "*/"); !closed || unsafeInHint.MatchString(body) {
		return fmt.Errorf("the server reads the comment %s, so it must be closed, and hold no quote, parameter or other comment", column.Quote(text))
	}
	c.write(text)
	return nil
}

var hexadecimal = regexp.MustCompile(`^[0-9a-fA-F]*$`)

func (c *compiler) addQuoted(t dialect.Token, pieces []property.Piece) error {
	text, err := fill(t.Kind, pieces)
	switch {
	case err != nil:
		return err
	case strings.ContainsRune(text, 0):
		return errors.New("a parameter with a zero byte cannot stand in quotes, nor be a name; take the quotes away to have it bound")
	case t.Kind == dialect.NameToken:
		c.write(c.syntax.Quote(text))
	case t.Kind == dialect.BlobToken && !hexadecimal.MatchString(text):
		return errors.New("x'…' can hold only hexadecimal digits; correct it, or use a parameter of type binary without quotes")
	case t.Kind == dialect.BlobToken:
		c.write("x'" + text + "'")
	case c.afterEscaped:
		// It would be read as more of that text, and its backslashes as escapes.
		return errors.New("a text cannot follow an E'…' directly; join them with ||")
	default:
		c.write(t.Prefix + dialect.Enclose(text, "'"))
		c.afterEscaped = t.Prefix != ""
	}
	return nil
}

// fill puts the values of parameters into what stands in quotes.
func fill(kind dialect.TokenKind, pieces []property.Piece) (string, error) {
	var text strings.Builder
	for _, piece := range pieces {
		text.WriteString(piece.Text)
		switch p := piece.Parameter; {
		case p == nil:
		case kind == dialect.BodyToken && p.Use != property.AsSQL:
			return "", fmt.Errorf("$$%s stands between dollar quotes, where its value would be taken for code; "+
				"store it first with set_config and read it with current_setting, or begin the quoted text with a blank if it is no parameter", p.Name)
		case kind != dialect.EscapedToken:
			text.WriteString(p.Text())
		case (text.Len()-len(strings.TrimRight(text.String(), `\`)))%2 == 1:
			return "", fmt.Errorf("the backslash before $$%s would escape part of its value; double the backslash", p.Name)
		default:
			text.WriteString(strings.ReplaceAll(p.Text(), `\`, `\\`))
		}
	}
	return text.String(), nil
}

func (c *compiler) addCode(code string) error {
	if code == "" {
		return nil
	}
	if c.standing != nil && dialect.IsWordByte(code[0]) {
		return c.gluedError(c.standing)
	}
	inWord := c.endsInWord()
	for i := range len(code) {
		if c.syntax.IsPlaceholder(code[i:], inWord) {
			return fmt.Errorf("%s begins a placeholder that nothing would fill; declare a parameter, and write it as $$Name", column.Quote(strings.Fields(code[i:])[0]))
		}
		inWord = dialect.IsWordByte(code[i])
	}
	// In MySQL these are minus signs, but a blank in place of a comment after them would make them one.
	c.write(strings.ReplaceAll(code, "--", "- - "))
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
		return c.gluedError(p)
	case p.Use == property.AsIdentifier:
		if err := c.addQuoted(dialect.Token{Kind: dialect.NameToken}, []property.Piece{{Parameter: p}}); err != nil {
			return err
		}
	default:
		placeholder, value, err := c.syntax.Bind(p.Value, len(c.args)+1)
		if err != nil {
			return fmt.Errorf("cannot bind $$%s: %w", p.Name, err)
		}
		c.write(placeholder)
		c.args = append(c.args, value)
	}
	c.standing = p
	return nil
}

func (c *compiler) gluedError(p *property.Parameter) error {
	return fmt.Errorf("$$%s touches the word beside it; put a blank between them, or make one name of them in quotes, as in %s", p.Name, c.syntax.Quote("sales_$${"+p.Name+"}"))
}

func (c *compiler) endsInWord() bool {
	return len(c.sql) > 0 && dialect.IsWordByte(c.sql[len(c.sql)-1])
}

// write adds text, with a blank before it where it would else join what is there
// into a comment or a longer token.
func (c *compiler) write(text string) {
	if n := len(c.sql); n > 0 {
		switch string([]byte{c.sql[n-1], text[0]}) {
		case "--", "/*", "''", "``", `""`, "x'", "X'", "e'", "E'":
			c.sql = append(c.sql, ' ')
		}
	}
	c.sql, c.standing = append(c.sql, text...), nil
	c.afterEscaped = c.afterEscaped && strings.TrimSpace(text) == ""
}

func (c *compiler) endStatement() {
	if sql := strings.Trim(string(c.sql), " \t\r\n\f"); sql != "" {
		c.statements = append(c.statements, dialect.Statement{SQL: sql, Args: c.args})
	}
	c.sql, c.args, c.standing, c.afterEscaped = c.sql[:0], nil, nil, false
}

// bindSQL compiles the SQL of a property, and reports whether it is known and sound.
func bindSQL(b *operator.Binder, s dialect.Syntax, name string, code property.Code) ([]dialect.Statement, bool) {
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
	statements []dialect.Statement
}

func bindScript(b *operator.Binder, s dialect.Syntax, name string, codes []property.Code) script {
	bound := script{name: name}
	for _, code := range codes {
		statements, _ := bindSQL(b, s, name, code)
		for _, one := range statements {
			if err := s.CheckStatement(one.SQL); err != nil {
				b.Errorf(code.At, "%s: %v", name, err)
			}
		}
		bound.statements = append(bound.statements, statements...)
	}
	return bound
}

func (s script) isEmpty() bool { return len(s.statements) == 0 }

func (s script) run(ctx context.Context, conn dialect.Connection) error {
	for i, one := range s.statements {
		if err := conn.Execute(ctx, one); err != nil {
			return fmt.Errorf("statement %d of %s failed: %w", i+1, s.name, err)
		}
	}
	return nil
}
