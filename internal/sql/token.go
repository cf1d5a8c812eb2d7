package sql

import (
	"slices"
	"strings"
)

// Kind says what a Token is.
type Kind uint8

// The kinds of token.
const (
	Space Kind = iota
	Comment
	// Hint is a comment that the server reads.
	Hint
	// Word is a keyword, or a name without quotes.
	Word
	Number
	// Symbol is an operator or a punctuation mark.
	Symbol
	Placeholder
	QuotedName
	String
	// EscapedString is one in which a backslash escapes what follows.
	EscapedString
	// DollarString stands between dollar quotes, and is likely to be run as code.
	DollarString
	// Blob is x'…'.
	Blob
	// Unclosed is a quote that is never closed, with all that follows it.
	Unclosed
)

// A Token is a stretch of SQL, as it is written. At counts the bytes before it.
type Token struct {
	Kind Kind
	Text string
	At   int
}

// End returns the place after the token.
func (t Token) End() int { return t.At + len(t.Text) }

// IsQuoted reports whether the token begins with a quote of any kind.
func (t Token) IsQuoted() bool { return t.Kind >= QuotedName }

// Is reports whether the token is one of some keywords, in any letter case, or symbols.
func (t Token) Is(texts ...string) bool {
	isSame := func(text string) bool { return strings.EqualFold(text, t.Text) }
	return (t.Kind == Word || t.Kind == Symbol) && slices.ContainsFunc(texts, isSame)
}

// Value returns what a quoted token stands for, and the text of any other. An EscapedString
// keeps its backslashes, other than those before a quote.
func (t Token) Value() string {
	switch {
	case !t.IsQuoted() || t.Kind == Unclosed:
		return t.Text
	case t.Kind == DollarString:
		body, _, _ := cutDollarQuoted(t.Text)
		return body
	}
	quoted := strings.TrimLeft(t.Text, "eExX")
	quote, inside := quoted[0], quoted[1:len(quoted)-1]
	var value strings.Builder
	for at := 0; at < len(inside); at++ {
		if inside[at] == quote && quote != '[' {
			at++
		} else if inside[at] == '\\' && t.Kind == EscapedString {
			at++
			if inside[at] != '\'' && inside[at] != '"' {
				value.WriteByte('\\')
			}
		}
		value.WriteByte(inside[at])
	}
	return value.String()
}

// Tokens is a run of tokens. The methods that look for phrases expect those of Lexicon.Code.
// A phrase is keywords and symbols with a blank between them, as in "count ( * )".
type Tokens []Token

// Get returns the token at a place, or an empty Space if there is none.
func (ts Tokens) Get(i int) Token {
	if i < 0 || i >= len(ts) {
		return Token{}
	}
	return ts[i]
}

// Leading returns the tokens of the first of some phrases that the run begins with, or nil.
func (ts Tokens) Leading(phrases ...string) Tokens {
	for _, phrase := range phrases {
		matched := 0
		for word := range strings.SplitSeq(phrase, " ") {
			if !ts.Get(matched).Is(word) {
				matched = 0
				break
			}
			matched++
		}
		if matched > 0 {
			return ts[:matched]
		}
	}
	return nil
}

// Begins reports whether the run begins with any of some phrases.
func (ts Tokens) Begins(phrases ...string) bool { return ts.Leading(phrases...) != nil }

// Index returns the first place where any of some phrases begins, or -1.
func (ts Tokens) Index(phrases ...string) int {
	for i := range ts {
		if ts[i:].Begins(phrases...) {
			return i
		}
	}
	return -1
}

// Skip returns the run without the keywords or symbols of a list that it begins with.
func (ts Tokens) Skip(texts ...string) Tokens {
	for ts.Get(0).Is(texts...) {
		ts = ts[1:]
	}
	return ts
}

// Mentions reports whether any of the names stands in the run as a whole word, in any letter case.
// It looks inside quotes too, since a string may be run as code.
func (ts Tokens) Mentions(names ...string) bool {
	for _, t := range ts {
		value := strings.ToLower(t.Value())
		for _, name := range names {
			if hasWord(value, strings.ToLower(name)) {
				return true
			}
		}
	}
	return false
}

func hasWord(text, word string) bool {
	for start := 0; word != "" && start+len(word) <= len(text); start++ {
		end := start + len(word)
		if text[start:end] == word && (start == 0 || !IsWordByte(text[start-1])) && endOfWord(text, end) == end {
			return true
		}
	}
	return false
}

// String returns the run as it is written, with a blank wherever tokens were left out.
func (ts Tokens) String() string {
	var text strings.Builder
	for i, t := range ts {
		if i > 0 && ts[i-1].End() < t.At {
			text.WriteByte(' ')
		}
		text.WriteString(t.Text)
	}
	return text.String()
}
