package dialect

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"

	"github.com/riffle/riffle/internal/column"
)

// A Syntax is how a product's SQL is written.
type Syntax interface {
	// TokenAt returns the token that begins at a place, and its length. That is 0 in
	// plain code, and negative for a quote that is not closed.
	TokenAt(sql string, at int) (Token, int)
	// IsPlaceholder reports whether code begins with one. inWord is set if the byte
	// before it belongs to a word.
	IsPlaceholder(code string, inWord bool) bool
	// IsComplete reports whether a semicolon after sql ends its statement.
	IsComplete(sql string) bool
	// CheckStatement refuses one that has no place inside the run's transaction.
	CheckStatement(sql string) error
	// Quote returns a name in a form that can be taken for nothing else.
	Quote(name string) string
	// Bind returns the placeholder for a statement's nth parameter, counted from 1,
	// and the value to bind to it.
	Bind(value *column.Vector, n int) (placeholder string, bound driver.Value, err error)
}

// TokenKind says what a Token is.
type TokenKind uint8

// The kinds of token.
const (
	CodeToken TokenKind = iota
	TextToken
	// EscapedToken is a text in which a backslash escapes what follows.
	EscapedToken
	// BodyToken is a text that is likely to be run as code.
	BodyToken
	BlobToken
	NameToken
	CommentToken
	// HintToken is a comment that the server reads. Its text is all of it.
	HintToken
	SemicolonToken
)

// A Token is a stretch of SQL. The text of a quoted one is what it stands for,
// except that an EscapedToken keeps its backslashes, other than those before a quote.
type Token struct {
	Kind TokenKind
	Text string
	// Prefix stands before the opening quote.
	Prefix string
}

// Scan cuts SQL into code, quoted texts and comments.
func Scan(s Syntax, sql string) ([]Token, error) {
	if strings.ContainsRune(sql, 0) {
		return nil, errors.New("SQL cannot hold a zero byte; remove it, or pass it in a parameter")
	}
	var tokens []Token
	start := 0
	for at := 0; at < len(sql); {
		t, length := s.TokenAt(sql, at)
		switch {
		case length < 0:
			return nil, fmt.Errorf("the quote that begins %s is never closed; close it, and double any quote inside", column.Quote(sql[at:]))
		case length == 0:
			at++
			continue
		}
		tokens = append(tokens, Token{Text: sql[start:at]}, t)
		at += length
		start = at
	}
	return append(tokens, Token{Text: sql[start:]}), nil
}

// StandardTokenAt is TokenAt for what all products have in common.
func StandardTokenAt(sql string, at int) (Token, int) {
	switch rest := sql[at:]; {
	case rest[0] == ';':
		return Token{Kind: SemicolonToken, Text: ";"}, 1
	case strings.HasPrefix(rest, "--"):
		return Comment(rest, 2, "\n")
	case strings.HasPrefix(rest, "/*"):
		return Comment(rest, 2, "*/")
	case rest[0] == '\'':
		return Quoted(TextToken, rest, 1)
	case rest[0] == '"':
		return Quoted(NameToken, rest, 1)
	case HasQuoteAfter('x', sql, at):
		return Quoted(BlobToken, rest, 2)
	}
	return Token{}, 0
}

// HasQuoteAfter reports whether a word at that place is just the letter, in either
// case, with a single quote after it.
func HasQuoteAfter(letter byte, sql string, at int) bool {
	return sql[at]|0x20 == letter && strings.HasPrefix(sql[at+1:], "'") && (at == 0 || !IsWordByte(sql[at-1]))
}

// Comment reads from start to the closing mark, or else to the end.
func Comment(sql string, start int, closing string) (Token, int) {
	_, rest, _ := strings.Cut(sql[start:], closing)
	return Token{Kind: CommentToken}, len(sql) - len(rest)
}

// Quoted reads from start, which follows a quote, to the first such quote that is
// neither doubled nor escaped.
func Quoted(kind TokenKind, sql string, start int) (Token, int) {
	var text []byte
	for at, quote := start, sql[start-1]; at < len(sql); at++ {
		switch last := at+1 == len(sql); {
		case sql[at] == quote && (last || sql[at+1] != quote):
			return Token{Kind: kind, Text: string(text)}, at + 1
		case sql[at] == quote:
			at++
		case sql[at] == '\\' && kind == EscapedToken && !last:
			if at++; sql[at] != '\'' && sql[at] != '"' {
				text = append(text, '\\')
			}
		}
		text = append(text, sql[at])
	}
	return Token{}, -1
}

// IsWordByte reports whether c may be part of a name that has no quotes.
func IsWordByte(c byte) bool {
	return c >= 0x80 || c == '_' || c == '$' || c-'0' < 10 || (c|0x20)-'a' < 26
}

// Enclose puts text in quotes, and doubles those inside it.
func Enclose(text, quote string) string {
	return quote + strings.ReplaceAll(text, quote, quote+quote) + quote
}

// ControlError is CheckStatement's error for a statement that begins or ends transactions.
func ControlError(words string) error {
	return fmt.Errorf("%s cannot be used inside the run's transaction, which Riffle begins and commits; remove it", strings.ToUpper(words))
}

// EndsBlock reports whether sql ends with "; END".
func EndsBlock(sql string) bool {
	last := strings.LastIndexByte(sql, ';')
	return last >= 0 && strings.EqualFold(strings.TrimSpace(sql[last+1:]), "end")
}
