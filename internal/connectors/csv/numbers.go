package csv

import (
	"strings"

	"github.com/riffle/riffle/internal/column"
)

// numberStyle is how a file writes numbers.
type numberStyle struct{ point, thousands string }

func (s numberStyle) isStandard() bool { return s.point == "." && s.thousands == "" }

// standardise appends a number written in this style in the standard one, or
// reports that it is not in this style. Groups must have three digits, or two
// before the last, so that a decimal separator is never taken for the other.
func (s numberStyle) standardise(dst []byte, text string) ([]byte, bool) {
	whole, fraction, hasPoint := strings.Cut(text, s.point)
	if s.thousands == " " {
		whole = strings.NewReplacer("\u00a0", " ", "\u202f", " ").Replace(whole)
	}
	start := len(dst)
	for first, more := true, true; more; first = false {
		var group string
		if s.thousands == "" {
			group, more = whole, false
		} else {
			group, whole, more = strings.Cut(whole, s.thousands)
		}
		digits := strings.TrimLeft(group, "+-")
		if first && more && (digits == "" || len(digits) > 3 || digits[0] == '0') || !first && len(group) != 3 && (!more || len(group) != 2) {
			return dst, false
		}
		dst = append(dst, group...)
	}
	if strings.Contains(column.View(dst[start:]), ".") {
		return dst, false
	}
	if hasPoint {
		dst = append(append(dst, '.'), fraction...)
	}
	return dst, true
}

// restyle appends a number written in the standard style in this one.
func (s numberStyle) restyle(dst, standard []byte) []byte {
	if standard[0] == '-' {
		dst, standard = append(dst, '-'), standard[1:]
	}
	whole := 0
	for whole < len(standard) && standard[whole]-'0' <= 9 {
		whole++
	}
	for i, c := range standard {
		if i > 0 && i < whole && (whole-i)%3 == 0 {
			dst = append(dst, s.thousands...)
		}
		if c == '.' {
			dst = append(dst, s.point...)
		} else {
			dst = append(dst, c)
		}
	}
	return dst
}
