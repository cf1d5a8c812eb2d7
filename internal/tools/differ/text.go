package differ

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/riffle/riffle/internal/base/display"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/tools/infer"
)

// WriteText writes the report for a person.
func (r *Report) WriteText(w io.Writer) error {
	var text strings.Builder
	line := func(format string, args ...any) { text.WriteString(display.Line(fmt.Sprintf(format, args...)) + "\n") }
	comma := humanize.Comma
	line("A: %s, %s row(s)", r.A, comma(r.RowsInA))
	line("B: %s, %s row(s)", r.B, comma(r.RowsInB))
	line("%s same, %s changed, %s missing from B, %s extra in B",
		comma(r.Same), comma(r.Changed), comma(r.Missing), comma(r.Extra))
	if r.Respelled > 0 {
		line("%s value(s) are equal but written differently, as 1.5 and 1.50 are; --exact counts them as changed",
			comma(r.Respelled))
	}
	if r.RepeatedKeys > 0 {
		line("%s row(s) repeat a key, so changes among them may be overcounted; add columns to --key", comma(r.RepeatedKeys))
	}
	if len(r.MissingColumns) > 0 {
		line("columns missing from B: %s; --ignore leaves them out", strings.Join(r.MissingColumns, ", "))
	}
	if len(r.ExtraColumns) > 0 {
		line("columns extra in B: %s; --ignore leaves them out", strings.Join(r.ExtraColumns, ", "))
	}
	section := func(title string, count int64, shown int) {
		line("")
		if count > int64(shown) {
			line("%s: %s row(s), of which the first %d", title, comma(count), shown)
		} else {
			line("%s: %s row(s)", title, comma(count))
		}
	}
	for _, c := range r.Columns {
		section("changed in "+c.Name, c.Changed, len(c.Examples))
		for _, change := range c.Examples {
			line("  %s: %s → %s", r.describe(change.Key), show(change.A), show(change.B))
		}
	}
	unmatched := func(title string, count int64, keys []Values) {
		if count > 0 {
			section(title, count, len(keys))
		}
		for _, key := range keys {
			line("  %s", r.describe(key))
		}
	}
	unmatched("missing from B", r.Missing, r.MissingKeys)
	unmatched("extra in B", r.Extra, r.ExtraKeys)
	_, err := io.WriteString(w, text.String())
	return err
}

func (r *Report) describe(key Values) string {
	parts := make([]string, len(key))
	for i, value := range key {
		parts[i] = r.Keys[i] + "=" + show(value)
	}
	return strings.Join(parts, ", ")
}

// show quotes whatever is not plainly a number, so that blanks and empty texts can be seen.
func show(value *string) string {
	const longest = 200
	if value == nil {
		return "NULL"
	}
	if _, isNumber := infer.Quantity(*value); isNumber {
		return *value
	}
	if short := column.Truncate(*value, longest); short != *value {
		return strconv.Quote(short) + "…"
	}
	return strconv.Quote(*value)
}
