package sortfile

import (
	"strconv"
	"strings"

	"github.com/riffle/riffle/internal/column"
)

// spellingField is the last key of a distinct sort. It tells apart the rows that the other keys
// find equal, but that differ in a column which the user did not name: 1.1 and 1.10, n/a and -, or in blanks.
const spellingField = "spelling"

// spellings returns that key for rows with these texts.
func (c *comparer) spellings(texts *column.Vector, rows int) *column.Vector {
	keys := c.own[len(c.keys)]
	keys.Resize(rows)
	for row := range rows {
		key := c.arena.Buffer()
		for i, value := range c.splitter.Split(texts.Strings[row]) {
			if c.isSpelt(i, value) {
				key = append(strconv.AppendInt(key, int64(i), 10), ' ')
				key = append(strconv.AppendInt(key, int64(len(value)), 10), ' ')
				key = append(key, value...)
			}
		}
		keys.Strings[row], keys.Nulls[row] = c.arena.Keep(key), false
	}
	return keys
}

// isSpelt reports a value that its column's key may not tell from another.
func (c *comparer) isSpelt(col int, value string) bool {
	if col >= len(c.keyOf) {
		return value != "" // The row is longer than the header.
	}
	k := c.keyOf[col]
	return k.isImplied && (k.kind != text || strings.TrimSpace(value) != value)
}
