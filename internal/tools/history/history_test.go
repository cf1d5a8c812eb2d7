package history

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/riffle/riffle/internal/sessionlog"
)

// stored is a log as the first release wrote it. It must always read: never write it anew.
const stored = "../../../testdata/format1/run.jsonl"

func storedText(t testing.TB) []byte {
	data, err := os.ReadFile(stored)
	require.NoError(t, err)
	return data
}

func saved(t testing.TB, data []byte) string {
	path := filepath.Join(t.TempDir(), "run.jsonl")
	require.NoError(t, os.WriteFile(path, data, 0o600))
	return path
}

func TestALogOfFormat1Reads(t *testing.T) {
	run, err := Load(stored)
	require.NoError(t, err)
	assert.Equal(t, "nightly", run.Name)
	assert.Equal(t, "rejected", run.Status)
	assert.Equal(t, [3]int64{300_004, 3, 1}, [3]int64{run.RowsRead, run.RowsWritten, run.Rejected})
	assert.Contains(t, run.Parameters, Value{"SortBy", "name ASC", "task"})
	require.Len(t, run.Rejects, 1)
	reject := Reject{Node: "orders", Field: "amount", Reason: run.Rejects[0].Reason, File: "orders.csv", Line: 300_002}
	assert.Equal(t, reject, run.Rejects[0])
	sorter := run.Node("by_customer")
	assert.Equal(t, int64(300_000), *sorter.Inputs[0].Rows)
	assert.Equal(t, `"16MB"`, sorter.Properties["cacheSize"])
	assert.Positive(t, sorter.SpillBytes)
	assert.NotEmpty(t, sorter.Phases)
	assert.NotEmpty(t, run.Memory)
	assert.True(t, slices.ContainsFunc(run.Advice(), func(a Advice) bool { return a.Kind == "spill" && a.Node == "by_customer" }))

	assert.Contains(t, run.Advice()[0].Finding, "busy for 69ms, which is 56% of all the work")

	heading, err := ReadHeading(stored)
	require.NoError(t, err)
	assert.Equal(t, run.Heading, *heading)
}

func TestALogCutAnywhereReadsAsKilled(t *testing.T) {
	data, path := storedText(t), saved(t, nil)
	for size := bytes.IndexByte(data, '\n') + 1; size < len(data)-1; size += 61 {
		require.NoError(t, os.WriteFile(path, data[:size], 0o600))
		run, err := Load(path)
		require.NoError(t, err, size)
		assert.Equal(t, Killed, run.Status, size)
		assert.GreaterOrEqual(t, len(run.Events), bytes.Count(data[:size], []byte("\n")), size)
		heading, err := ReadHeading(path)
		require.NoError(t, err, size)
		assert.Equal(t, [2]string{"nightly", Killed}, [2]string{heading.Name, heading.Status})
	}
}

func TestALogThatPassedThroughWindowsReadsTheSame(t *testing.T) {
	want, err := Load(stored)
	require.NoError(t, err)
	crlf := bytes.ReplaceAll(storedText(t), []byte("\n"), []byte("\r\n"))
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(crlf)
	require.NoError(t, err)
	for _, data := range [][]byte{append([]byte("\ufeff"), crlf...), utf16} {
		got, err := Load(saved(t, data))
		require.NoError(t, err)
		got.Path = want.Path
		assert.Equal(t, want, got)
	}
}

func TestWhatIsNoLogIsRefusedWithItsCause(t *testing.T) {
	lines := bytes.SplitAfter(storedText(t), []byte("\n"))
	for want, data := range map[string][]byte{
		"is empty":                 nil,
		"line 1 is not the start":  []byte("a,b\n1,2\n"),
		"line 2 is damaged":        slices.Concat(lines[0], []byte("{oops\n"), lines[1]),
		"format 2, and this Riffl": bytes.Replace(lines[0], []byte(`"format":1`), []byte(`"format":2`), 1),
	} {
		_, err := Load(saved(t, data))
		assert.ErrorContains(t, err, want)
	}
}

func TestOnlyTheFirstRowsOfALongLogAreKept(t *testing.T) {
	const rows = 20_000
	first, rest, _ := bytes.Cut(storedText(t), []byte("\n"))
	var lines bytes.Buffer
	unmasked := func(text string) string { return text }
	log := sessionlog.New(&lines, sessionlog.VerboseData, unmasked).Node("orders", sessionlog.VerboseData)
	for i := range rows {
		log.Log(sessionlog.Row, sessionlog.Fields{"number": i}, "row %d", i)
	}
	require.NoError(t, log.Flush())
	require.True(t, sessionlog.IsRow(lines.Bytes()))
	run, err := Load(saved(t, slices.Concat(first, []byte("\n"), lines.Bytes(), rest)))
	require.NoError(t, err)
	assert.Equal(t, map[string]int64{"row": rows - mostEvents}, run.Omitted)
	assert.Equal(t, "session.end", run.Events[len(run.Events)-1].Name)
}

func TestStaleRunsAreOldAndNotAmongTheirJobsLast(t *testing.T) {
	day := func(n int) time.Time { return time.Date(2024, 1, n, 0, 0, 0, 0, time.UTC) }
	runs := []*Heading{
		{Name: "a", Started: day(1), Status: Running}, {Name: "b", Started: day(2)}, {Name: "a", Started: day(3)},
		{Name: "A", Started: day(4)}, {Name: "a", Started: day(5)},
	}
	assert.Equal(t, runs[2:4], Stale(runs, day(9), 1))
	assert.Equal(t, runs[1:3], Stale(runs, day(4), 0))
}

func FuzzLoad(f *testing.F) {
	lines := bytes.SplitAfter(storedText(f), []byte("\n"))
	f.Add(slices.Concat(lines[0], lines[1]))
	f.Add(bytes.Replace(lines[0], []byte("{"), []byte(`{"nodes":[null],`), 1))
	f.Add(slices.Concat(lines[0], lines[len(lines)-2]))
	f.Add(slices.Concat(lines[0], []byte(`{"event":"session.end","status":"\u001b[2J",`+
		`"nodes":[{"name":"\u009b","rowsIn":99,"partitionRows":[0,99]}]}`)))
	whole, err := Load(stored)
	require.NoError(f, err)
	path := saved(f, nil)
	f.Fuzz(func(t *testing.T, data []byte) {
		require.NoError(t, os.WriteFile(path, data, 0o600))
		run, err := Load(path)
		if err != nil {
			return
		}
		var text strings.Builder
		require.NoError(t, WriteSummary(&text, run, run.Started))
		require.NoError(t, errors.Join(WriteDiff(&text, whole, run), WriteList(&text, []*Heading{&run.Heading})))
		assert.False(t, strings.ContainsAny(text.String(), "\x1b\u009b\r"), "%q", text.String())
	})
}
