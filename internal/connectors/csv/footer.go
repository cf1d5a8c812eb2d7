package csv

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/riffle/riffle/internal/column"
)

var totalsLabel = regexp.MustCompile(`(?i)^[\s",;|]*((grand )?totals?|sum)[\s:"]*[,;|\t]`)

// isLabelledTotals reports a row whose first value is a word such as Total.
func isLabelledTotals(row []byte) bool { return totalsLabel.Match(row[:min(len(row), 256)]) }

// adviseOnFooter adds to the error of a row that no other is known to follow.
func adviseOnFooter(err error, row string, endsFile bool, footer int) error {
	labelled, start := isLabelledTotals([]byte(row)), strings.TrimLeft(row, `" `)
	if cause, ok := errors.AsType[*column.ValueError](err); ok && labelled {
		err = cause // Any other cure would let the totals in as data.
	}
	if labelled || endsFile && start != "" && start[0]-'0' > 9 {
		return fmt.Errorf(`%w; if this last row holds totals, set "skipFooterRows": %d`, err, footer)
	}
	return err
}
