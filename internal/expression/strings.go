package expression

import (
	"fmt"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/riffle/riffle/internal/column"
)

func stringFunctions() []function {
	return []function{
		{"LENGTH(text)", "The number of characters.", func(c *call) *Expression {
			return lift1(integerType, c.text(0), func(_ *Frame, s string) (int64, error) { return countCharacters(s), nil })
		}},
		{"UPPER(text)", "The text in upper case.", rewriting(column.AppendUpper)},
		{"LOWER(text)", "The text in lower case.", rewriting(column.AppendLower)},
		{"INITCAP(text)", "The text with each word's first character in upper case and the rest in lower. " +
			"A word is a run of letters and digits.", rewriting(appendInitCap)},
		{"REVERSE(text)", "The characters in reverse order.", rewriting(appendReversed)},
		{"CONCAT(a, b)", "The same as `a || b`: a NULL is skipped, unless both are.", func(c *call) *Expression {
			return c.concatenate(c.tree.At, c.arg(0), c.arg(1))
		}},
		{"SUBSTR(text, start [, length])", "The characters from `start`, which counts from 1, or back from -1; " +
			"0, or a start before the text, is 1. A length under 1 gives `''`.", compileSubstr},
		{"INSTR(text, search [, start [, occurrence [, mode]]])",
			"The position of that occurrence of `search`, or 0. A negative start counts from the end and searches leftwards. " +
				"Characters match exactly in either `mode`.", compileInstr},
		{"LTRIM(text [, characters])", "The text without any of those characters at its start; " +
			"by default, spaces and ideographic spaces.", trimming(trimLeftSpaces, strings.TrimLeft)},
		{"RTRIM(text [, characters])", "The same at its end.", trimming(trimRightSpaces, strings.TrimRight)},
		{"LPAD(text, length [, padding])",
			"The text brought to that length by repeating the padding, a space by default, before it. " +
				"Longer text keeps its start. A negative length gives NULL.", padding(true)},
		{"RPAD(text, length [, padding])", "The same, with the padding after the text.", padding(false)},
		{"CHR(code)", "The character with that Unicode code point.", func(c *call) *Expression {
			return lift1(stringType, c.whole(0), character)
		}},
		{"CHRCODE(text)", "The code point of the first character; NULL for `''`.", compileFirstCode},
		{"ASCII(text)", "The same as CHRCODE.", compileFirstCode},
	}
}

// rewriting compiles a function that writes new text from its one argument.
func rewriting(write func(dst []byte, s string) []byte) func(*call) *Expression {
	return func(c *call) *Expression { return rewritten(c.text(0), write) }
}

func rewritten(e *Expression, write func(dst []byte, s string) []byte) *Expression {
	return lift1(stringType, e, func(f *Frame, s string) (string, error) { return f.keep(write(f.textBuffer(), s)) })
}

func appendInitCap(dst []byte, s string) []byte {
	inWord := false
	for _, r := range s {
		if inWord {
			dst = utf8.AppendRune(dst, unicode.ToLower(r))
		} else {
			dst = utf8.AppendRune(dst, unicode.ToTitle(r))
		}
		inWord = unicode.IsLetter(r) || unicode.IsDigit(r) || r >= utf8.RuneSelf && unicode.IsMark(r)
	}
	return dst
}

func appendReversed(dst []byte, s string) []byte {
	for s != "" {
		r, size := utf8.DecodeLastRuneInString(s)
		dst = utf8.AppendRune(dst, r)
		s = s[:len(s)-size]
	}
	return dst
}

func compileSubstr(c *call) *Expression {
	operands := []*Expression{c.text(0), c.whole(1), c.or(2, c.whole, literal(bigintType, int64(math.MaxInt64)))}
	return liftRow(stringType, operands, len(operands), func(_ *Frame, a args) (string, error) {
		start, _ := offsetOf(a.text(0), a.whole(1))
		rest := a.text(0)[start:]
		return rest[:offsetAfter(rest, a.whole(2))], nil
	})
}

func compileInstr(c *call) *Expression {
	operands := []*Expression{c.text(0), c.text(1), c.or(2, c.whole, one), c.or(3, c.whole, one)}
	if c.count() > len(operands) {
		operands = append(operands, c.whole(4))
	}
	return liftRow(integerType, operands, len(operands), func(_ *Frame, a args) (int64, error) {
		if a.whole(3) < 1 {
			return 0, fmt.Errorf("INSTR cannot find occurrence %d; occurrences count from 1", a.whole(3))
		}
		at := findOccurrence(a.text(0), a.text(1), a.whole(2), a.whole(3))
		if at < 0 {
			return 0, nil
		}
		return countCharacters(a.text(0)[:at]) + 1, nil
	})
}

// findOccurrence returns an offset, or -1. Occurrences may overlap.
func findOccurrence(s, search string, start, occurrence int64) int {
	from, inside := offsetOf(s, start)
	if !inside || search == "" {
		return -1
	}
	for ; ; occurrence-- {
		var at int
		if start < 0 {
			at = strings.LastIndex(s[:min(from+len(search), len(s))], search)
			from = at - 1
		} else {
			at = strings.Index(s[from:], search)
			if at < 0 {
				return -1
			}
			at += from
			from = at + 1
		}
		if at < 0 || occurrence == 1 {
			return at
		}
	}
}

func trimming(trimSpaces func(string) string, trimSet func(s, set string) string) func(*call) *Expression {
	return func(c *call) *Expression {
		if c.count() == 1 {
			return lift1(stringType, c.text(0), func(_ *Frame, s string) (string, error) { return trimSpaces(s), nil })
		}
		return lift2(stringType, c.text(0), c.text(1), func(_ *Frame, s, set string) (string, error) {
			return trimSet(s, set), nil
		})
	}
}

const spaces = " \u3000"

func trimLeftSpaces(s string) string {
	s = strings.TrimLeft(s, " ")
	if s != "" && s[0] >= utf8.RuneSelf {
		return strings.TrimLeft(s, spaces)
	}
	return s
}

func trimRightSpaces(s string) string {
	s = strings.TrimRight(s, " ")
	if s != "" && s[len(s)-1] >= utf8.RuneSelf {
		return strings.TrimRight(s, spaces)
	}
	return s
}

func padding(before bool) func(*call) *Expression {
	return func(c *call) *Expression {
		operands := []*Expression{c.text(0), c.whole(1), c.or(2, c.text, literal(stringType, " "))}
		return liftRow(stringType, operands, len(operands), func(f *Frame, a args) (string, error) {
			return pad(f, a.text(0), a.whole(1), a.text(2), before)
		})
	}
}

func pad(f *Frame, s string, length int64, filler string, before bool) (string, error) {
	if length < 0 {
		return "", errNull
	}
	missing := length - countCharacters(s)
	if missing <= 0 || filler == "" {
		return s[:offsetAfter(s, length)], nil
	}
	// Far more than any row may have, and too little to overflow.
	missing = min(missing, math.MaxInt/8)
	width := countCharacters(filler)
	repeats := int(missing / width)
	last := filler[:offsetAfter(filler, missing%width)]
	if err := f.checkLength(len(s) + repeats*len(filler) + len(last)); err != nil {
		return "", err
	}
	text := f.textBuffer()
	if !before {
		text = append(text, s...)
		s = ""
	}
	for range repeats {
		text = append(text, filler...)
	}
	return f.keep(append(append(text, last...), s...))
}

func character(f *Frame, code int64) (string, error) {
	if code < 0 || code > unicode.MaxRune || !utf8.ValidRune(rune(code)) {
		return "", fmt.Errorf("CHR(%d) is no character; give a code point from 0 to %d that is not a surrogate",
			code, unicode.MaxRune)
	}
	return f.keep(utf8.AppendRune(f.textBuffer(), rune(code)))
}

func compileFirstCode(c *call) *Expression {
	return lift1(integerType, c.text(0), func(_ *Frame, s string) (int64, error) {
		if s == "" {
			return 0, errNull
		}
		first, _ := utf8.DecodeRuneInString(s)
		return int64(first), nil
	})
}
