package infer

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/compose"
	"github.com/riffle/riffle/internal/connectors/files/notation"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/tools/adhoc"
)

var (
	standard        = notation.Numbers{Point: "."}
	groupedByPoints = notation.Numbers{Point: ",", Thousands: "."}
)

// A Profile holds the types that each column of strings could have, going by the first rows.
type Profile struct {
	Columns []*Column

	styles              []notation.Numbers
	rowsLeft, bytesLeft int
}

// NewProfile returns a profile of at most so many rows and bytes. csv holds the
// source's properties, which may settle how numbers are written.
func NewProfile(csv compose.Object, rows, bytes int) *Profile {
	p := &Profile{rowsLeft: rows, bytesLeft: bytes}
	point, thousands := csv.Get("decimalSeparator"), csv.Get("thousandsSeparator")
	for _, style := range []notation.Numbers{standard, {Point: ","}, {Point: ".", Thousands: ","}, groupedByPoints} {
		if point == nil && thousands == nil || thousands == nil && point.Text == style.Point {
			p.styles = append(p.styles, style)
		}
	}
	if p.styles == nil {
		p.styles = []notation.Numbers{StatedStyle(csv)}
	}
	return p
}

// StatedStyle returns the way of writing numbers that a source's properties state.
func StatedStyle(source compose.Object) notation.Numbers {
	return notation.Numbers{
		Point:     cmp.Or(source.Get("decimalSeparator"), compose.Text(".")).Text,
		Thousands: cmp.Or(source.Get("thousandsSeparator"), compose.Text("")).Text,
	}
}

// Bind returns the target that profiles the first columns of its input, which have those names.
func (p *Profile) Bind(names []string) operator.Binding {
	for _, name := range names {
		p.Columns = append(p.Columns, newColumn(name, p.styles))
	}
	return operator.Binding{Run: adhoc.InOrder(p.observe)}
}

func (p *Profile) observe(b *column.Batch) error {
	for row := range b.Rows {
		for i, c := range p.Columns {
			if v := b.Columns[i]; !v.Nulls[row] {
				c.observe(v.Strings[row])
				p.bytesLeft -= len(v.Strings[row])
			}
		}
		p.rowsLeft--
		if p.rowsLeft == 0 || p.bytesLeft < 0 {
			return adhoc.ErrEnough
		}
	}
	return nil
}

// Style returns the way of writing numbers under which most columns are numbers.
// Where 1,234 could be read either way it is the first that was allowed.
func (p *Profile) Style() notation.Numbers {
	counts := make([]int, len(p.styles))
	for i, style := range p.styles {
		counts[i] = p.countNumbers(style)
	}
	best := slices.Index(counts, slices.Max(counts))
	for i, style := range p.styles {
		if counts[i] == counts[best] && style.Point != p.styles[best].Point {
			return p.styles[0]
		}
	}
	return p.styles[best]
}

func (p *Profile) countNumbers(style notation.Numbers) (columns int) {
	for _, c := range p.Columns {
		if _, fits := c.reading(style); fits {
			columns++
		}
	}
	return columns
}

// PointDoubt returns a remark if a column's points, which were taken for decimal ones, may all group thousands, or else "".
func (p *Profile) PointDoubt(c *Column) string {
	_, fits := c.reading(groupedByPoints)
	if !fits || c.pointed == "" || p.Style() != standard || p.countNumbers(groupedByPoints) < p.countNumbers(standard) {
		return ""
	}
	return fmt.Sprintf("%s in %s is read with a decimal point; "+
		"if the point groups thousands, give --decimal-separator=, --thousands-separator=.", c.pointed, c.Name)
}

// HeaderDoubt returns a remark if the first line, which was taken for the header, looks like a row, or else "".
func (p *Profile) HeaderDoubt() string {
	for _, c := range p.Columns {
		if _, isNumber := Quantity(c.Name); isNumber && len(c.numbers) > 0 && c.values > 0 {
			return fmt.Sprintf("the first line is taken for the header, and has %s over a column of numbers; "+
				"if it is a row, give --header=false", c.Name)
		}
	}
	return ""
}
