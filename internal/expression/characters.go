package expression

import (
	"encoding/binary"
	"unicode"
	"unicode/utf8"

	"github.com/riffle/riffle/internal/column"
)

// This file counts and skips the characters of valid UTF-8.

func startsWithEightASCII(s string) bool {
	return len(s) >= 8 && binary.LittleEndian.Uint64(column.Bytes(s))&0x8080808080808080 == 0
}

func countCharacters(s string) int64 {
	ascii := 0
	for startsWithEightASCII(s[ascii:]) {
		ascii += 8
	}
	return int64(ascii + utf8.RuneCountInString(s[ascii:]))
}

// offsetAfter returns where the first n characters of s end, or its length if
// it has fewer.
func offsetAfter(s string, n int64) int {
	if n >= int64(len(s)) {
		return len(s)
	}
	at := 0
	for ; n >= 8 && startsWithEightASCII(s[at:]); n -= 8 {
		at += 8
	}
	for ; n > 0 && at < len(s); n-- {
		for at++; at < len(s) && !utf8.RuneStart(s[at]); {
			at++
		}
	}
	return at
}

// offsetOf returns where the character at a position begins. Positions count
// from 1, as 0 does too, or back from -1. One before the text gives 0 and false.
func offsetOf(s string, position int64) (int, bool) {
	if position >= 0 {
		return offsetAfter(s, position-1), true
	}
	at := len(s)
	for ; position < 0 && at > 0; position++ {
		for at--; at > 0 && !utf8.RuneStart(s[at]); {
			at--
		}
	}
	return at, position == 0
}

// skipSameIgnoringCase returns what follows the start that a and b share.
func skipSameIgnoringCase(a, b string) (string, string) {
	for a != "" && b != "" {
		x, xSize := utf8.DecodeRuneInString(a)
		y, ySize := utf8.DecodeRuneInString(b)
		if x != y && unicode.ToLower(x) != unicode.ToLower(y) {
			break
		}
		a, b = a[xSize:], b[ySize:]
	}
	return a, b
}
