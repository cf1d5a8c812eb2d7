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

// Survey looks at the first rows of a stream of strings.
type Survey struct {
	Columns []*Column

	styles              []notation.Numbers
	rowsLeft, bytesLeft int
}

// NewSurvey returns a survey of at most so many rows and bytes. csv holds the
// source's properties, which may settle how numbers are written.
func NewSurvey(csv compose.Object, rows, bytes int) *Survey {
	s := &Survey{rowsLeft: rows, bytesLeft: bytes}
	point, thousands := csv.Get("decimalSeparator"), csv.Get("thousandsSeparator")
	for _, style := range []notation.Numbers{standard, {Point: ","}, {Point: ".", Thousands: ","}, groupedByPoints} {
		if point == nil && thousands == nil || thousands == nil && point.Text == style.Point {
			s.styles = append(s.styles, style)
		}
	}
	if s.styles == nil {
		s.styles = []notation.Numbers{StatedStyle(csv)}
	}
	return s
}

// StatedStyle returns the way of writing numbers that a source's properties state.
func StatedStyle(source compose.Object) notation.Numbers {
	return notation.Numbers{Point: cmp.Or(source.Get("decimalSeparator"), compose.Text(".")).Text, Thousands: cmp.Or(source.Get("thousandsSeparator"), compose.Text("")).Text}
}

// Bind returns the target that surveys the first columns of its input, which have those names.
func (s *Survey) Bind(names []string) operator.Binding {
	for _, name := range names {
		s.Columns = append(s.Columns, newColumn(name, s.styles))
	}
	return operator.Binding{Run: adhoc.InOrder(s.observe)}
}

func (s *Survey) observe(b *column.Batch) error {
	for row := range b.Rows {
		for i, c := range s.Columns {
			if v := b.Columns[i]; !v.Nulls[row] {
				c.observe(v.Strings[row])
				s.bytesLeft -= len(v.Strings[row])
			}
		}
		if s.rowsLeft--; s.rowsLeft == 0 || s.bytesLeft < 0 {
			return adhoc.ErrEnough
		}
	}
	return nil
}

// Style returns the way of writing numbers under which most columns are numbers.
// Where 1,234 could be read either way it is the first that was allowed.
func (s *Survey) Style() notation.Numbers {
	counts := make([]int, len(s.styles))
	for i, style := range s.styles {
		counts[i] = s.countNumbers(style)
	}
	best := slices.Index(counts, slices.Max(counts))
	for i, style := range s.styles {
		if counts[i] == counts[best] && style.Point != s.styles[best].Point {
			return s.styles[0]
		}
	}
	return s.styles[best]
}

func (s *Survey) countNumbers(style notation.Numbers) (columns int) {
	for _, c := range s.Columns {
		if _, fits := c.reading(style); fits {
			columns++
		}
	}
	return columns
}

// PointDoubt returns a remark if a column's points, which were taken for decimal ones, may all group thousands, or else "".
func (s *Survey) PointDoubt(c *Column) string {
	if _, fits := c.reading(groupedByPoints); !fits || c.pointed == "" || s.Style() != standard || s.countNumbers(groupedByPoints) < s.countNumbers(standard) {
		return ""
	}
	return fmt.Sprintf("%s in %s is read with a decimal point; if the point groups thousands, give --decimal-separator=, --thousands-separator=.", c.pointed, c.Name)
}

// HeaderDoubt returns a remark if the first line, which was taken for the header, looks like a row, or else "".
func (s *Survey) HeaderDoubt() string {
	for _, c := range s.Columns {
		if _, isNumber := Quantity(c.Name); isNumber && len(c.numbers) > 0 && c.values > 0 {
			return fmt.Sprintf("the first line is taken for the header, and has %s over a column of numbers; if it is a row, give --header=false", c.Name)
		}
	}
	return ""
}
