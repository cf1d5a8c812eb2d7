package column

import (
	"cmp"
	"strings"
	"unsafe"
)

// Vector holds one column of a batch. Nulls and the slice that Type.Storage
// names have one element for each row; the value under a NULL means nothing.
type Vector struct {
	Type  Type
	Nulls []bool
	// Ints holds integers, booleans (0 or 1), dates (days from 1970-01-01) and
	// the unscaled digits of decimals up to 18 digits.
	Ints []int64
	// Wides holds the unscaled digits of longer decimals, and datetimes (Hi is
	// seconds from 1970-01-01, Lo nanoseconds).
	Wides  []Int128
	Floats []float64
	// Strings holds text, which is always valid UTF-8, and binary values.
	Strings []string
}

// Element is the Go type of a stored value.
type Element interface {
	int64 | Int128 | float64 | string
}

// Values returns the slice of v that holds elements of type E.
func Values[E Element](v *Vector) []E {
	var values []E
	switch p := any(&values).(type) {
	case *[]int64:
		*p = v.Ints
	case *[]Int128:
		*p = v.Wides
	case *[]float64:
		*p = v.Floats
	case *[]string:
		*p = v.Strings
	}
	return values
}

// NewVector returns a vector of n zero values.
func NewVector(t Type, n int) *Vector {
	v := &Vector{Type: t}
	v.Resize(n)
	return v
}

// NewVectors returns an empty vector of each type.
func NewVectors(types []Type) []*Vector {
	vectors := make([]*Vector, len(types))
	for i, t := range types {
		vectors[i] = &Vector{Type: t}
	}
	return vectors
}

// Len returns the number of rows.
func (v *Vector) Len() int { return len(v.Nulls) }

// Resize sets the number of rows, keeping those that were there. Added rows
// hold leftovers until they are written.
func (v *Vector) Resize(n int) {
	v.Nulls = Resized(v.Nulls, n)
	switch v.Type.Storage() {
	case InInts:
		v.Ints = Resized(v.Ints, n)
	case InWides:
		v.Wides = Resized(v.Wides, n)
	case InFloats:
		v.Floats = Resized(v.Floats, n)
	case InStrings:
		v.Strings = Resized(v.Strings, n)
	}
}

// Resized returns s with length n, growing it when it must.
func Resized[E any](s []E, n int) []E {
	if n <= cap(s) {
		return s[:n]
	}
	grown := make([]E, n, max(n, cap(s)+cap(s)/4))
	copy(grown, s)
	return grown
}

// SetNull makes row i NULL, and lets go of a string that it held.
func (v *Vector) SetNull(i int) {
	v.Nulls[i] = true
	if v.Type.Storage() == InStrings {
		v.Strings[i] = ""
	}
}

// AppendNull adds a row that is NULL over a zero value.
func (v *Vector) AppendNull() {
	v.Nulls = append(v.Nulls, true)
	switch v.Type.Storage() {
	case InInts:
		v.Ints = append(v.Ints, 0)
	case InWides:
		v.Wides = append(v.Wides, Int128{})
	case InFloats:
		v.Floats = append(v.Floats, 0)
	case InStrings:
		v.Strings = append(v.Strings, "")
	}
}

// Set copies row j of from, which has the same storage, to row i. A string is
// shared, not copied.
func (v *Vector) Set(i int, from *Vector, j int) {
	v.Nulls[i] = from.Nulls[j]
	switch v.Type.Storage() {
	case InInts:
		v.Ints[i] = from.Ints[j]
	case InWides:
		v.Wides[i] = from.Wides[j]
	case InFloats:
		v.Floats[i] = from.Floats[j]
	case InStrings:
		v.Strings[i] = from.Strings[j]
	}
}

// SetRows is Set for the listed rows of both.
func (v *Vector) SetRows(from *Vector, rows []int32) {
	copyRows(v.Nulls, from.Nulls, rows)
	switch v.Type.Storage() {
	case InInts:
		copyRows(v.Ints, from.Ints, rows)
	case InWides:
		copyRows(v.Wides, from.Wides, rows)
	case InFloats:
		copyRows(v.Floats, from.Floats, rows)
	case InStrings:
		copyRows(v.Strings, from.Strings, rows)
	}
}

// copyRows takes rows that ascend.
func copyRows[E Element | bool](to, from []E, rows []int32) {
	if n := len(rows); n > 0 && int(rows[n-1]) == n-1 {
		copy(to[:n], from[:n])
		return
	}
	for _, row := range rows {
		to[row] = from[row]
	}
}

// Keep is Set for a value that must outlive the batch that it came from.
func (v *Vector) Keep(i int, from *Vector, j int) {
	v.Set(i, from, j)
	if v.Nulls[i] {
		v.SetNull(i)
	} else if v.Type.Storage() == InStrings {
		v.Strings[i] = strings.Clone(v.Strings[i])
	}
}

// Compare orders row i against row j of other, which has the same type.
// Neither may be NULL.
func (v *Vector) Compare(i int, other *Vector, j int) int {
	switch v.Type.Storage() {
	case InInts:
		return cmp.Compare(v.Ints[i], other.Ints[j])
	case InWides:
		return v.Wides[i].Compare(other.Wides[j])
	case InFloats:
		return cmp.Compare(v.Floats[i], other.Floats[j])
	default:
		return strings.Compare(v.Strings[i], other.Strings[j])
	}
}

// Exact returns the unscaled digits of row i of an integer or decimal vector.
func (v *Vector) Exact(i int) Int128 {
	if v.Type.Storage() == InWides {
		return v.Wides[i]
	}
	return Wide(v.Ints[i])
}

// Gather fills v with the listed rows of from; a negative row gives NULL.
func (v *Vector) Gather(from *Vector, rows []int32) {
	v.Type = from.Type
	v.Resize(len(rows))
	for i, row := range rows {
		v.Nulls[i] = row < 0 || from.Nulls[row]
	}
	switch v.Type.Storage() {
	case InInts:
		gather(v.Ints, from.Ints, rows)
	case InWides:
		gather(v.Wides, from.Wides, rows)
	case InFloats:
		gather(v.Floats, from.Floats, rows)
	case InStrings:
		gather(v.Strings, from.Strings, rows)
	}
}

func gather[E Element](to, from []E, rows []int32) {
	var zero E
	for i, row := range rows {
		if row >= 0 {
			to[i] = from[row]
		} else {
			to[i] = zero
		}
	}
}

// Window makes v a read-only view of rows [start, end) of from.
func (v *Vector) Window(from *Vector, start, end int) {
	*v = Vector{Type: from.Type, Nulls: from.Nulls[start:end]}
	switch v.Type.Storage() {
	case InInts:
		v.Ints = from.Ints[start:end]
	case InWides:
		v.Wides = from.Wides[start:end]
	case InFloats:
		v.Floats = from.Floats[start:end]
	case InStrings:
		v.Strings = from.Strings[start:end]
	}
}

// View returns b as a string without copying it. The string changes when b does.
func View(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Bytes returns s as bytes without copying it. They must not be written.
func Bytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }
