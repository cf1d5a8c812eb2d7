package csv

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/riffle/riffle/internal/column"
)

// totalsWords are what spreadsheets write in several languages. Words that are also names, such as Somme, are left out.
const totalsWords = `(grand )?totals?|sum|summe|gesamt(summe|ergebnis)?|total g[eé]n[eé]ral|` +
	`totale( complessivo)?|(eind)?totaal|итого|всего|合計|合计|总计|総計`

var totalsLabel = regexp.MustCompile(`(?i)^[\s",;|]*(` + totalsWords + `)( \d{4})?[\s:"~^]*[,;|\t]`)

// isLabelledTotals reports a row whose first value is a word such as Total.
func isLabelledTotals(row []byte) bool { return totalsLabel.Match(row[:min(len(row), 256)]) }

// adviseOnFooter adds to the error of a row that no other is known to follow.
func (s *source) adviseOnFooter(err error, row string, endsFile bool) error {
	labelled, start := isLabelledTotals([]byte(row)), strings.TrimLeft(row, `" `)
	if cause, ok := errors.AsType[*column.ValueError](err); ok && labelled {
		err = cause // Any other cure would let the totals in as data.
	}
	if labelled || endsFile && start != "" && start[0]-'0' > 9 {
		return fmt.Errorf("%w; if this last row holds totals, set %s", err, s.spell.Set("skipFooterRows", s.SkipFooterRows+1))
	}
	return err
}
