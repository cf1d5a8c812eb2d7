package run

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func sortJob(t *testing.T, rows int, members string) *job {
	return newJob(t).source("in", randomTable(seeded(1), "id integer, k string", rows, spread{distinct: 500})).
		node(`"name": "sorted", "type": "sorter", "input": "in", "keys": "k", %s`, members).target("sorted")
}

func TestSorterEventsAtEachTracingLevel(t *testing.T) {
	const early = "sorter.cache sorter.firstInput "
	for tracing, want := range map[string]string{
		"terse":       "",
		"normal":      early + "sorter.lastInput sorter.memory sorter.spill node.summary",
		"verboseInit": "plan " + early + "sorter.file sorter.lastInput sorter.memory sorter.spill sorter.done sorter.freed sorter.cleaned node.summary",
		"verboseData": "plan " + early + "sorter.file sorter.lastInput row sorter.memory sorter.spill sorter.done sorter.freed sorter.cleaned node.summary",
	} {
		out := sortJob(t, 3000, `"tracing": "`+tracing+`"`).run(setting{cacheBytes: 2 * starved})
		var events []string
		for _, line := range out.log {
			if line["node"] == "sorted" {
				events = append(events, line["event"].(string))
			}
		}
		assert.Equal(t, want, strings.Join(slices.Compact(events), " "), tracing)
		if tracing != "verboseData" {
			continue
		}
		assert.Len(t, out.events("row"), 3000)
		assert.EqualValues(t, 2*starved, out.events("sorter.cache")[0].number("cacheBytes"))
		assert.EqualValues(t, 3000, out.events("sorter.lastInput")[0].number("rows"))
		assert.Equal(t, out.node("sorted").PeakBytes, out.events("sorter.memory")[0].number("peakBytes"))
		assert.Equal(t, out.node("sorted").SpillBytes, out.events("sorter.spill")[0].number("spillBytes"))
		assert.NoFileExists(t, out.events("sorter.file")[0]["path"].(string))
	}
}

func TestSorterWarnsOfLowDiskBeforeItSpills(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs sparse files")
	}
	j := sortJob(t, 20_000, `"tracing": "verboseInit"`)
	assert.Empty(t, j.run(setting{cacheBytes: starved}).Warnings)

	// A hole after the rows makes the source larger than the disk. The run fails when it gets there.
	if err := os.Truncate(filepath.Join(j.dir, "in.csv"), 15<<40); err != nil {
		t.Skip("the file system takes no sparse file of that size: ", err)
	}
	options := j.options(setting{workers: 1, cacheBytes: starved})
	options.Tuning.FileHook = func(_, path string) error {
		if strings.HasSuffix(path, ".spill") {
			return os.ErrPermission
		}
		return nil
	}
	out := runText(t.Context(), t, j.String(), options)
	require.Len(t, out.Warnings, 1)
	assert.Regexp(t, `about to spill.* free, less than twice .*workDirectory`, out.Warnings[0])
	assert.Less(t, slices.IndexFunc(out.log, func(l logLine) bool { return l["event"] == "warning" }),
		slices.IndexFunc(out.log, func(l logLine) bool { return l["event"] == "sorter.file" }))
}

func hasSortProgram() bool {
	_, err := exec.LookPath("sort")
	return err == nil && runtime.GOOS != "windows"
}

func TestMissingOrDyingSortProgramIsNamed(t *testing.T) {
	if !hasSortProgram() {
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
		if t.Setenv("PATH", folder); c.script != "" {
			require.NoError(t, os.WriteFile(filepath.Join(folder, "sort"), []byte("#!/bin/sh\nPATH='"+path+"'\n"+c.script+"\n"), 0o700))
		}
		for _, rows := range []int{5, 3000} {
			out := sortJob(t, rows, `"utility": "unix"`).try(setting{})
			require.Error(t, out.err, c.script)
			assert.Regexp(t, `^sorted: .*`+c.want+`.*set utility to builtin`, out.Error)
			assert.Empty(t, out.files)
		}
	}
}
