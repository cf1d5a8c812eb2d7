//go:build slow && unix

package main

import (
	"bufio"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

const distinctKeys = 5_000_000

// scattered returns each key once, in no order, as i goes through them.
func scattered(i, step int) int { return i * step % distinctKeys }

// writeRows streams its rows, since a child's peak memory starts from its parent's.
func writeRows(t *testing.T, w io.Writer, header string, row func(i int) string) {
	buffered := bufio.NewWriter(w)
	_, _ = buffered.WriteString(header + "\n")
	for i := range distinctKeys {
		_, _ = buffered.WriteString(row(i) + "\n")
	}
	require.NoError(t, buffered.Flush())
}

func TestSlowMillionsOfKeysInASmallMemoryAndFewHandles(t *testing.T) {
	s := site{t, t.TempDir()}
	output, err := exec.CommandContext(t.Context(), "go", "build", "-o", s.path("riffle"), ".").CombinedOutput()
	require.NoError(t, err, "%s", output)
	create := func(name, header string, row func(int) string) {
		file, err := os.Create(s.path(name))
		require.NoError(t, err)
		writeRows(t, file, header, row)
		require.NoError(t, file.Close())
	}
	order := func(i int) string { return fmt.Sprintf("%d,%d", scattered(i, 7919), scattered(i, 7919)%1000) }
	create("orders.csv", "id,amount", order)
	create("names.csv", "id,name", func(i int) string { return fmt.Sprintf("%d,name %[1]d", scattered(i, 104729)) })
	named := func(i int) string { return fmt.Sprintf("%s,name %d", order(i), scattered(i, 7919)) }
	summed := func(i int) string { return fmt.Sprintf("%d,%d,1", i, i%1000) }

	sorted := func(i int) string { return fmt.Sprintf("%d,%d", i, i%1000) }
	byAmount := func(i int) string {
		return sorted((distinctKeys/1000-1-i%(distinctKeys/1000))*1000 + i/(distinctKeys/1000))
	}

	const sum = `"input": "orders", "groupBy": "id",
		"fields": [{"name": "total", "expression": "SUM(amount)"}, {"name": "n", "expression": "COUNT(*)"}]`
	const names = `, {"name": "names", "type": "csv", "path": "names.csv",
		"fields": [{"name": "id", "type": "integer"}, "name"]}`
	for _, c := range []struct {
		name, kind, source, properties, header string
		row                                    func(int) string
		mostMB                                 int64
	}{
		{"sort", "sorter", "", `"input": "orders", "keys": "id", "cacheSize": "16MB"`, "id,amount", sorted, 64},
		{
			"sort by two keys", "sorter", "",
			`"input": "orders", "keys": "amount, id DESC", "cacheSize": "16MB"`, "id,amount", byAmount, 64,
		},
		{"group", "aggregator", "", sum, "id,total,n", summed, 112},
		{"join", "joiner", names, `"detail": "orders", "master": "names", "on": "id"`, "id,amount,name", named, 112},
		{
			"look up", "lookup", names,
			`"input": "orders", "lookup": "names", "on": "id", "return": "name"`, "id,amount,name", named, 112,
		},
		// The smallest caches write hundreds of runs.
		{"group in 1MB", "aggregator", "", sum + `, "cacheSize": "1MB"`, "id,total,n", summed, 112},
		{
			"join in 1MB", "joiner", names,
			`"detail": "orders", "master": "names", "on": "id", "cacheSize": "1MB"`, "id,amount,name", named, 112,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			site{t, s.folder}.write("m.json", fmt.Sprintf(`{"session": {"memory": "64MB", "workDirectory": "."},
 "sources": [{"name": "orders", "type": "csv", "path": "orders.csv",
   "fields": [{"name": "id", "type": "integer"}, {"name": "amount", "type": "integer"}]}%s],
 "transformations": [{"name": "node", "type": %q, %s}],
 "targets": [{"name": "out", "type": "csv", "input": "node", "path": "-"}]}`, c.source, c.kind, c.properties))
			got, want := sha256.New(), sha256.New()
			cmd := exec.CommandContext(t.Context(), "sh", "-c", "ulimit -n 64; exec ./riffle run m.json")
			cmd.Dir, cmd.Stdout, cmd.Stderr = s.folder, got, t.Output()
			cmd.Env = append(cmd.Environ(), "GOMAXPROCS=2") // Each worker has batches of its own.
			require.NoError(t, cmd.Run())
			writeRows(t, want, c.header, c.row)
			require.Equal(t, want.Sum(nil), got.Sum(nil))
			peakMB := peakBytes(cmd.ProcessState) >> 20
			t.Logf("peak resident memory: %d MB", peakMB)
			require.Less(t, peakMB, c.mostMB)
		})
	}
}

func peakBytes(state *os.ProcessState) int64 {
	usage, _ := state.SysUsage().(*syscall.Rusage)
	if runtime.GOOS == "darwin" {
		return usage.Maxrss
	}
	return usage.Maxrss << 10
}
