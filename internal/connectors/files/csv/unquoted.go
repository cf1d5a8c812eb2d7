package csv

import (
	"fmt"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/rowops"
)

const splitCure = `allow quoting, set "escape" or another "delimiter", ` +
	`or set "allowSplitRows": true to write it as it is`

// refusesSplits reports a target that has no way to guard a value, and no leave to write it bare.
func (t *target) refusesSplits() bool {
	return t.style.quoting == "none" && t.style.escape == 0 && !t.AllowSplitRows
}

// splitsRow reports a bare text that would not be read back as one value.
func (t *target) splitsRow(text string) bool {
	if strings.ContainsAny(text, "\r\n") {
		return true
	}
	if len(t.columns) == 1 && !t.Header {
		return false // Each value is a whole line.
	}
	delimiter := t.style.delimiter
	// The end of a text may also run into a long delimiter that follows it.
	return strings.Index(text+delimiter, delimiter) < len(text)
}

func (t *target) checkBareHeader(b *operator.Binder) {
	for _, c := range t.columns {
		if t.Header && t.splitsRow(c.Name) {
			b.Errorf(b.At("quoting"), "the name %q holds the delimiter or a line break; rename it, %s",
				c.Name, splitCure)
		}
	}
}

// addSplitting adds an error for each row that one of its values would split.
func (w *writer) addSplitting(errs []operator.RowError, b *column.Batch) []operator.RowError {
	var bare []byte
	isPlainStyle := w.style.numbers.IsStandard() && slices.Contains(usualDelimiters, w.style.delimiter)
	for c, v := range b.Columns[len(w.input):] {
		layout := w.columns[c].Rules.Layout
		if v.Type.Kind != column.String && layout == nil && isPlainStyle {
			continue
		}
		for row := range b.Rows {
			if v.Nulls[row] || v.Type.Kind == column.String && !w.formatter.hasSpecial(v.Strings[row]) {
				continue
			}
			bare = w.formatter.appendValue(bare[:0], v, row, layout)
			if w.splitsRow(column.View(bare)) {
				err := fmt.Errorf("%s holds the delimiter or a line break, and would split its row; %s",
					column.Quote(string(bare)), splitCure)
				errs = append(slices.Clip(errs), operator.RowError{Row: row, Field: w.columns[c].Name, Err: err})
			}
		}
	}
	return rowops.FirstOfEachRow(errs)
}
