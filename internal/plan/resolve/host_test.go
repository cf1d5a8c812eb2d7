package resolve_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/base/host"
	"github.com/riffle/riffle/internal/plan/resolve"
	"github.com/riffle/riffle/mapping"
)

const withAParameter = `{"parameters": [{"name": "Region", "env": "REGION", "default": "none"}], "sources": [], "targets": []}`

func resolveOn(t *testing.T, machine host.Environment, text string, given resolve.Given) *resolve.Job {
	m, err := mapping.Parse("test.json", []byte(text))
	require.NoError(t, err)
	job := resolve.Resolve(m, resolve.Options{Given: given, Host: machine})
	t.Cleanup(func() { require.NoError(t, job.Close()) })
	return job
}

func TestTheEnvironmentComesOnlyFromTheHost(t *testing.T) {
	t.Setenv("REGION", "of the process")
	t.Setenv("APT_NO_SORT_INSERTION", "1")
	t.Setenv("APT_CONFIG_FILE", "of-the-process.apt")
	t.Setenv("TMPDIR", t.TempDir())
	machine := host.Nowhere()
	machine.TempDir = "scratch"
	job := resolveOn(t, machine, withAParameter, resolve.Given{})
	assert.Equal(t, "none", job.Parameters.Find("Region").Text())
	assert.Empty(t, job.FromEnvironment)
	assert.NotContains(t, job.MaskedFindings().Error(), "of-the-process.apt")
	assert.Equal(t, []string{"scratch"}, job.Settings.WorkDirectory)

	variables := map[string]string{"REGION": "of the host", "APT_NO_PART_INSERTION": "1"}
	machine.Getenv = func(name string) string { return variables[name] }
	job = resolveOn(t, machine, withAParameter, resolve.Given{})
	assert.Equal(t, "of the host", job.Parameters.Find("Region").Text())
	want := resolve.Setting{Name: "partitionInsertion", Value: "off", Origin: "APT_NO_PART_INSERTION"}
	assert.Equal(t, []resolve.Setting{want}, job.FromEnvironment)
}

func TestTheClockComesOnlyFromTheHost(t *testing.T) {
	const text = `{"name": "m", "parameters": [{"name": "Since", "type": "date"}], "sources": [], "targets": []}`
	path := filepath.Join(t.TempDir(), "values.prm")
	require.NoError(t, os.WriteFile(path, []byte("[Global]\n$$Since=01/02/03\n"), 0o600))
	now := time.Date(2210, 6, 1, 12, 0, 0, 0, time.UTC)
	machine := host.Nowhere()
	machine.Now = func() time.Time { return now }
	job := resolveOn(t, machine, text, resolve.Given{ParameterFiles: []string{path}})
	assert.Equal(t, "2203-01-02", job.Parameters.Find("Since").Text(), "a year of two digits is near the host's")
	assert.Equal(t, now, job.Expressions.Started)
	now = now.Add(time.Hour)
	assert.Equal(t, now, job.Expressions.Now())
}
