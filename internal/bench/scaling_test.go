package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestCasesThatCannotRunAreLeftOut(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	space := workspace{scratch: t.TempDir()}.atScale(10)
	riffle := []tool{{name: riffleName, program: "riffle"}}

	scalings, err := runScalingCase(t.Context(), scalingCases[0], nil, 1, space)
	require.NoError(t, err, "without Riffle")
	require.Empty(t, scalings)

	scalings, err = runScalingCase(t.Context(), scalingCases[1], riffle, 1, space)
	require.NoError(t, err, "without taskset")
	require.Empty(t, scalings)

	results, err := runWorkload(t.Context(), workload{name: "R", format: parquetFormat}, riffle, options{}, space)
	require.NoError(t, err, "without DuckDB")
	require.Empty(t, results)
}
