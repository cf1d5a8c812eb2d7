package expression

import (
	"math"
	"strings"

	"github.com/riffle/riffle/internal/column"
)

func phoneticFunctions() []function {
	return []function{
		{"SOUNDEX(text)",
			"The four-character Soundex code of the letters A to Z in the text; NULL if it has none.", func(c *call) *Expression {
				return phonetic(c.text(0), zero, appendSoundex)
			}},
		{"METAPHONE(text [, length])", "The Metaphone key of those letters, with `0` for TH, " +
			"cut to the length if that is 1 or more; NULL if there are none.", func(c *call) *Expression {
			return phonetic(c.text(0), c.or(1, c.whole, zero), appendMetaphone)
		}},
	}
}

// phonetic gives encode the English letters of a text, in upper case.
func phonetic(text, length *Expression, encode func(dst []byte, letters string) []byte) *Expression {
	return lift2(stringType, text, length, func(f *Frame, text string, length int64) (string, error) {
		letters := f.textBuffer()
		for i := range len(text) {
			if upper := text[i] &^ ('a' - 'A'); upper >= 'A' && upper <= 'Z' {
				letters = append(letters, upper)
			}
		}
		if len(letters) == 0 {
			return "", errNull
		}
		if length < 1 {
			length = math.MaxInt64
		}
		key := encode(letters[len(letters):], column.View(letters))
		return f.keep(key[:min(int64(len(key)), length)])
	})
}

// soundexDigits gives each letter its digit. A vowel, 0, parts two letters with
// the same digit; H and W, -, do not.
const soundexDigits = "0123012-02245501262301-202"

func appendSoundex(dst []byte, letters string) []byte {
	code, length := [4]byte{letters[0], '0', '0', '0'}, 1
	previous := soundexDigits[letters[0]-'A']
	for i := 1; i < len(letters) && length < len(code); i++ {
		digit := soundexDigits[letters[i]-'A']
		if digit == '-' {
			continue
		}
		if digit != '0' && digit != previous {
			code[length] = digit
			length++
		}
		previous = digit
	}
	return append(dst, code[:]...)
}

func appendMetaphone(dst []byte, letters string) []byte {
	switch letters[:min(2, len(letters))] {
	case "AE", "GN", "KN", "PN", "WR":
		letters = letters[1:]
	case "WH":
		dst = append(dst, 'W')
		letters = strings.TrimLeft(letters[2:], vowels)
	}
	for i := range len(letters) {
		if i == 0 || letters[i] != letters[i-1] || letters[i] == 'C' {
			dst = append(dst, spelling{letters, i}.sound()...)
		}
	}
	return dst
}

const (
	vowels      = "AEIOU"
	frontVowels = "EIY"
)

// A spelling is one letter among those of a word.
type spelling struct {
	letters string
	at      int
}

// has reports whether the letter at that distance is one of the set.
func (s spelling) has(distance int, set string) bool {
	i := s.at + distance
	return i >= 0 && i < len(s.letters) && strings.IndexByte(set, s.letters[i]) >= 0
}

func (s spelling) precedes(next string) bool { return strings.HasPrefix(s.letters[s.at+1:], next) }

func (s spelling) isSilent() bool {
	rest := s.letters[s.at+1:]
	switch s.letters[s.at] {
	case 'A', 'E', 'I', 'O', 'U':
		return s.at > 0
	case 'B':
		return s.has(-1, "M") && rest == ""
	case 'C':
		return s.has(-1, "S") && s.has(1, frontVowels) && !s.precedes("IA")
	case 'G':
		return s.has(-1, "D") && s.has(1, frontVowels) || rest == "N" || rest == "NED" ||
			s.has(1, "H") && (s.has(-3, "BDH") || s.has(-4, "H"))
	case 'H':
		return s.has(-1, "CGPST") || !s.has(1, vowels)
	case 'K':
		return s.has(-1, "C")
	case 'T':
		return s.precedes("CH")
	case 'W', 'Y':
		return !s.has(1, vowels)
	}
	return false
}

func (s spelling) sound() string {
	letter := s.letters[s.at : s.at+1]
	softened := s.precedes("IA") || s.precedes("IO")
	switch {
	case s.isSilent():
		return ""
	case letter == "C" && (s.precedes("IA") || s.precedes("H")),
		letter == "S" && (softened || s.precedes("H") || s.precedes("CHW")),
		letter == "T" && softened:
		return "X"
	case letter == "C" && s.has(1, frontVowels), letter == "Z":
		return "S"
	case letter == "D" && s.precedes("G") && s.has(2, frontVowels), letter == "G" && s.has(1, frontVowels):
		return "J"
	case letter == "G" && s.precedes("H") && s.at > 0, letter == "P" && s.precedes("H"), letter == "V":
		return "F"
	case letter == "C", letter == "G", letter == "Q":
		return "K"
	case letter == "T" && s.precedes("H"):
		return "0"
	case letter == "D":
		return "T"
	case letter == "X":
		return "KS"
	}
	return letter
}
