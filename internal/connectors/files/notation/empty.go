package notation

import "fmt"

// MissingHeader is the error of a file that ends before the lines that are due above its rows.
func MissingHeader(file string) error {
	return fmt.Errorf(`%s is empty, or ends before its header; check what wrote it, `+
		`or set "allowEmpty": true if that means no rows`, file)
}

// BlankAmongRows is the error of a blank line in a file of one column, which is how NULL is written there.
func BlankAmongRows(file string, line int64) error {
	return fmt.Errorf(`%s line %d: the line is blank, and with one column that may be a NULL; `+
		`set "skipBlankRows": false if it is, or "skipBlankRows": true to leave such lines out`, file, line)
}
