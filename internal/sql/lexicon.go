// Package sql cuts SQL into tokens, by the lexical rules of each database product.
//
// Scanning never fails and drops nothing: the texts of the tokens, in order, are the input.
package sql

import (
	"regexp"
	"strings"
)

// A Lexicon holds the lexical rules in which products differ.
type Lexicon struct {
	// nameQuotes lists the marks that open a quoted name. Quote uses the first.
	nameQuotes string
	// escapedQuotes lists the marks that open an EscapedString.
	escapedQuotes string
	// placeholderMarks lists the marks that begin a Placeholder.
	placeholderMarks string
	// hintMarks lists the openings of the comments that the server reads.
	hintMarks []string

	// escapePrefix allows E'…', and dollarQuotes $tag$…$tag$.
	escapePrefix, dollarQuotes bool
	// hashComments has # begin a comment, and dashesNeedSpace has -- begin one only before white space.
	nestedComments, hashComments, dashesNeedSpace bool
}

// The products' rules.
var (
	// SQLite quotes with backticks, because it takes an unknown name in double quotes for a string.
	SQLite = &Lexicon{nameQuotes: "`\"[", placeholderMarks: "?:@#$"}
	// PostgreSQL takes any stray $ for a placeholder, since it could pair with another into a quote.
	PostgreSQL = &Lexicon{
		nameQuotes: `"`, placeholderMarks: "$", escapePrefix: true, dollarQuotes: true, nestedComments: true,
	}
	// MySQL holds for MariaDB too, under an sql_mode without ANSI_QUOTES and NO_BACKSLASH_ESCAPES.
	MySQL = &Lexicon{
		nameQuotes: "`", escapedQuotes: `'"`, placeholderMarks: "?", hintMarks: []string{"/*!", "/*M!", "/*+"},
		hashComments: true, dashesNeedSpace: true,
	}
	// OracleOrSQLServer reads SQL that may be meant for either.
	OracleOrSQLServer = &Lexicon{nameQuotes: `"[`, placeholderMarks: "@"}
)

// Quote returns a name in a form that can be taken for nothing else.
func (l *Lexicon) Quote(name string) string { return Enclose(name, l.nameQuotes[:1]) }

// Enclose puts text in quotes, and doubles those inside it.
func Enclose(text, quote string) string {
	return quote + strings.ReplaceAll(text, quote, quote+quote) + quote
}

// IsWordByte reports whether c may be part of a name that has no quotes.
func IsWordByte(c byte) bool {
	return c >= 0x80 || c == '_' || c == '$' || c-'0' < 10 || (c|0x20)-'a' < 26
}

// Scan returns all the tokens of a text.
func (l *Lexicon) Scan(text string) (tokens Tokens) {
	for at := 0; at < len(text); {
		kind, length := l.next(text[at:])
		tokens = append(tokens, Token{Kind: kind, Text: text[at : at+length], At: at})
		at += length
	}
	return tokens
}

// versionMark opens a hint that MySQL runs as code.
var versionMark = regexp.MustCompile(`^/\*M?!\d*`)

// Code returns the tokens that make up the statements of a text, without white space and comments.
func (l *Lexicon) Code(text string) (code Tokens) {
	for _, t := range l.Scan(text) {
		switch t.Kind {
		case Space, Comment:
		case Hint:
			if mark := versionMark.FindString(t.Text); mark != "" {
				for _, inner := range l.Scan(strings.TrimSuffix(t.Text[len(mark):], "*/")) {
					inner.At += t.At + len(mark)
					if inner.Kind != Space {
						code = append(code, inner)
					}
				}
			}
		default:
			code = append(code, t)
		}
	}
	return code
}

var (
	number    = regexp.MustCompile(`^(\d[\d_]*(\.(\d[\d_]*)?)?|\.\d[\d_]*)([eE][+-]?\d+)?`)
	operators = []string{"->>", "<=>", "->", "<=", ">=", "<>", "!=", "^=", "==", "<<", ">>", "||", "::", ":="}
)

// next returns the kind and the length of the first token of a text that is not empty.
func (l *Lexicon) next(text string) (Kind, int) {
	first := text[:1]
	if rest := strings.TrimLeft(text, " \t\r\n\f\v\ufeff"); len(rest) < len(text) {
		return Space, len(text) - len(rest)
	}
	switch {
	case firstPrefix(text, l.hintMarks...) != "":
		return Hint, l.blockCommentLength(text)
	case strings.HasPrefix(text, "/*"):
		return Comment, l.blockCommentLength(text)
	case l.beginsLineComment(text):
		_, rest, _ := strings.Cut(text, "\n")
		return Comment, len(text) - len(rest)
	case strings.Contains(l.nameQuotes, first):
		return scanQuoted(QuotedName, text, 1)
	case strings.Contains(l.escapedQuotes, first):
		return scanQuoted(EscapedString, text, 1)
	case first == "'":
		return scanQuoted(String, text, 1)
	case firstPrefix(text, "x'", "X'") != "":
		return scanQuoted(Blob, text, 2)
	case l.escapePrefix && firstPrefix(text, "e'", "E'") != "":
		return scanQuoted(EscapedString, text, 2)
	case l.dollarQuotes && dollarOpening(text) != "":
		return scanDollarQuoted(text)
	case strings.Contains(l.placeholderMarks, first):
		return Placeholder, endOfWord(text, 1)
	}
	if digits := number.FindString(text); strings.HasSuffix(digits, ".") {
		return Number, len(digits)
	} else if digits != "" {
		return Number, endOfWord(text, len(digits)) // As in 0x1F.
	}
	if IsWordByte(text[0]) {
		return Word, endOfWord(text, 1)
	}
	return Symbol, max(1, len(firstPrefix(text, operators...)))
}

// firstPrefix returns the first of some marks that a text begins with, or "".
func firstPrefix(text string, marks ...string) string {
	for _, mark := range marks {
		if strings.HasPrefix(text, mark) {
			return mark
		}
	}
	return ""
}

func endOfWord(text string, at int) int {
	for at < len(text) && IsWordByte(text[at]) {
		at++
	}
	return at
}

func (l *Lexicon) beginsLineComment(text string) bool {
	if rest, hasDashes := strings.CutPrefix(text, "--"); hasDashes {
		return !l.dashesNeedSpace || rest == "" || rest[0] <= ' '
	}
	return l.hashComments && text[0] == '#'
}

// blockCommentLength lets a comment that is not closed run to the end.
func (l *Lexicon) blockCommentLength(text string) int {
	at := len("/*")
	for depth := 1; depth > 0 && at < len(text); {
		switch {
		case strings.HasPrefix(text[at:], "*/"):
			depth--
			at += 2
		case strings.HasPrefix(text[at:], "/*") && l.nestedComments:
			depth++
			at += 2
		default:
			at++
		}
	}
	return at
}

// scanQuoted reads from start, which follows a quote, to the first closing quote that is neither doubled nor escaped.
func scanQuoted(kind Kind, text string, start int) (Kind, int) {
	quote := text[start-1]
	for at := start; at < len(text); at++ {
		isDoubled := at+1 < len(text) && text[at+1] == text[at]
		switch c := text[at]; {
		case quote == '[':
			if c == ']' {
				return kind, at + 1
			}
		case c == quote && !isDoubled:
			return kind, at + 1
		case c == quote, c == '\\' && kind == EscapedString:
			at++
		}
	}
	return Unclosed, len(text)
}

var (
	dollarTag = regexp.MustCompile(`^\$[\pL_][\pL\pN_]*\$`)
	// dollars is the start of a mapping's parameter if group 1 matches, or else a dollar quote
	// with no tag. As in all the texts of a mapping, $$$$ stands for $$.
	dollars = regexp.MustCompile(`\$\$(?:\$\$|([\pL_{]))?`)
)

// dollarOpening returns the dollar quote that a text begins with, or "".
func dollarOpening(text string) string {
	if !strings.HasPrefix(text, "$$") {
		return dollarTag.FindString(text)
	}
	if match := dollars.FindStringSubmatch(text); match[1] == "" {
		return match[0]
	}
	return ""
}

// cutDollarQuoted returns what stands between the dollar quotes that a text begins with, and what follows them.
func cutDollarQuoted(text string) (body, rest string, closed bool) {
	opening := dollarOpening(text)
	text = text[len(opening):]
	if opening[1] != '$' {
		return strings.Cut(text, opening)
	}
	for at := 0; ; {
		mark := dollars.FindStringSubmatchIndex(text[at:])
		if mark == nil {
			return text, "", false
		}
		if isParameter := mark[2] >= 0; !isParameter {
			return text[:at+mark[0]], text[at+mark[1]:], true
		}
		at += mark[1]
	}
}

func scanDollarQuoted(text string) (Kind, int) {
	if _, rest, closed := cutDollarQuoted(text); closed {
		return DollarString, len(text) - len(rest)
	}
	return Unclosed, len(text)
}
