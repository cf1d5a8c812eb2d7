package storage_test

import (
	"maps"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/connectors/files/storage"
	"github.com/riffle/riffle/internal/testkit/filestest"
)

const rows = "k,n\na,1\nb,2\n"

var given = map[string]string{
	"mem://in/1.csv": "k,n\na,1\n", "mem://in/2.csv": "k,n\nb,2\n", "mem://in/list": "1.csv\nmem://in/2.csv\n",
	"mem://old.csv": "k,n\nold,0\n", "mem://broken.csv": rows + "c,3\nd,x\n",
}

// inMemory mounts a store with the given files, and checks at the end that the disk was left alone.
func inMemory(t *testing.T) *memory {
	m := &memory{files: maps.Clone(given)}
	storage.Mount(t, "mem", m)
	filestest.InFolder(t, nil)
	t.Cleanup(func() {
		entries, err := os.ReadDir(".")
		require.NoError(t, err)
		assert.Empty(t, entries)
	})
	return m
}

func TestEveryFormatWorksInAnotherStore(t *testing.T) {
	const named = `, "fields": ["k", "n"]`
	const sized = `, "fields": [{"name": "k", "width": 2}, {"name": "n", "width": 2}]`
	for _, c := range []struct{ format, path, fields string }{
		{"csv", "out/a.csv", named}, {"csv", "out/a.csv.gz", named}, {"csv", "out/{k}.csv", named},
		{"jsonl", "out/a.jsonl", named}, {"fixed", "out/a.txt", sized},
		{"parquet", "out/a.parquet", `, "fields": [{"name": "k", "type": "string"}, {"name": "n", "type": "string"}]`},
	} {
		t.Run(c.path, func(t *testing.T) {
			inMemory(t)
			// The second source reads the drafts, and the second run what was committed.
			properties := `"type": "` + c.format + `"` + c.fields
			back := `{"name": "back", "path": "mem://out/*", ` + properties
			const out = `{"name": "out", "type": "csv", "input": "back", "path": "-"}`
			assert.Equal(t, rows, filestest.Run(t, `{
				"sources": [{"name": "in", "type": "csv", "path": "mem://in/*.csv"}, `+back+`, "after": ["copy"]}],
				"targets": [{"name": "copy", "input": "in", "path": "mem://`+c.path+`", `+properties+`}, `+out+`]}`, nil).Rows(t))
			assert.Equal(t, rows, filestest.Run(t, `{"sources": [`+back+`}], "targets": [`+out+`]}`, nil).Rows(t))
		})
	}
}

func TestListsAdviceAndRefusalsWorkInAnotherStore(t *testing.T) {
	inMemory(t)
	assert.Equal(t, rows, filestest.Copy{Source: `"path": "mem://in/list", "fileList": true`}.Run(t).Rows(t))
	require.ErrorContains(t, filestest.Copy{Source: `"path": "mem://in/1.cvs"`}.Run(t).Err, "that folder has 1.csv")
	ownTarget := filestest.Copy{Source: `"path": "mem://in/*.csv"`, Target: `"path": "mem://in/3.csv"`}
	require.ErrorContains(t, ownTarget.Run(t).Err, "a run would read what the last one wrote")
}

func TestCompleteTransactionsAreKeptInAnotherStore(t *testing.T) {
	inMemory(t)
	for _, path := range []string{`"path": "mem://a.csv"`, `"path": "mem://a.csv.gz"`} {
		source := `"path": "mem://broken.csv", "commitInterval": 2, "fields": ["k", {"name": "n", "type": "integer"}]`
		require.Error(t, filestest.Copy{Source: source, Target: path, Session: `"commit": "transaction"`}.Run(t).Err)
		assert.Equal(t, rows, filestest.Copy{Source: path}.Run(t).Rows(t))
	}
}

func TestAFaultInAnyOperationLeavesTheOldFileOrTheWholeNewOne(t *testing.T) {
	job := filestest.Copy{Source: `"path": "mem://in/*.csv"`, Target: `"path": "mem://old.csv", "append": true`}
	appended := maps.Clone(given)
	appended["mem://old.csv"] += "a,1\nb,2\n"
	m := inMemory(t)
	job.Run(t).Rows(t)
	require.Equal(t, appended, m.files)
	for operation := range m.operations {
		*m = memory{files: maps.Clone(given), failAt: operation + 1}
		if err := job.Run(t).Err; err != nil {
			require.ErrorContains(t, err, errInjected.Error())
			assert.Equal(t, given, m.files, "operation %d", m.failAt)
		} else {
			assert.Equal(t, appended, m.files, "operation %d", m.failAt)
		}
	}
}
