package column

import (
	"slices"
	"strings"
)

// MaxFields is the most fields that a row may have.
const MaxFields = 10_000

// Field is a named column.
type Field struct {
	Name string
	Type Type
	// Hidden marks the engine's own data about a row, such as its update flag.
	// It survives select and drop, cannot be named, and is never written.
	Hidden bool
	// Origin says where the values come from. A field that is passed on keeps it.
	Origin *Origin
}

// Origin is the node that made a field's values, and what it made them from.
type Origin struct {
	Node, Field string
	// How is an expression, or empty for a field that is read or generated.
	How  string
	From []*Origin
	// Unknown lists the fields of unknown type that are read here, or that How may give unchanged.
	Unknown []*UnknownType
}

// Schema lists a stream's fields in column order.
type Schema []Field

// Index returns the column of the visible field with that name, in any letter
// case, or -1.
func (s Schema) Index(name string) int {
	return slices.IndexFunc(s, func(f Field) bool { return !f.Hidden && strings.EqualFold(f.Name, name) })
}

// Visible returns the columns that users can see.
func (s Schema) Visible() []int {
	columns := make([]int, 0, len(s))
	for i, f := range s {
		if !f.Hidden {
			columns = append(columns, i)
		}
	}
	return columns
}

// Names returns the names of the visible fields.
func (s Schema) Names() []string {
	names := make([]string, 0, len(s))
	for _, i := range s.Visible() {
		names = append(names, s[i].Name)
	}
	return names
}

// Types returns every column's type.
func (s Schema) Types() []Type {
	types := make([]Type, len(s))
	for i, f := range s {
		types[i] = f.Type
	}
	return types
}

// Pick returns the elements of all at the given positions.
func Pick[S ~[]E, E any](all S, positions []int) S {
	return PickInto(make(S, 0, len(positions)), all, positions)
}

// PickInto is Pick, reusing dst.
func PickInto[S ~[]E, E any](dst, all S, positions []int) S {
	dst = dst[:0]
	for _, p := range positions {
		dst = append(dst, all[p])
	}
	return dst
}

// Range returns the numbers from 0 up to n.
func Range(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}
