//go:build slow

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func needProgram(t *testing.T, name string) {
	t.Helper()
	if _, err := exec.LookPath(name); err != nil && os.Getenv("RIFFLE_REQUIRE_ALL") == "1" {
		t.Fatalf("%s is not on PATH, and RIFFLE_REQUIRE_ALL is set", name)
	} else if err != nil {
		t.Skipf("%s is not on PATH", name)
	}
}

func outputOf(t *testing.T, command ...string) string {
	t.Helper()
	var complaints strings.Builder
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	require.NoError(t, err, complaints.String())
	return string(out)
}

// Polars takes part too if python3 has it.
func TestSlowEveryCaseRunsAndAgreesWithDuckDB(t *testing.T) {
	needProgram(t, duckDBProgram)
	dir := t.TempDir()
	outputOf(t, "go", "build", "-o", dir, ".", "../../cmd/riffle")
	report := outputOf(t, filepath.Join(dir, "bench"), "-riffle", filepath.Join(dir, "riffle"),
		"-data", filepath.Join(dir, "data"), "-rows", "2000", "-runs", "1")
	for _, w := range workloads {
		require.Contains(t, report, w.name+" "+w.title+" | DuckDB |")
		require.Contains(t, report, w.name+" "+w.title+" | Riffle, auto |")
	}
	require.Contains(t, report, "| 20000 rows | 1 |")
	require.Contains(t, report, "| 10 rows | 20 |")
	if _, err := pinnedTo(2); err == nil {
		require.Equal(t, 3, strings.Count(report, "| 2 cores | 1 |"))
	}
}

func TestSlowSameParquet(t *testing.T) {
	needProgram(t, duckDBProgram)
	write := func(query, options string) string {
		path := filepath.Join(t.TempDir(), "rows.parquet")
		_, err := askDuckDB("COPY (" + query + ") TO " + sqlString(path) + " (" + options + ")")
		require.NoError(t, err)
		return path
	}
	const rows, snappy = "SELECT range AS n FROM range(5000)", "COMPRESSION snappy"
	want := write(rows, snappy)
	require.NoError(t, sameParquet(want, write(rows, snappy+", ROW_GROUP_SIZE 2048, PARQUET_VERSION v2")))
	require.ErrorContains(t, sameParquet(want, write(rows+" ORDER BY n DESC", snappy)), "line 2")
	require.ErrorContains(t, sameParquet(want, write(rows+" LIMIT 4999", snappy)), "line 5001")
	require.ErrorContains(t, sameParquet(want, write(rows, "COMPRESSION zstd")), "ZSTD")
	require.ErrorContains(t, sameParquet(want, write("SELECT n::VARCHAR AS n FROM ("+rows+")", snappy)), "VARCHAR")
}

func TestSlowPinnedProgramSeesThatManyCores(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("runs are pinned only on Linux")
	}
	needProgram(t, "taskset")
	for cores := 1; cores <= min(2, runtime.NumCPU()); cores++ {
		launcher, err := pinnedTo(cores)
		require.NoError(t, err)
		require.Equal(t, strconv.Itoa(cores)+"\n", outputOf(t, append(launcher, "nproc")...))
	}
	_, err := pinnedTo(runtime.NumCPU() + 1)
	require.ErrorIs(t, err, errNoPinning)
}
