package main

import (
	"bytes"
	"encoding/csv"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/require"
)

const testScale = 3000

func textOf(t *testing.T, input table) string {
	t.Helper()
	var text bytes.Buffer
	require.NoError(t, input.write(&text, testScale))
	return text.String()
}

// valuesOf returns one column. The reader demands as many fields as the header has.
func valuesOf(t *testing.T, input table, name string) []string {
	t.Helper()
	records, err := csv.NewReader(strings.NewReader(textOf(t, input))).ReadAll()
	require.NoError(t, err)
	var values []string
	for _, record := range records[1:] {
		values = append(values, record[slices.Index(records[0], name)])
	}
	return values
}

func countDistinct(values []string) int {
	return len(slices.Compact(slices.Sorted(slices.Values(values))))
}

func TestRealInputsHaveAboutTheBytesOfOrders(t *testing.T) {
	want := len(textOf(t, orders))
	for _, w := range realWorkloads {
		if input := w.inputs[0]; input.format == csvFormat {
			require.InEpsilon(t, want, len(textOf(t, input)), 0.12, input.name)
		}
	}
}

func TestEveryFieldIsQuoted(t *testing.T) {
	_, rows, _ := strings.Cut(textOf(t, quotedOrders), "\n")
	require.Regexp(t, `^(("([^"]|"")*",){8}"([^"]|"")*"\n)+$`, rows)
	notes := strings.Join(valuesOf(t, quotedOrders, "note"), "")
	for _, awkward := range []string{"\n", ",", `"`} {
		require.Greater(t, strings.Count(notes, awkward), testScale/20)
	}
}

func TestBuyersDifferByCaseInFourScripts(t *testing.T) {
	buyers := valuesOf(t, namedOrders, "buyer")
	all := strings.Join(buyers, "\n")
	require.Less(t, 2*countDistinct(strings.Split(strings.ToLower(all), "\n")), countDistinct(buyers))
	for _, script := range []*unicode.RangeTable{unicode.Latin, unicode.Greek, unicode.Cyrillic, unicode.Han} {
		require.True(t, strings.ContainsFunc(all, func(r rune) bool { return r > unicode.MaxASCII && unicode.Is(script, r) }))
	}
	require.False(t, strings.ContainsAny(all, "Σİ"))
}

func TestURLsDifferOnlyAfterThePrefix(t *testing.T) {
	urls := valuesOf(t, linkedOrders, "url")
	require.Equal(t, len(urls), countDistinct(urls))
	require.False(t, slices.IsSorted(urls))
	for _, url := range urls {
		require.Equal(t, urls[0][:200], url[:200])
	}
}

func TestOrderAndRepeatsOfKeys(t *testing.T) {
	require.Equal(t, 3, countDistinct(valuesOf(t, priorityOrders, "priority")))

	ascending := slices.Sorted(slices.Values(valuesOf(t, orders, "order_id")))
	require.Equal(t, ascending, valuesOf(t, priorityOrders, "order_id"))
	require.Equal(t, ascending, valuesOf(t, sortedOrders, "order_id"))
	slices.Reverse(ascending)
	require.Equal(t, ascending, valuesOf(t, reversedOrders, "order_id"))

	// An id stands for its whole row, so it orders the distinct rows totally.
	ids := countDistinct(valuesOf(t, repeatedOrders, "order_id"))
	require.InEpsilon(t, 0.43*testScale, ids, 0.1)
	require.Equal(t, ids, countDistinct(slices.Collect(strings.Lines(textOf(t, repeatedOrders)))[1:]))
}

func TestWideHas200Columns(t *testing.T) {
	require.Len(t, wide.columns, 200)
	ids := valuesOf(t, wide, "id")
	require.Equal(t, len(ids), countDistinct(ids))
}
