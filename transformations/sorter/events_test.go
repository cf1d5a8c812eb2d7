package sorter_test

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/testkit/harness"
	"github.com/riffle/riffle/internal/testkit/model"
)

func sortJob(t *testing.T, rows int, members string) *harness.Job {
	data := model.RandomTable(model.Seeded(1), "id integer, k string", rows, model.Spread{Distinct: 500})
	return harness.NewJob(t).Source("in", data).
		Node(`"name": "sorted", "type": "sorter", "input": "in", "keys": "k", %s`, members).Target("sorted")
}

func TestSorterEventsAtEachTracingLevel(t *testing.T) {
	const early = "sorter.cache sorter.firstInput "
	for tracing, want := range map[string]string{
		"terse":  "",
		"normal": early + "sorter.lastInput sorter.memory sorter.spill node.summary",
		"verboseInit": "plan " + early + "sorter.file sorter.lastInput sorter.memory sorter.spill " +
			"sorter.done sorter.freed sorter.cleaned node.summary",
		"verboseData": "plan " + early + "sorter.file sorter.lastInput row sorter.memory sorter.spill " +
			"sorter.done sorter.freed sorter.cleaned node.summary",
	} {
		out := sortJob(t, 3000, `"tracing": "`+tracing+`"`).Run(harness.Setting{CacheBytes: 2 * harness.Starved})
		var events []string
		for _, line := range out.Lines {
			if line["node"] == "sorted" {
				events = append(events, line["event"].(string))
			}
		}
		assert.Equal(t, want, strings.Join(slices.Compact(events), " "), tracing)
		if tracing != "verboseData" {
			continue
		}
		assert.Len(t, out.Events("row"), 3000)
		assert.EqualValues(t, 2*harness.Starved, out.Events("sorter.cache")[0].Number("cacheBytes"))
		assert.EqualValues(t, 3000, out.Events("sorter.lastInput")[0].Number("rows"))
		assert.Equal(t, out.Node("sorted").PeakBytes, out.Events("sorter.memory")[0].Number("peakBytes"))
		assert.Equal(t, out.Node("sorted").SpillBytes, out.Events("sorter.spill")[0].Number("spillBytes"))
		assert.NoFileExists(t, out.Events("sorter.file")[0]["path"].(string))
	}
}

func TestSorterWarnsOfLowDiskBeforeItSpills(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs sparse files")
	}
	j := sortJob(t, 20_000, `"tracing": "verboseInit"`)
	assert.Empty(t, j.Run(harness.Setting{CacheBytes: harness.Starved}).Warnings)

	// A hole after the rows makes the source larger than the disk. The run fails when it gets there.
	if err := os.Truncate(filepath.Join(j.Dir, "in.csv"), 15<<40); err != nil {
		t.Skip("the file system takes no sparse file of that size: ", err)
	}
	options := j.Options(harness.Setting{Workers: 1, CacheBytes: harness.Starved})
	options.Tuning.FileHook = func(_, path string) error {
		if strings.HasSuffix(path, ".spill") {
			return os.ErrPermission
		}
		return nil
	}
	out := harness.RunText(t.Context(), t, j.String(), options)
	require.Len(t, out.Warnings, 1)
	assert.Regexp(t, `about to spill.* free, less than twice .*workDirectory`, out.Warnings[0])
	assert.Less(t, slices.IndexFunc(out.Lines, func(l harness.LogLine) bool { return l["event"] == "warning" }),
		slices.IndexFunc(out.Lines, func(l harness.LogLine) bool { return l["event"] == "sorter.file" }))
}

func TestMissingOrDyingSortProgramIsNamed(t *testing.T) {
	if !harness.HasSortProgram() {
		t.Skip("needs a Unix system")
	}
	path := os.Getenv("PATH")
	for _, c := range []struct{ script, want string }{
		{"", "no sort program on the PATH"},
		{"echo out of memory >&2; exit 2", `sort, failed: exit status 2 \(out of memory\)`},
		{"cat >/dev/null; kill -9 $$", "sort, failed: signal: killed"},
		{"exit 0", "did not give back the lines"},
		{"sort | sed 1d", "did not give back the lines"},
		{"sort -r", "out of order"},
		{"sort; echo disk trouble >&2; exit 1", `exit status 1 \(disk trouble\)`},
	} {
		folder := t.TempDir()
		t.Setenv("PATH", folder)
		if c.script != "" {
			script := []byte("#!/bin/sh\nPATH='" + path + "'\n" + c.script + "\n")
			require.NoError(t, os.WriteFile(filepath.Join(folder, "sort"), script, 0o700))
		}
		for _, rows := range []int{5, 3000} {
			out := sortJob(t, rows, `"utility": "unix"`).Try(harness.Setting{})
			require.Error(t, out.Err, c.script)
			assert.Regexp(t, `^sorted: .*`+c.want+`.*set utility to builtin`, out.Error)
			assert.Empty(t, out.Files)
		}
	}
}
