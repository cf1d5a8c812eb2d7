package state

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func opened(t *testing.T, home, job string) *Store {
	s := Open(home, Job{Name: job}, false)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	return s
}

func onDisk(t *testing.T, home, job string) map[string]string {
	values, err := Open(home, Job{Name: job}, true).Values()
	require.NoError(t, err)
	return values
}

func TestValuesChangeOnlyAtTheCommit(t *testing.T) {
	home := t.TempDir()
	s := opened(t, home, "Job")
	require.NoError(t, s.Set("Since", "1"))
	require.NoError(t, s.Save())

	require.NoError(t, s.Set("SINCE", "2"))
	require.NoError(t, s.Prepare())
	require.NoError(t, s.Abort())
	assert.Equal(t, map[string]string{"Since": "1"}, onDisk(t, home, "job"))

	require.NoError(t, s.SaveNow("counter", "9"))
	assert.Equal(t, map[string]string{"Since": "1", "counter": "9"}, onDisk(t, home, "job"))

	require.NoError(t, s.Prepare())
	require.NoError(t, s.Commit())
	assert.Equal(t, map[string]string{"SINCE": "2", "counter": "9"}, onDisk(t, home, "JOB"))
	entries, err := os.ReadDir(folder(home))
	require.NoError(t, err)
	assert.Len(t, entries, 3, "the values, their lock and the folder's")
}

func TestOneWriterAtATime(t *testing.T) {
	home := t.TempDir()
	first, second := opened(t, home, "job"), opened(t, home, "JOB")
	require.NoError(t, first.Set("a", "1"))
	require.ErrorContains(t, second.Set("a", "2"), "in use by another run")
	require.NoError(t, opened(t, home, "other").Set("a", "2"))
	require.NoError(t, first.Save())
	require.NoError(t, first.Close())
	value, _, err := second.Get("A")
	require.NoError(t, err)
	assert.Equal(t, "1", value)
}

func TestAnyNameStaysOneFile(t *testing.T) {
	home := t.TempDir()
	names := []string{"../up", "a/b", "a%2fb", ".", "con", "x.json", "två ord"}
	for _, name := range names {
		s := opened(t, home, name)
		require.NoError(t, s.Set("name", name))
		require.NoError(t, s.Save())
	}
	entries, err := Entries(home)
	require.NoError(t, err)
	var jobs []string
	for _, entry := range entries {
		jobs = append(jobs, entry.Name())
	}
	require.ElementsMatch(t, names, jobs)
	for _, name := range names {
		assert.Equal(t, name, onDisk(t, home, name)["name"])
	}
}

func TestAnUnreadableFileIsKeptUntilItIsReset(t *testing.T) {
	for content, want := range map[string]string{
		"":                       "cannot be read",
		`{"values": {"a": 1}}`:   "cannot be read",
		`{"version": 2}`:         "use a newer Riffle",
		`{"valeus": {"a": "1"}}`: "cannot be read",
	} {
		home := t.TempDir()
		require.NoError(t, os.Mkdir(folder(home), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(folder(home), "job.json"), []byte(content), 0o600))
		s := opened(t, home, "job")
		require.ErrorContains(t, s.Set("a", "2"), want, content)
		require.NoError(t, s.Reset())
		assert.Empty(t, onDisk(t, home, "job"))
	}
}

func TestAFileThatWasCopiedBelongsToItsNewName(t *testing.T) {
	home := t.TempDir()
	require.NoError(t, os.Mkdir(folder(home), 0o700))
	copied := []byte(`{"version": 1, "name": "old", "values": {"a": "1"}}`)
	require.NoError(t, os.WriteFile(filepath.Join(folder(home), "new.json"), copied, 0o600))
	require.NoError(t, opened(t, home, "new").SaveNow("b", "2"))
	assert.Equal(t, map[string]string{"a": "1", "b": "2"}, onDisk(t, home, "new"))
	assert.Empty(t, onDisk(t, home, "old"))
}

func TestAProjectThatIsCopiedWithItsHomeKeepsItsValues(t *testing.T) {
	first, second := t.TempDir(), filepath.Join(t.TempDir(), "copy")
	open := func(project string) *Store {
		return Open(filepath.Join(project, ".riffle"), Job{"load", filepath.Join(project, "load.json")}, false)
	}
	require.NoError(t, os.WriteFile(filepath.Join(first, "load.json"), []byte("{}"), 0o600))
	s := open(first)
	require.NoError(t, s.SaveNow("Since", "7"))
	require.NoError(t, s.Close())
	require.NoError(t, os.CopyFS(second, os.DirFS(first)))

	s = open(second)
	values, err := s.Values()
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"Since": "7"}, values)
	require.NoError(t, s.Close())
}

func TestJobsOfOneNameThatStartTogetherGetValuesOfTheirOwn(t *testing.T) {
	home := t.TempDir()
	job := func(i int) Job { return Job{"load", filepath.Join(home, strconv.Itoa(i), "load.json")} }
	var running sync.WaitGroup
	for i := range 8 {
		running.Go(func() {
			s := Open(home, job(i), false)
			assert.NoError(t, errors.Join(s.SaveNow("n", strconv.Itoa(i)), s.Close()))
		})
	}
	running.Wait()
	for i := range 8 {
		value, _, err := Open(home, job(i), true).Get("n")
		require.NoError(t, err)
		assert.Equal(t, strconv.Itoa(i), value)
	}
}
