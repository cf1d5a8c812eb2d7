package files_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/testkit/filestest"
	"github.com/riffle/riffle/mapping"
	"github.com/riffle/riffle/session"
)

func TestFileLists(t *testing.T) {
	filestest.InFolder(t, map[string]string{
		"in/list": "\ufeff  b.csv\r\n\r\nold/a.csv\r\n", "in/b.csv": "n\n2\n", "in/old/a.csv": "n\n1\n",
		"wrong": "in/b.csv\nin/*.csv\n", "empty": "\n", "windows": `C:\Files\b.csv`,
	})
	listed := func(path string) filestest.Outcome {
		return filestest.Copy{Source: `"fileList": true, "path": "` + path + `"`}.Run(t)
	}
	assert.Equal(t, "n\n2\n1\n", listed("in/list").Rows(t))
	assert.ErrorContains(t, listed("wrong").Err, "line 2 of the list wrong: cannot read ./in/*.csv")
	assert.ErrorContains(t, listed("empty").Err, "names no file")
	assert.ErrorContains(t, listed("missing").Err, "cannot read missing")
	assert.ErrorContains(t, listed("-").Err, "cannot come from standard input")

	m, err := mapping.Parse("m.json", []byte(`{"sources": [{"name": "in", "type": "csv", "path": "windows", "fileList": true}],
		"targets": [{"name": "out", "type": "csv", "input": "in", "path": "all.csv"}]}`))
	require.NoError(t, err)
	_, err = session.Run(t.Context(), m, session.Options{Home: t.TempDir(), SourceDirectory: "in", TargetDirectory: "made"})
	require.NoError(t, err)
	assert.Equal(t, "n\n2\n", filestest.Written(t)["made/all.csv"])
}

func TestCreateFolder(t *testing.T) {
	filestest.Given(t, "n\n1\nx\n")
	const target = `"path": "a/b/out.csv", "createFolder": true`
	require.Error(t, filestest.Copy{Source: `"fields": [{"name": "n", "type": "integer"}]`, Target: target}.Run(t).Err)
	assert.NoDirExists(t, "a", "a run that fails leaves no folder")
	require.NoError(t, filestest.Copy{Target: target}.Run(t).Err)
	assert.Equal(t, map[string]string{"a/b/out.csv": "n\n1\nx\n"}, filestest.Written(t))
}
