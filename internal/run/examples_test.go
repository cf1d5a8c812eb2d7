package run_test

import (
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/base/host"
	"github.com/riffle/riffle/internal/run"
	"github.com/riffle/riffle/internal/testkit/harness"
	"github.com/riffle/riffle/internal/testkit/model"
	"github.com/riffle/riffle/mapping"
)

var updateExamples = flag.Bool("update-examples", false, "write what each example gives to testdata/examples")

// examples lists the definition files in mappings, relative to it.
func examples(t *testing.T) (folder string, names []string) {
	folder, err := filepath.Abs("../../mappings")
	require.NoError(t, err)
	for _, pattern := range []string{"*.json", "recipes/*.json"} {
		found, err := fs.Glob(os.DirFS(folder), pattern)
		require.NoError(t, err)
		require.NotEmpty(t, found)
		names = append(names, found...)
	}
	return folder, names
}

// runExample runs one in a copy of its folder, and describes all that it gave:
// standard output, the files that it made, and the tables of its database.
func runExample(t *testing.T, folder, name string, s harness.Setting) string {
	require.NoError(t, os.Chdir(t.TempDir()))
	require.NoError(t, os.CopyFS(".", os.DirFS(folder)))
	var given bytes.Buffer
	options := s.ApplyTo(run.Options{Home: t.TempDir(), Stdout: &given})
	runFile := func(name string) {
		m, err := mapping.Load(name)
		require.NoError(t, err)
		result, err := run.Run(t.Context(), m, options)
		require.NoError(t, err, s)
		require.Equal(t, run.Succeeded, result.Status, s)
		require.Empty(t, result.Warnings, s)
	}
	text, err := os.ReadFile(name)
	require.NoError(t, err)
	var loaded []string
	if bytes.Contains(text, []byte("Run load-shop.json first")) {
		runFile("load-shop.json")
		loaded = describeTables(t, "shop.db")
	}
	runFile(name)
	require.NoError(t, fs.WalkDir(os.DirFS("."), ".", func(path string, _ fs.DirEntry, err error) error {
		if _, isNew := os.Stat(filepath.Join(folder, path)); isNew == nil || err != nil {
			return err
		}
		if filepath.Ext(path) == ".db" {
			for _, table := range describeTables(t, path) {
				if !slices.Contains(loaded, table) {
					given.WriteString(table)
				}
			}
		} else if data, notFile := os.ReadFile(path); notFile == nil {
			fmt.Fprintf(&given, "-- %s --\n%s", path, data)
		}
		return nil
	}))
	return given.String()
}

func describeTables(t *testing.T, path string) (tables []string) {
	o := model.OpenOracle(t, path)
	for _, name := range slices.Concat(o.Query("SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY name")...) {
		columns := slices.Concat(o.Query("SELECT name FROM pragma_table_info('%s')", name)...)
		// A unary plus keeps the driver from reading dates as times.
		rows := o.Query("SELECT +%s FROM %s", strings.Join(columns, ", +"), name)
		text := model.FormatCSV(append([]model.Row{columns}, rows...))
		tables = append(tables, fmt.Sprintf("-- %s, table %s --\n%s", path, name, text))
	}
	return tables
}

func TestExamplesGiveTheirOutputUnderEverySetting(t *testing.T) {
	settings := []harness.Setting{
		{Workers: 1, Partitions: 1}, {Workers: 2, Partitions: 2}, {Workers: 7, Partitions: 4}, {Workers: 2, Partitions: 7},
		{Workers: 7, Partitions: 1, CacheBytes: 256}, {Workers: 2, Partitions: 4, CacheBytes: 256},
	}
	folder, names := examples(t)
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Chdir(folder)
			expected := filepath.Join(folder, "../testdata/examples", strings.TrimSuffix(name, ".json")+".txt")
			if *updateExamples {
				require.NoError(t, os.WriteFile(expected, []byte(runExample(t, folder, name, harness.Setting{})), 0o666))
			}
			want, err := os.ReadFile(expected)
			require.NoError(t, err, "run go test ./internal/run -run Examples -update-examples, and check what it writes")
			require.NotEmpty(t, want)
			for _, s := range settings {
				assert.Equal(t, string(want), runExample(t, folder, name, s), s)
			}
		})
	}
}

func TestExamplesMeetTheSchema(t *testing.T) {
	decode := func(text []byte, err error) any {
		require.NoError(t, err)
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		require.NoError(t, err)
		return value
	}
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("schema.json", decode(run.Schema())))
	schema, err := compiler.Compile("schema.json")
	require.NoError(t, err)
	folder, names := examples(t)
	for _, name := range names {
		text, err := os.ReadFile(filepath.Join(folder, name))
		assert.NoError(t, schema.Validate(decode(text, err)), name)
		misspelt := bytes.Replace(text, []byte(`"description"`), []byte(`"remark"`), 1)
		assert.Error(t, schema.Validate(decode(misspelt, nil)), name)
	}
}

func TestExamplesGiveTheirOutputOnSparkOrAreRefusedByName(t *testing.T) {
	folder, names := examples(t)
	var refused int
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Chdir(folder)
			m, err := mapping.Load(name)
			require.NoError(t, err)
			options := run.Options{Host: host.System(), Home: t.TempDir(), Spark: &run.Spark{}}
			if strings.Contains(run.Validate(t.Context(), m, options).Error(), "cannot run on Spark") {
				refused++
				return
			}
			want, err := os.ReadFile(filepath.Join(folder, "../testdata/examples", strings.TrimSuffix(name, ".json")+".txt"))
			require.NoError(t, err)
			for _, s := range harness.OnSpark {
				assert.Equal(t, string(want), runExample(t, folder, name, s), s)
			}
		})
	}
	assert.Less(t, refused, len(names)/4)
}
