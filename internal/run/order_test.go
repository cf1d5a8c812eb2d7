package run

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/collate"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/language"
)

// eachSeed runs a property for the seeds [from, to), side by side.
func eachSeed(t *testing.T, from, to int, property func(t *testing.T, seed int)) {
	for seed := from; seed < to; seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			property(t, seed)
		})
	}
}

// A naiveKey compares values as the manual says, with none of the engine's encodings.
type naiveKey struct {
	field
	column                           int
	descending, nullsFirst, foldCase bool
	collate                          func(a, b string) int
}

func ascendingKeys(data table, names ...string) (keys []naiveKey) {
	for _, name := range names {
		keys = append(keys, naiveKey{field: data.fields[data.column(name)], column: data.column(name)})
	}
	return keys
}

func naiveCollation(name string) func(a, b string) int {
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

func (k naiveKey) compare(a, b string) int {
	switch {
	case a == b:
		return 0
	case a == null && k.nullsFirst, b == null && !k.nullsFirst:
		return -1
	case a == null || b == null:
		return 1
	case k.descending:
		a, b = b, a
	}
	if k.kind == "string" && k.foldCase {
		a, b = strings.ToLower(a), strings.ToLower(b)
	}
	if k.kind == "string" && k.collate != nil {
		return cmp.Or(k.collate(a, b), strings.Compare(a, b))
	}
	return compareValues(k.kind, a, b)
}

func naiveOrder(keys []naiveKey) func(a, b row) int {
	return func(a, b row) int {
		for _, k := range keys {
			if order := k.compare(a[k.column], b[k.column]); order != 0 {
				return order
			}
		}
		return 0
	}
}

func sortedBy(rows []row, keys []naiveKey) []row {
	return slices.SortedStableFunc(slices.Values(rows), naiveOrder(keys))
}

// runsOf cuts rows wherever the keys change.
func runsOf(rows []row, keys []naiveKey) (runs [][]row) {
	for start, end := 0, 1; start < len(rows); end++ {
		if end == len(rows) || naiveOrder(keys)(rows[start], rows[end]) != 0 {
			runs, start = append(runs, rows[start:end]), end
		}
	}
	return runs
}

// cutEvery cuts rows as a commitInterval does. 0 is none.
func cutEvery(rows []row, interval int) [][]row {
	return slices.Collect(slices.Chunk(rows, cmp.Or(interval, len(rows), 1)))
}

// committing returns the member that gives a source that commitInterval, if it is not 0.
func committing(interval int) []string {
	if interval == 0 {
		return nil
	}
	return []string{fmt.Sprintf(`"commitInterval": %d`, interval)}
}

func jsonList(names []string) string {
	return strings.ReplaceAll(fmt.Sprintf("%q", names), `" "`, `", "`)
}
