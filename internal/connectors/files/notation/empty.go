package notation

import (
	"fmt"

	"github.com/riffle/riffle/internal/operator"
)

// MissingHeader is the error of a file that ends before the lines that are due above its rows.
func MissingHeader(spell operator.Spelling, file string) error {
	return fmt.Errorf("%s is empty, or ends before its header; check what wrote it, or set %s if that means no rows",
		file, spell.Set("allowEmpty", true))
}

// BlankAmongRows is the error of a blank line in a file of one column, which is how NULL is written there.
func BlankAmongRows(spell operator.Spelling, file string, line int64) error {
	return fmt.Errorf("%s line %d: the line is blank, and with one column that may be a NULL; "+
		"set %s if it is, or %s to leave such lines out",
		file, line, spell.Set("skipBlankRows", false), spell.Set("skipBlankRows", true))
}
