package expression

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

func replaceFunctions() []function {
	return []function{
		{"REPLACECHR(caseSensitive, text, characters, new)",
			"The text with each of those characters replaced by the first character of `new`, " +
				"or deleted if that is NULL or `''`. " +
				"A `caseSensitive` of 0 or NULL ignores letter case.", replacing(replaceCharacters)},
		{"REPLACESTR(caseSensitive, text, old [, old ...], new)",
			"The text with every `old` replaced by `new`, or deleted if that is NULL. " +
				"An earlier `old` wins where two overlap, a NULL or empty one is ignored, and what was put in is not searched.",
			replacing(replaceStrings)},
	}
}

// A replacement is one row of a call. Its arguments are the text, what to look
// for, what to put in its place, and the flag.
type replacement struct {
	args
	frame      *Frame
	ignoreCase bool
	with       string
}

// firstOld is the first argument of a replacement that says what to look for.
const firstOld = 1

func replacing(replace func(replacement) (string, error)) func(*call) *Expression {
	return func(c *call) *Expression {
		sensitive := c.flag(0)
		var operands []*Expression
		for i := 1; i < c.count(); i++ {
			operands = append(operands, c.text(i))
		}
		flag := len(operands)
		return liftRow(stringType, append(operands, sensitive), 1, func(f *Frame, a args) (string, error) {
			ignoresCase := a.isNull(flag) || a.whole(flag) == 0
			return replace(replacement{args{a.values[:flag-1], a.row}, f, ignoresCase, a.textOrEmpty(flag - 1)})
		})
	}
}

func replaceCharacters(r replacement) (string, error) {
	set, with := r.textOrEmpty(firstOld), r.with[:offsetAfter(r.with, 1)]
	text := r.frame.textBuffer()
	for _, character := range r.text(0) {
		if strings.ContainsRune(set, character) || r.ignoreCase && containsIgnoringCase(set, character) {
			text = append(text, with...)
		} else {
			text = utf8.AppendRune(text, character)
		}
	}
	return r.frame.keep(text)
}

func containsIgnoringCase(set string, character rune) bool {
	lower := unicode.ToLower(character)
	return strings.ContainsFunc(set, func(r rune) bool { return unicode.ToLower(r) == lower })
}

func replaceStrings(r replacement) (string, error) {
	text, err := r.appendReplaced(r.frame.textBuffer(), r.text(0), firstOld)
	if err != nil {
		return "", err
	}
	return r.frame.keep(text)
}

// appendReplaced replaces argument i in s, and the later ones in what lies between.
func (r replacement) appendReplaced(dst []byte, s string, i int) ([]byte, error) {
	if i == len(r.values) || s == "" {
		return append(dst, s...), nil
	}
	for old := r.textOrEmpty(i); ; {
		before, after, found := r.cut(s, old)
		var err error
		if dst, err = r.appendReplaced(dst, before, i+1); err != nil || !found {
			return dst, err
		}
		if err = r.frame.checkLength(len(dst) + len(r.with)); err != nil {
			return dst, err
		}
		dst = append(dst, r.with...)
		s = after
	}
}

func (r replacement) cut(s, old string) (before, after string, found bool) {
	if old == "" {
		return s, "", false
	}
	if !r.ignoreCase {
		return strings.Cut(s, old)
	}
	for at := range s {
		if after, unmatched := skipSameIgnoringCase(s[at:], old); unmatched == "" {
			return s[:at], after, true
		}
	}
	return s, "", false
}
