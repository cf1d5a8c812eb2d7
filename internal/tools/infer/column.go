package infer

import (
	"slices"
	"strings"
	"sync"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/files/notation"
)

// markers are the texts that people write for a missing number or date.
var markers = []string{"n/a", "na", "#n/a", "null", `\n`, "none", "nan", "-", "?"}

// dateFormats are the orders of day and month that only the values can tell apart.
var dateFormats = sync.OnceValue(func() (layouts []*column.Layout) {
	for _, clock := range []string{"", " HH24:MI", " HH24:MI:SS", " HH12:MI AM", " HH12:MI:SS AM"} {
		for _, day := range []string{"DD/MM/YYYY", "MM/DD/YYYY", "DD.MM.YYYY", "MM.DD.YYYY", "DD-MM-YYYY", "MM-DD-YYYY"} {
			layouts = append(layouts, column.FixedLayout(day+clock))
		}
	}
	return layouts
})

// A Column holds the readings that every value so far allows.
type Column struct {
	Name string

	values    int
	markers   []string
	numbers   []numberReading
	dates     []*column.Layout // nil stands for the forms that need no format
	hasTime   bool
	isBoolean bool
	// example is the first value, and misfit a later one that no type shares with it.
	misfit, example string
	// pointed is the first number with a point.
	pointed string

	standard []byte
	instant  *column.Vector
}

type numberReading struct {
	style        notation.Numbers
	whole, scale int
	hasExponent  bool
	// outgrowsDouble is set if a double would lose digits of some value.
	outgrowsDouble bool
}

func newColumn(name string, styles []notation.Numbers) *Column {
	c := &Column{
		Name: name, dates: append([]*column.Layout{nil}, dateFormats()...), isBoolean: true,
		instant: column.NewVector(column.Of(column.Datetime), 1),
	}
	for _, style := range styles {
		c.numbers = append(c.numbers, numberReading{style: style})
	}
	return c
}

func (c *Column) isText() bool { return len(c.numbers) == 0 && len(c.dates) == 0 && !c.isBoolean }

func (c *Column) observe(text string) {
	text = strings.TrimSpace(text)
	if text == "" {
		return
	}
	if len(text) <= len("#n/a") && slices.Contains(markers, strings.ToLower(text)) {
		if !slices.Contains(c.markers, text) {
			c.markers = append(c.markers, strings.Clone(text))
		}
		return
	}
	if c.isText() {
		c.noteUnitsRow(text)
		return
	}
	kept := c.numbers[:0]
	for _, reading := range c.numbers {
		if c.widen(&reading, text) {
			kept = append(kept, reading)
		}
	}
	c.numbers = kept
	if c.pointed == "" && len(kept) > 0 && strings.Contains(text, ".") {
		c.pointed = strings.Clone(text)
	}
	c.dates = slices.DeleteFunc(c.dates, func(layout *column.Layout) bool {
		return c.instant.Parse(0, text, column.Rules{Layout: layout}, nil) != nil
	})
	c.hasTime = c.hasTime || len(c.dates) > 0 && strings.Contains(text, ":")
	c.isBoolean = c.isBoolean && (strings.EqualFold(text, "true") || strings.EqualFold(text, "false"))
	c.values++
	if c.values == 1 {
		c.example = strings.Clone(text)
	} else if c.isText() {
		c.misfit = strings.Clone(text)
	}
}

// noteUnitsRow takes a number for the misfit if it follows a first value that is
// text, as when a row of units stands under the header.
func (c *Column) noteUnitsRow(text string) {
	c.values++
	if c.values > 2 {
		return
	}
	if _, isQuantity := Quantity(text); isQuantity {
		c.misfit = strings.Clone(text)
	}
}

// widen makes room in a reading for one more number.
func (c *Column) widen(r *numberReading, text string) (fits bool) {
	if !r.style.IsStandard() {
		c.standard, fits = r.style.Standardise(c.standard[:0], text)
		if !fits {
			return false
		}
		text = column.View(c.standard)
	}
	n, isQuantity := Quantity(text)
	r.whole, r.scale = max(r.whole, len(n.Whole)), max(r.scale, len(n.Fraction))
	r.hasExponent = r.hasExponent || strings.ContainsAny(text, "eE")
	r.outgrowsDouble = r.outgrowsDouble || isQuantity && !notation.DoubleHolds(text, n)
	return isQuantity
}

// Quantity reads a text that is a number and not a code.
func Quantity(text string) (column.Number, bool) {
	const largestExponent = 300
	n, used := column.ScanNumber(text)
	isCode := notation.IsCode(text, n)
	return n, used > 0 && used == len(text) && !isCode && max(n.Exponent, -n.Exponent) <= largestExponent
}

// Guess is the type that a column's values show.
type Guess struct {
	Type   column.Type
	Format string
	// Markers lists the texts, such as n/a, that stand for NULL among numbers or dates.
	Markers []string
	// Misfit is set for a string that is partly numbers or dates: no other type holds both it and Example.
	Misfit string
	// Formats lists the readings of an Example that is a date in either order of day and month.
	Formats []string
	// IsOtherNumber is set if an Example is a number only with separators that the file does not settle.
	IsOtherNumber bool
	Example       string
}

func (c *Column) reading(style notation.Numbers) (numberReading, bool) {
	i := slices.IndexFunc(c.numbers, func(r numberReading) bool { return r.style == style })
	if i < 0 || c.values == 0 {
		return numberReading{}, false
	}
	return c.numbers[i], true
}

// Guess returns the column's type in a file whose numbers have that style.
func (c *Column) Guess(style notation.Numbers) Guess {
	g := Guess{Type: column.Of(column.String), Misfit: c.misfit, Example: c.example}
	switch number, isNumber := c.reading(style); {
	case c.values == 0:
	case isNumber:
		g.Type, g.Markers = number.narrowest(), c.markers
	case len(c.dates) > 1:
		g.Formats = []string{c.dates[0].String(), c.dates[1].String()}
	case len(c.dates) == 1:
		g.Type, g.Markers = column.Of(column.Date), c.markers
		if c.hasTime {
			g.Type = column.Of(column.Datetime)
		}
		if c.dates[0] != nil {
			g.Format = c.dates[0].String()
		}
	case c.isBoolean:
		g.Type, g.Markers = column.Of(column.Boolean), c.markers
	default:
		g.IsOtherNumber = len(c.numbers) > 0
	}
	return g
}

// narrowest leaves room for larger values than those seen. Numbers that no type holds are Untyped.
func (r numberReading) narrowest() column.Type {
	const narrow, room = 18, 2
	switch digits := r.whole + r.scale; {
	case r.hasExponent && r.outgrowsDouble:
	case r.hasExponent:
		return column.Of(column.Double)
	case r.scale == 0 && digits <= narrow:
		return column.Of(column.Bigint)
	case digits+room <= narrow:
		return column.DecimalOf(narrow, r.scale)
	case digits <= column.MaxPrecision:
		return column.DecimalOf(column.MaxPrecision, r.scale)
	}
	return column.Type{}
}
