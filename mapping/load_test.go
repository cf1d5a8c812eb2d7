package mapping

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/base/textfile"
)

func writeFile(t *testing.T, path, text string) string {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestATaskFindsItsMappingFromItsOwnFolder(t *testing.T) {
	folder := t.TempDir()
	inner := writeFile(t, filepath.Join(folder, "m.json"), `{"name": "inner"}`)
	for _, named := range []string{"../m.json", inner} {
		task := fmt.Sprintf(`{"name": "outer", "mapping": %q}`, named)
		m, err := Load(writeFile(t, filepath.Join(folder, "tasks", "t.json"), task))
		require.NoError(t, err)
		assert.Equal(t, "outer", m.Task.Get("name").Text)
		assert.Equal(t, &Value{Kind: Text, Text: "inner", Position: Position{inner, 1, 10}}, m.Root.Get("name"))
		assert.Nil(t, m.Root.Get("missing").Get("deeper"))
	}
}

func TestBadTasksAreExplained(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFile(t, "broken.json", "\n{,}")
	for named, want := range map[string]string{
		`1`:              `t.json:1:13: a task's "mapping" is the path`,
		`"missing.json"`: "t.json:1:13: cannot read missing.json: ",
		`"."`:            "t.json:1:13: cannot read .: ",
		`"t.json"`:       "t.json:1:13: t.json is a task",
		`"broken.json"`:  "broken.json:2:2: this is not valid JSON",
	} {
		_, err := Load(writeFile(t, "t.json", `{"mapping": `+named+"}"))
		assert.IsType(t, Findings{}, err)
		assert.ErrorContains(t, err, want)
	}
	_, err := Load("missing.json")
	assert.ErrorContains(t, err, "missing.json: cannot read missing.json: ")
}

func TestFilesAreLimitedInSize(t *testing.T) {
	path, largest := filepath.Join(t.TempDir(), "m.json"), "{}"+strings.Repeat(" ", textfile.MaxSize-2)
	_, err := Load(writeFile(t, path, largest))
	require.NoError(t, err)
	_, err = Load(writeFile(t, path, largest+" "))
	assert.ErrorContains(t, err, "larger than 16 MB")
}

func TestFindingsTellWarningsFromErrors(t *testing.T) {
	findings := Findings{{at(1, 2), "odd", true}, {Position{File: "f"}, "wrong", false}}
	assert.EqualError(t, findings, "f:1:2: warning: odd\nf: wrong")
	assert.True(t, findings.HasErrors())
	assert.False(t, findings[:1].HasErrors())
}
