package files

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/operator"
)

func binderIn(folder string) *operator.Binder {
	return &operator.Binder{
		Report: &property.Report{},
		Settings: &operator.Settings{
			SourceFolder: folder, TargetFolder: folder, Stdin: strings.NewReader(""), Stdout: io.Discard,
		},
		Inputs: []operator.Stream{{Schema: column.Schema{{Name: "k", Type: column.Of(column.String)}}}},
	}
}

func known(text string) property.Text { return property.Text{Value: text, Given: true, Known: true} }

func TestSourceFolderReplacesAPathsOwn(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "[new]")
	plain, packed := filepath.Join(folder, "a.csv"), filepath.Join(folder, "b.zst")
	require.NoError(t, os.Mkdir(folder, 0o777))
	require.NoError(t, os.WriteFile(plain, nil, 0o666))
	require.NoError(t, os.WriteFile(packed, nil, 0o666))
	for path, want := range map[string][]string{
		"a.csv": {plain}, "/old/a.csv": {plain}, `C:\Informatica\SrcFiles\a.csv`: {plain},
		`\\server\share\*`: {plain, packed}, "-": {"-"},
	} {
		inputs := (&Source{Path: []property.Text{known(path)}}).BindFiles(binderIn(folder))
		got, err := inputs.List()
		require.NoError(t, err)
		assert.Equal(t, want, got)
		assert.Equal(t, len(want) == 2, inputs.buffers() > widestWindow, path)
	}
}

func TestTargetFolderReplacesAPathsOwn(t *testing.T) {
	rows := &column.Batch{Rows: 1, Columns: []*column.Vector{column.NewVector(column.Of(column.String), 1)}}
	rows.Columns[0].Strings[0] = "EU"
	for path, want := range map[string]string{
		"a.csv": "{new}/a.csv", `D:\TgtFiles\a.csv`: "{new}/a.csv", "old/a_{k}.csv": "{new}/a_EU.csv",
		`old\{k}\a.csv`: "{new}/EU/a.csv",
		"-":             "-", os.DevNull: os.DevNull,
	} {
		destination := (&Target{Path: known(path)}).BindFile(binderIn("{new}/"))
		assert.Equal(t, filepath.FromSlash(want), destination.Stretches(nil, rows)[0].Path)
	}
}

func TestNamesThatADiskCannotTellApartAreRefused(t *testing.T) {
	for _, other := range []string{"CAFÉ.csv", "cafe\u0301.csv"} {
		pending := &pendingFiles{}
		yes, no := func() bool { return true }, func() bool { return false }
		require.NoError(t, pending.add(pendingFile{target: "out", path: "café.csv"}, yes))
		require.NoError(t, pending.add(pendingFile{target: "out", path: "cafe.csv"}, yes))
		require.ErrorContains(t, pending.add(pendingFile{target: "out", path: other}, yes), "are one file on this disk")
		require.NoError(t, pending.add(pendingFile{target: "out", path: other}, no))
	}
}
