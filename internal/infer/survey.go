package infer

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/riffle/riffle/internal/adhoc"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/compose"
	"github.com/riffle/riffle/internal/connectors/notation"
	"github.com/riffle/riffle/internal/operator"
)

var standard = notation.Numbers{Point: "."}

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
	for _, style := range []notation.Numbers{standard, {Point: ","}, {Point: ".", Thousands: ","}, {Point: ",", Thousands: "."}} {
		if point == nil && thousands == nil || thousands == nil && point.Text == style.Point {
			s.styles = append(s.styles, style)
		}
	}
	if s.styles == nil {
		s.styles = []notation.Numbers{{Point: cmp.Or(point, compose.Text(".")).Text, Thousands: cmp.Or(thousands, compose.Text("")).Text}}
	}
	return s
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
		for _, c := range s.Columns {
			if _, fits := c.reading(style); fits {
				counts[i]++
			}
		}
	}
	best := slices.Index(counts, slices.Max(counts))
	for i, style := range s.styles {
		if counts[i] == counts[best] && style.Point != s.styles[best].Point {
			return s.styles[0]
		}
	}
	return s.styles[best]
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
