package server

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/riffle/riffle/internal/column"
)

// A Class groups the columns that can change a value in the same ways.
type Class uint8

// The classes. Other stands for those that take a text or refuse it.
const (
	Other Class = iota
	Text
	Exact
	Float
	Day
	Moment
	Clock
	Bytes
)

// AnyScale is the Scale of a column that rounds nothing.
const AnyScale = math.MaxInt

// Microseconds is the finest Scale that servers have for times.
const Microseconds = 6

// A Type is what a column's declaration means.
type Type struct {
	Declared string
	Class    Class
	// Reads is the kind of field that holds the column's values. Untyped stands for String.
	Reads column.Kind
	// Size is the most characters of Text, the digits of a decimal, the bits of a Float,
	// or the length to which Bytes are padded. It is 0 where there is none.
	Size int
	// Scale is how many decimals are kept, of a number or of a second.
	Scale int
	// Zoned is set if the column takes a time with an offset.
	Zoned bool
	// Zone is that in which the column takes a time without one, if it stores instants.
	Zone *Zone
}

// Field returns the type that the column is read as, and whether it is stated.
func (t Type) Field() (column.Type, bool) {
	switch {
	case t.Reads == column.Decimal && t.Size > 0 && t.Size <= column.MaxPrecision && t.Scale >= 0 && t.Scale <= t.Size:
		return column.DecimalOf(t.Size, t.Scale), true
	case t.Reads == column.Untyped, t.Reads == column.Decimal:
		if t.Class == Text {
			return column.Type{Kind: column.String, Size: t.Size}, true
		}
		return column.Of(column.String), t.Reads != column.Decimal
	}
	return column.Of(t.Reads), true
}

var declaration = regexp.MustCompile(`^(\w*)(?:\((\d+)(?:,(-?\d+))?\))?`)

// Parts returns the first word of a declaration, and the numbers in brackets after it.
func Parts(declared string) (name string, numbers []int) {
	parts := declaration.FindStringSubmatch(strings.ToLower(declared))
	for _, part := range parts[2:] {
		if n, err := strconv.Atoi(part); err == nil {
			numbers = append(numbers, n)
		}
	}
	return parts[1], numbers
}

// With returns t with the numbers of its declaration.
func (t Type) With(declared string, numbers []int) Type {
	t.Declared = declared
	switch {
	case len(numbers) == 0:
	case t.Class == Text:
		t.Size = numbers[0]
	case t.Class == Moment, t.Class == Clock:
		t.Scale = numbers[0]
	case t.Reads == column.Decimal:
		t.Size, t.Scale = numbers[0], append(numbers, 0)[1]
	case t.Class == Float && len(numbers) == 2:
		t.Scale = numbers[1]
	}
	return t
}

// Integers reads the whole numbers that a server has given.
func Integers(texts []string) ([]int64, error) {
	numbers := make([]int64, len(texts))
	for i, text := range texts {
		var err error
		if numbers[i], err = strconv.ParseInt(text, 10, 64); err != nil {
			return nil, err
		}
	}
	return numbers, nil
}
