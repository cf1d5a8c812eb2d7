package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestSortedByFourKeys(t *testing.T) {
	// Each row follows the one before for one reason, against the keys after it.
	sorted := []string{
		"9,1,West,new,2020-01-01,5.00",
		"8,1,islands,new,2021-01-01,4.00",
		"7,1,islands,new,2020-01-01,",
		"6,1,islands,new,2020-01-01,9.00",
		"5,1,islands,new,2020-01-01,10.00",
		"10,1,islands,new,2020-01-01,10.00",
	}
	file := func(rows []string) string { return "header\n" + strings.Join(rows, "\n") + "\n" }
	for i := range len(sorted) - 1 {
		swapped := slices.Clone(sorted)
		swapped[i], swapped[i+1] = swapped[i+1], swapped[i]
		require.NoError(t, compareTexts(t, sortedByFourKeys, file(swapped), file(sorted)))
		require.ErrorContains(t, compareTexts(t, sortedByFourKeys, file(sorted), file(swapped)), "out of order")
	}
	require.ErrorContains(t, compareTexts(t, sortedByFourKeys, file(sorted), file(sorted[1:])), "5 rows, want 6")
	changed := strings.Replace(file(sorted), "new", "paid", 1)
	require.ErrorContains(t, compareTexts(t, sortedByFourKeys, file(sorted), changed), "not the same")
}
