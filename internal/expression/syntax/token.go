package syntax

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/riffle/riffle/internal/column"
)

// The limits of one expression.
const (
	maxTokens = 100_000
	maxDepth  = 2_000
)

// Kind tells tokens apart.
type Kind uint8

// The kinds of token.
const (
	Name       Kind = iota // of a field, a constant or a function
	QuotedName             // `a name`, which is always a field's
	Number
	String
	Parameter // $$name
	Lookup    // :LKP.name
	Symbol    // an operator, a parenthesis or a comma
)

// A Token is one name, value or symbol.
type Token struct {
	Kind Kind
	// Text is a name or value without its quotes or prefix, or a symbol in its standard spelling.
	Text string
	// Source is how it was written, and is printed in place of Text. That of a call includes its
	// opening parenthesis. It is empty in a node that was built.
	Source string
	At     Position
	// blanks holds the blanks and comments before it.
	blanks string
}

// Is reports whether the token is that symbol.
func (t Token) Is(symbol string) bool { return t.Kind == Symbol && t.Text == symbol }

// symbols pairs each way to write a symbol with its standard spelling. Longer
// ones come before those that they begin with.
var symbols = [][2]string{
	{"<=", "<="}, {">=", ">="}, {"<>", "<>"}, {"!=", "<>"}, {"^=", "<>"}, {"==", "="}, {"&&", "AND"}, {"||", "||"},
	{"<", "<"}, {">", ">"}, {"=", "="}, {"!", "NOT"}, {"+", "+"}, {"-", "-"}, {"*", "*"}, {"/", "/"}, {"%", "%"},
	{"(", "("}, {")", ")"}, {",", ","},
}

// Scan cuts text into tokens. With a fault, it returns those before the fault.
func (p Parser) Scan(text string) ([]Token, *Error) {
	l := lexer{Parser: p}
	err := l.scan(text)
	return l.tokens, err
}

// IsEmpty reports whether text holds only blanks and comments.
func IsEmpty(text string) bool { return skipBlanks(text, 0) == len(text) }

type lexer struct {
	Parser
	tokens []Token
	// expanding lists the parameters whose text is being read.
	expanding []string
	// lastBlanks is what follows the last token.
	lastBlanks string
}

func (l *lexer) scan(text string) *Error {
	for offset, r := range text {
		if r == utf8.RuneError && !strings.HasPrefix(text[offset:], string(utf8.RuneError)) {
			return Errorf(Position{&text, offset}, "the expression is not valid UTF-8 here; "+
				"write it in that encoding, or use CHR(code)")
		}
	}
	for offset := 0; ; {
		start := skipBlanks(text, offset)
		if start == len(text) {
			l.lastBlanks = text[offset:]
			return nil
		}
		t, size, err := l.readToken(Position{&text, start})
		if err != nil {
			return err
		}
		t.blanks = text[offset:start]
		t.Source = text[start : start+size]
		if err := l.add(t); err != nil {
			return err
		}
		offset = start + size
	}
}

func (l *lexer) add(t Token) *Error {
	if len(l.tokens) >= maxTokens {
		return Errorf(t.At, "the expression has more than %d names, values and operators, which is the limit; "+
			"split it over several fields, or use a Lookup", maxTokens)
	}
	code, isCode := "", false
	if t.Kind == Parameter && l.Expand != nil {
		code, isCode = l.Expand(t.Text)
	}
	if !isCode {
		l.tokens = append(l.tokens, t)
		return nil
	}
	for _, outer := range l.expanding {
		if strings.EqualFold(outer, t.Text) {
			return Errorf(t.At, "parameter %s refers to itself; give it a value that does not", t.Text)
		}
	}
	l.tokens = append(l.tokens, Token{Kind: Symbol, Text: "(", At: t.At})
	l.expanding = append(l.expanding, t.Text)
	err := l.scan(code)
	l.expanding = l.expanding[:len(l.expanding)-1]
	l.tokens = append(l.tokens, Token{Kind: Symbol, Text: ")", At: t.At})
	return err
}

func skipBlanks(text string, offset int) int {
	rest := text[offset:]
	for {
		rest = strings.TrimLeftFunc(rest, unicode.IsSpace)
		if !strings.HasPrefix(rest, "--") && !strings.HasPrefix(rest, "//") {
			return len(text) - len(rest)
		}
		rest = strings.TrimLeftFunc(rest, func(r rune) bool { return r != '\n' && r != '\r' })
	}
}

func (l *lexer) readToken(at Position) (t Token, size int, err *Error) {
	rest := (*at.text)[at.offset:]
	if l.ForeignName != nil {
		if name := l.ForeignName(rest); name != "" {
			return wordToken(name, at), len(name), nil
		}
	}
	first, _ := utf8.DecodeRuneInString(rest)
	switch {
	case first == '\'' || first == '"' || first == '`':
		return readQuoted(rest, at)
	case strings.HasPrefix(rest, "$${"):
		name, _, closed := strings.Cut(rest[3:], "}")
		if !closed {
			return t, 0, Errorf(at, "this $${ is not closed; end the parameter's name with }")
		}
		return Token{Kind: Parameter, Text: name, At: at}, len(name) + 4, nil
	case strings.HasPrefix(rest, "$$") && nameAt(rest[2:], "") != "":
		name := nameAt(rest[2:], "")
		return Token{Kind: Parameter, Text: name, At: at}, len(name) + 2, nil
	case len(rest) > 5 && strings.EqualFold(rest[:5], ":LKP.") && nameAt(rest[5:], "") != "":
		name := nameAt(rest[5:], "")
		return Token{Kind: Lookup, Text: name, At: at}, len(name) + 5, nil
	case beginsWord(rest) || first == '$':
		name := nameAt(rest, nameMarks)
		return wordToken(name, at), len(name), nil
	}
	for _, symbol := range symbols {
		if strings.HasPrefix(rest, symbol[0]) {
			return Token{Kind: Symbol, Text: symbol[1], At: at}, len(symbol[0]), nil
		}
	}
	if _, used := column.ScanNumber(rest); used > 0 {
		return Token{Kind: Number, Text: rest[:used], At: at}, used, nil
	}
	return t, 0, Errorf(at, "%q cannot stand here; %s", first, adviceFor(first))
}

func adviceFor(character rune) string {
	switch character {
	case '|':
		return "write || to join text, or OR between conditions"
	case '&':
		return "write AND between conditions, or || to join text"
	case '^':
		return "write POWER(base, exponent)"
	case '?':
		return "write IIF(condition, a, b)"
	case '‘', '’', '“', '”':
		return "put text in straight quotes"
	case ':':
		return "the only qualifier is :LKP.name(…), which calls a Lookup"
	}
	return "put text in quotes, and a field's name that holds such a character in `backticks`"
}

func wordToken(word string, at Position) Token {
	if upper := strings.ToUpper(word); upper == "AND" || upper == "OR" || upper == "NOT" {
		return Token{Kind: Symbol, Text: upper, At: at}
	}
	return Token{Kind: Name, Text: word, At: at}
}

// nameMarks are the characters that a field's name may hold, and a parameter's may not.
const nameMarks = "$#@"

func beginsWord(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return unicode.IsLetter(first) || first == '_'
}

func isNameCharacter(r rune, extra string) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) || strings.ContainsRune(extra, r)
}

// nameAt returns the name that text begins with: letters, digits, underscores and the extra characters.
func nameAt(text, extra string) string {
	rest := strings.TrimLeftFunc(text, func(r rune) bool { return isNameCharacter(r, extra) })
	return text[:len(text)-len(rest)]
}

// readQuoted reads up to the closing quote. A doubled quote stands for one, and
// a backslash is plain text.
func readQuoted(rest string, at Position) (Token, int, *Error) {
	quote, kind := rest[:1], String
	if quote == "`" {
		kind = QuotedName
	}
	for end := 1; ; end++ {
		next := strings.Index(rest[end:], quote)
		if next < 0 {
			return Token{}, 0, Errorf(at, "this %s is not closed; "+
				"end the text with another, and double one that belongs to it", quote)
		}
		end += next + 1
		if !strings.HasPrefix(rest[end:], quote) {
			return Token{Kind: kind, Text: strings.ReplaceAll(rest[1:end-1], quote+quote, quote), At: at}, end, nil
		}
	}
}
