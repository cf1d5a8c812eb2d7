package column

import (
	"unicode"
	"unicode/utf8"
)

// AppendLower writes s with each character lowered, which is how case is
// ignored everywhere.
func AppendLower(dst []byte, s string) []byte { return appendCased(dst, s, 'A', unicode.ToLower) }

// AppendUpper writes s with each character raised.
func AppendUpper(dst []byte, s string) []byte { return appendCased(dst, s, 'a', unicode.ToUpper) }

// appendCased maps s through change. The ASCII letters that it affects start at first.
func appendCased(dst []byte, s string, first byte, change func(rune) rune) []byte {
	for i := 0; i < len(s); {
		c := s[i]
		if c >= utf8.RuneSelf {
			r, size := utf8.DecodeRuneInString(s[i:])
			dst = utf8.AppendRune(dst, change(r))
			i += size
			continue
		}
		if c-first < 26 {
			c ^= 'a' - 'A'
		}
		dst = append(dst, c)
		i++
	}
	return dst
}
