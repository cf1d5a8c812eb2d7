package sqlite

import (
	"fmt"
	"regexp"

	"github.com/riffle/riffle/internal/column"
)

// otherForm matches the start of a date that is not written as in 2024-01-31: with the day or the month
// first, with other separators, or as a number.
var otherForm = regexp.MustCompile(`^(\d{1,2}[-/. ]\w+[-/. ]\d\d|\d{4}([/.]\d+[/.]|-\d-|-\d\d-\d\b)` +
	`|\d{7}|[A-Za-z]{3,9}[ -]\d+,?[ -]\d{4})`)

func isStandardTime(text string) bool {
	return len(text) >= len("2024-01-31") && text[4] == '-' && text[7] == '-' && text[9]-'0' < 10
}

// collateTimes is compareTimes, and notes a comparison that has no meaning. A collation cannot fail.
func (c *connection) collateTimes(a, b string) int {
	if isStandardTime(a) != isStandardTime(b) && c.misread == nil {
		other := a
		if isStandardTime(a) {
			other = b
		}
		if otherForm.MatchString(other) {
			c.misread = fmt.Errorf("%s: a date parameter is compared with %s, which is not written as in 2024-01-31; "+
				"convert the column in the SQL, or read it with a format and compare it in a Filter",
				c.name, column.Quote(other))
		}
	}
	return compareTimes(a, b)
}
