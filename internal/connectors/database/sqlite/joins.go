package sqlite

import (
	"fmt"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/column"
)

// rewriteEquality is compare for =, which must leave a join its indexes. SQLite uses none under another
// collation, and builds none on a column that has one. So a column is also given the range of its spellings.
func (s *scope) rewriteEquality(left, right *part) {
	var ranges string
	for _, sides := range [][2]*part{{left, right}, {right, left}} {
		sought, other := sides[0], sides[1]
		if s.isTextColumn(sought) && slices.ContainsFunc(other.tokens(), (*token).isName) {
			ranges += fmt.Sprintf(" AND %s COLLATE BINARY BETWEEN %s(%s, 0) AND %[2]s(%[3]s, 1)",
				spell(sought.tokens()), spellingFunction, "CAST("+spell(other.tokens())+" AS TEXT)")
		}
	}
	if s.compare(pairwise, []*part{left, right}) && ranges != "" {
		both := part{first: left.first, last: right.last}
		both.wrap("(", ranges+")")
	}
}

// areSpeltAlike reports whether two operands are DECIMAL TEXT columns of one scale, whose equal
// values are written as equal texts.
func (s *scope) areSpeltAlike(a, b *part) bool {
	first, _ := s.columnOf(a)
	second, _ := s.columnOf(b)
	return first.isDecimal && first.affinity == textAffinity && first == second
}

const spellingFunction = "riffle_spelling"

// spellingBound returns the first text that spells a number in plain digits, or one after the last.
// The driver passes NULL as a value that is no string.
func spellingBound(value any, isUpper bool) any {
	text, isText := value.(string)
	if !isText {
		return nil
	}
	n, used := column.ScanNumber(text)
	if used == 0 || used < len(text) || max(n.Exponent, -n.Exponent) > column.MaxPrecision {
		return text
	}
	zeros := strings.Repeat("0", max(n.Exponent, -n.Exponent)+1)
	digits, point := zeros+n.Whole+n.Fraction+zeros, len(zeros)+len(n.Whole)+n.Exponent
	whole := strings.TrimLeft(digits[:point-1], "0") + digits[point-1:point]
	bound := whole + "." + strings.TrimRight(digits[point:], "0")
	if n.Negative && bound != "0." {
		bound = "-" + bound
	}
	if isUpper {
		return bound + "1"
	}
	return strings.TrimSuffix(bound, ".")
}
