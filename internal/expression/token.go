package expression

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

type tokenKind uint8

const (
	nameToken       tokenKind = iota
	quotedNameToken           // `a name`, which is always a field's
	numberToken
	stringToken
	parameterToken // $$name
	lookupToken    // :LKP.name
	symbolToken    // an operator, a parenthesis or a comma, in its standard spelling
)

type token struct {
	kind tokenKind
	text string
	at   place
}

func (t token) is(symbol string) bool { return t.kind == symbolToken && t.text == symbol }

// symbols pairs each way to write a symbol with its standard spelling. Longer
// ones come before those that they begin with.
var symbols = [][2]string{
	{"<=", "<="}, {">=", ">="}, {"<>", "<>"}, {"!=", "<>"}, {"^=", "<>"}, {"==", "="}, {"&&", "AND"}, {"||", "||"},
	{"<", "<"}, {">", ">"}, {"=", "="}, {"!", "NOT"}, {"+", "+"}, {"-", "-"}, {"*", "*"}, {"/", "/"}, {"%", "%"},
	{"(", "("}, {")", ")"}, {",", ","},
}

// A lexer cuts text into tokens. It drops comments, and puts the tokens of a
// parameter of type expression, in parentheses, in place of its name.
type lexer struct {
	// code returns the text of a parameter of type expression.
	code      func(name string) (string, bool)
	tokens    []token
	expanding []string
}

func (l *lexer) scan(text string) *Error {
	for offset, r := range text {
		if r == utf8.RuneError && !strings.HasPrefix(text[offset:], string(utf8.RuneError)) {
			return errorAt(place{&text, offset}, "the expression is not valid UTF-8 here; write it in that encoding, or use CHR(code)")
		}
	}
	for offset := 0; ; {
		offset = skipBlanks(text, offset)
		if offset == len(text) {
			return nil
		}
		t, size, err := readToken(place{&text, offset})
		if err == nil {
			err = l.add(t)
		}
		if err != nil {
			return err
		}
		offset += size
	}
}

func (l *lexer) add(t token) *Error {
	if len(l.tokens) >= maxTokens {
		return errorAt(t.at, "the expression has more than %d names, values and operators, which is the limit; split it over several fields, or use a Lookup", maxTokens)
	}
	if t.kind != parameterToken {
		l.tokens = append(l.tokens, t)
		return nil
	}
	code, isCode := l.code(t.text)
	if !isCode {
		l.tokens = append(l.tokens, t)
		return nil
	}
	for _, outer := range l.expanding {
		if strings.EqualFold(outer, t.text) {
			return errorAt(t.at, "parameter %s refers to itself; give it a value that does not", t.text)
		}
	}
	l.tokens, l.expanding = append(l.tokens, token{symbolToken, "(", t.at}), append(l.expanding, t.text)
	err := l.scan(code)
	l.tokens, l.expanding = append(l.tokens, token{symbolToken, ")", t.at}), l.expanding[:len(l.expanding)-1]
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

func readToken(at place) (t token, size int, err *Error) {
	rest := (*at.text)[at.offset:]
	first, _ := utf8.DecodeRuneInString(rest)
	switch {
	case first == '\'' || first == '"' || first == '`':
		return readQuoted(rest, at)
	case strings.HasPrefix(rest, "$${"):
		name, _, closed := strings.Cut(rest[3:], "}")
		if !closed {
			return t, 0, errorAt(at, "this $${ is not closed; end the parameter's name with }")
		}
		return token{parameterToken, name, at}, len(name) + 4, nil
	case strings.HasPrefix(rest, "$$") && nameAt(rest[2:], "") != "":
		name := nameAt(rest[2:], "")
		return token{parameterToken, name, at}, len(name) + 2, nil
	case len(rest) > 5 && strings.EqualFold(rest[:5], ":LKP.") && nameAt(rest[5:], "") != "":
		name := nameAt(rest[5:], "")
		return token{lookupToken, name, at}, len(name) + 5, nil
	case unicode.IsLetter(first) || first == '_' || first == '$':
		name := nameAt(rest, "$#@")
		if upper := strings.ToUpper(name); upper == "AND" || upper == "OR" || upper == "NOT" {
			return token{symbolToken, upper, at}, len(name), nil
		}
		return token{nameToken, name, at}, len(name), nil
	}
	for _, symbol := range symbols {
		if strings.HasPrefix(rest, symbol[0]) {
			return token{symbolToken, symbol[1], at}, len(symbol[0]), nil
		}
	}
	if _, used := column.ScanNumber(rest); used > 0 {
		return token{numberToken, rest[:used], at}, used, nil
	}
	return t, 0, errorAt(at, "%q cannot stand here; %s", first, adviceFor(first))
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

// nameAt returns the name that text begins with: letters, digits, underscores
// and the extra characters.
func nameAt(text, extra string) string {
	rest := strings.TrimLeftFunc(text, func(r rune) bool {
		return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) || strings.ContainsRune(extra, r)
	})
	return text[:len(text)-len(rest)]
}

// readQuoted reads up to the closing quote. A doubled quote stands for one, and
// a backslash is plain text.
func readQuoted(rest string, at place) (token, int, *Error) {
	quote, kind := rest[:1], stringToken
	if quote == "`" {
		kind = quotedNameToken
	}
	for end := 1; ; end++ {
		next := strings.Index(rest[end:], quote)
		if next < 0 {
			return token{}, 0, errorAt(at, "this %s is not closed; end the text with another, and double one that belongs to it", quote)
		}
		if end += next + 1; !strings.HasPrefix(rest[end:], quote) {
			return token{kind, strings.ReplaceAll(rest[1:end-1], quote+quote, quote), at}, end, nil
		}
	}
}
