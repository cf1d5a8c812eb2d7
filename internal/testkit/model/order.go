package model

import (
	"cmp"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/collate"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/language"
)

// Exactly returns the value of a number.
func Exactly(text string) *big.Rat {
	value, _ := new(big.Rat).SetString(text)
	return value
}

// A SideKey gives the rows of one side a text that is equal where their keys are.
type SideKey struct {
	Kind     string
	FoldCase bool
}

// Of returns the text for a value.
func (k SideKey) Of(value string) string {
	switch {
	case value == Null:
	case k.Kind == "string" && k.FoldCase:
		return strings.ToLower(value)
	case slices.Contains([]string{"integer", "bigint", "double"}, k.Kind) || strings.HasPrefix(k.Kind, "decimal"):
		return Exactly(value).RatString()
	}
	return value
}

// A Key compares values as the manual says, with none of the engine's encodings.
type Key struct {
	Field
	Column                           int
	Descending, NullsFirst, FoldCase bool
	Collate                          func(a, b string) int
}

// AscendingKeys returns keys on those fields, with NULL last.
func AscendingKeys(data Table, names ...string) (keys []Key) {
	for _, name := range names {
		keys = append(keys, Key{Field: data.Fields[data.column(name)], Column: data.column(name)})
	}
	return keys
}

// Collation returns the comparison of that name, or nil for binary.
func Collation(name string) func(a, b string) int {
	switch name {
	case "binary":
		return nil
	case "ebcdic":
		weights := func(text string) (list []rune) {
			for _, r := range text {
				if b, held := charmap.CodePage037.EncodeRune(r); held {
					r = rune(b) - 256
				}
				list = append(list, r)
			}
			return list
		}
		return func(a, b string) int { return slices.Compare(weights(a), weights(b)) }
	}
	return collate.New(language.Make(name)).CompareString
}

func (k Key) compare(a, b string) int {
	switch {
	case a == b:
		return 0
	case a == Null && k.NullsFirst, b == Null && !k.NullsFirst:
		return -1
	case a == Null || b == Null:
		return 1
	case k.Descending:
		a, b = b, a
	}
	if k.Kind == "string" && k.FoldCase {
		a, b = strings.ToLower(a), strings.ToLower(b)
	}
	if k.Kind == "string" && k.Collate != nil {
		return cmp.Or(k.Collate(a, b), strings.Compare(a, b))
	}
	return CompareValues(k.Kind, a, b)
}

// ByKeys orders rows by each key in turn.
func ByKeys(keys []Key) func(a, b Row) int {
	return func(a, b Row) int {
		for _, k := range keys {
			if order := k.compare(a[k.Column], b[k.Column]); order != 0 {
				return order
			}
		}
		return 0
	}
}

// SortedBy returns the rows stably sorted by the keys.
func SortedBy(rows []Row, keys []Key) []Row {
	return slices.SortedStableFunc(slices.Values(rows), ByKeys(keys))
}

// RunsOf cuts rows wherever the keys change.
func RunsOf(rows []Row, keys []Key) (runs [][]Row) {
	for start, end := 0, 1; start < len(rows); end++ {
		if end == len(rows) || ByKeys(keys)(rows[start], rows[end]) != 0 {
			runs, start = append(runs, rows[start:end]), end
		}
	}
	return runs
}

// CutEvery cuts rows as a commitInterval does. 0 is none.
func CutEvery(rows []Row, interval int) [][]Row {
	return slices.Collect(slices.Chunk(rows, cmp.Or(interval, len(rows), 1)))
}

// ByColumn orders rows by one column, with NULL last.
func ByColumn(kind string, c int) func(a, b Row) int {
	return func(a, b Row) int {
		switch {
		case a[c] == b[c]:
			return 0
		case a[c] == Null:
			return 1
		case b[c] == Null:
			return -1
		}
		return CompareValues(kind, a[c], b[c])
	}
}

// StablySorted returns a sorted copy, in which ties keep their order.
func StablySorted(rows []Row, compare func(a, b Row) int) []Row {
	return slices.SortedStableFunc(slices.Values(rows), compare)
}

// AsBag puts rows in an order that does not depend on the one they came in.
func AsBag(rows []Row) []Row { return StablySorted(rows, slices.Compare) }

// CompareValues orders two values of one type, neither of them NULL.
func CompareValues(kind, a, b string) int {
	if kind == "double" {
		x, _ := strconv.ParseFloat(a, 64)
		y, _ := strconv.ParseFloat(b, 64)
		return cmp.Compare(x, y)
	}
	if kind != "integer" && kind != "bigint" && !strings.HasPrefix(kind, "decimal") {
		return strings.Compare(a, b)
	}
	magnitude := cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
	switch {
	case a[0] == '-' && b[0] == '-':
		return -magnitude
	case a[0] == '-' || b[0] == '-':
		return strings.Compare(a[:1], b[:1])
	}
	return magnitude
}
