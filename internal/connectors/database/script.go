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
	"github.com/riffle/riffle/internal/sql"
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
	// text and args belong to the statement that is being written.
	text []byte
	args []driver.Value
	// trailing is the parameter that the text ends with, if it is bound or quoted.
	trailing *property.Parameter
	// afterEscaped is set if only blanks follow a text with an escape prefix.
	afterEscaped bool
	unknown      bool
}

func compile(s dialect.Syntax, text string, split splitter) ([]dialect.Statement, error) {
	c := compiler{syntax: s}
	err := c.add(text, split)
	c.endStatement()
	if c.unknown {
		return nil, errUnknown
	}
	return c.statements, err
}

func (c *compiler) add(text string, split splitter) error {
	if strings.ContainsRune(text, 0) {
		return errors.New("SQL cannot hold a zero byte; remove it, or pass it in a parameter")
	}
	tokens := c.syntax.Scan(text)
	if last := tokens.Get(len(tokens) - 1); last.Kind == sql.Unclosed {
		return fmt.Errorf("the quote that begins %s is never closed; close it, and double any quote inside",
			column.Quote(last.Text))
	}
	for len(tokens) > 0 {
		// A reference to a parameter may span tokens, so a run of plain code is taken as one.
		t, count := tokens[0], 1
		for isPlainCode(t) && count < len(tokens) && isPlainCode(tokens[count]) {
			count++
		}
		if count > 1 {
			t = sql.Token{Kind: sql.Word, Text: tokens[:count].String()}
		}
		if err := c.addToken(t, split); err != nil {
			return err
		}
		tokens = tokens[count:]
	}
	return nil
}

func isPlainCode(t sql.Token) bool {
	return !t.IsQuoted() && t.Kind != sql.Comment && t.Kind != sql.Hint && !t.Is(";")
}

// isComplete reports whether a semicolon would end the statement.
func (c *compiler) isComplete() bool {
	code := c.syntax.Code(column.View(c.text))
	return !c.syntax.HasBody(code) || code[len(code)-2:].Begins("; end")
}

func (c *compiler) addToken(t sql.Token, split splitter) error {
	switch {
	case t.Kind == sql.Comment:
		c.write(" ")
		return nil
	case t.Kind == sql.Hint:
		return c.addHint(t.Text)
	case t.Is(";") && c.isComplete():
		c.endStatement()
		return nil
	}
	pieces, known := split(t.Value())
	if !known {
		c.unknown = true
		return nil
	}
	if t.IsQuoted() {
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
		return fmt.Errorf("the server reads the comment %s, so it must be closed, and hold no quote, parameter or other comment",
			column.Quote(text))
	}
	c.write(text)
	return nil
}

var hexadecimal = regexp.MustCompile(`^[0-9a-fA-F]*$`)

func (c *compiler) addQuoted(t sql.Token, pieces []property.Piece) error {
	text, err := fill(t.Kind, pieces)
	switch {
	case err != nil:
		return err
	case strings.ContainsRune(text, 0):
		return errors.New("a parameter with a zero byte cannot stand in quotes, nor be a name; " +
			"take the quotes away to have it bound")
	case t.Kind == sql.QuotedName:
		c.write(c.syntax.Quote(text))
	case t.Kind == sql.Blob && !hexadecimal.MatchString(text):
		return errors.New("x'…' can hold only hexadecimal digits; correct it, or use a parameter of type binary without quotes")
	case t.Kind == sql.Blob:
		c.write("x'" + text + "'")
	case c.afterEscaped:
		// It would be read as more of that text, and its backslashes as escapes.
		return errors.New("a text cannot follow an E'…' directly; join them with ||")
	case t.Text[0] == 'e' || t.Text[0] == 'E':
		c.write(" E" + sql.Enclose(text, "'"))
		c.afterEscaped = true
	default:
		c.write(sql.Enclose(text, "'"))
	}
	return nil
}

// fill puts the values of parameters into what stands in quotes.
func fill(kind sql.Kind, pieces []property.Piece) (string, error) {
	var text strings.Builder
	for _, piece := range pieces {
		text.WriteString(piece.Text)
		switch p := piece.Parameter; {
		case p == nil:
		case kind == sql.DollarString && p.Use != property.AsSQL:
			return "", fmt.Errorf("$$%s stands between dollar quotes, where its value would be taken for code; "+
				"store it first with set_config and read it with current_setting, "+
				"or begin the quoted text with a blank if it is no parameter", p.Name)
		case kind != sql.EscapedString:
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
	if c.trailing != nil && sql.IsWordByte(code[0]) {
		return c.gluedError(c.trailing)
	}
	if err := c.refusePlaceholders(code); err != nil {
		return err
	}
	// In MySQL these are minus signs, but a blank in place of a comment after them would make them one.
	c.write(strings.ReplaceAll(code, "--", "- - "))
	return nil
}

// refusePlaceholders also refuses a dollar quote, which is left in code only if a parameter stood before it.
func (c *compiler) refusePlaceholders(code string) error {
	for c.endsInWord() && code != "" && sql.IsWordByte(code[0]) {
		code = code[1:] // It goes on with that word.
	}
	for _, t := range c.syntax.Scan(code) {
		if t.Kind == sql.Placeholder || t.IsQuoted() {
			return fmt.Errorf("%s begins a placeholder that nothing would fill; declare a parameter, and write it as $$Name",
				column.Quote(strings.Fields(code[t.At:])[0]))
		}
	}
	return nil
}

func (c *compiler) addParameter(p *property.Parameter) error {
	switch {
	case p.Use == property.AsSQL || p.Use == property.AsExpression:
		if err := c.add(p.Text(), asPlainText); err != nil {
			return fmt.Errorf("in the value of %s, %w", p.Name, err)
		}
		return nil
	case c.trailing != nil || c.endsInWord():
		return c.gluedError(p)
	case p.Use == property.AsIdentifier:
		if err := c.addQuoted(sql.Token{Kind: sql.QuotedName}, []property.Piece{{Parameter: p}}); err != nil {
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
	c.trailing = p
	return nil
}

func (c *compiler) gluedError(p *property.Parameter) error {
	return fmt.Errorf("$$%s touches the word beside it; put a blank between them, or make one name of them in quotes, as in %s",
		p.Name, c.syntax.Quote("sales_$${"+p.Name+"}"))
}

func (c *compiler) endsInWord() bool {
	return len(c.text) > 0 && sql.IsWordByte(c.text[len(c.text)-1])
}

// write adds text, with a blank before it where it would else join what is there
// into a comment or a longer token.
func (c *compiler) write(text string) {
	if n := len(c.text); n > 0 {
		switch string([]byte{c.text[n-1], text[0]}) {
		case "--", "/*", "''", "``", `""`, "x'", "X'", "e'", "E'":
			c.text = append(c.text, ' ')
		}
	}
	c.text = append(c.text, text...)
	c.trailing = nil
	c.afterEscaped = c.afterEscaped && strings.TrimSpace(text) == ""
}

func (c *compiler) endStatement() {
	if text := strings.Trim(string(c.text), " \t\r\n\f"); text != "" {
		c.statements = append(c.statements, dialect.Statement{SQL: text, Args: c.args})
	}
	*c = compiler{syntax: c.syntax, statements: c.statements, unknown: c.unknown}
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
			if err := s.CheckStatement(s.Code(one.SQL)); err != nil {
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
