package run

import (
	"bytes"
	"database/sql"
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
func runExample(t *testing.T, folder, name string, s setting) string {
	require.NoError(t, os.Chdir(t.TempDir()))
	require.NoError(t, os.CopyFS(".", os.DirFS(folder)))
	var given bytes.Buffer
	options := s.applyTo(Options{Home: t.TempDir(), Stdout: &given})
	run := func(name string) {
		m, err := mapping.Load(name)
		require.NoError(t, err)
		result, err := Run(t.Context(), m, options)
		require.NoError(t, err, s)
		require.Equal(t, Succeeded, result.Status, s)
		require.Empty(t, result.Warnings, s)
	}
	text, err := os.ReadFile(name)
	require.NoError(t, err)
	var loaded []string
	if bytes.Contains(text, []byte("Run load-shop.json first")) {
		run("load-shop.json")
		loaded = describeTables(t, "shop.db")
	}
	run(name)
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
	db, err := sql.Open("sqlite3", path)
	require.NoError(t, err)
	defer func() { require.NoError(t, db.Close()) }()
	o := oracle{t, db}
	for _, name := range slices.Concat(o.query("SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY name")...) {
		columns := slices.Concat(o.query("SELECT name FROM pragma_table_info('%s')", name)...)
		// A unary plus keeps the driver from reading dates as times.
		rows := o.query("SELECT +%s FROM %s", strings.Join(columns, ", +"), name)
		tables = append(tables, fmt.Sprintf("-- %s, table %s --\n%s", path, name, formatCSV(append([]row{columns}, rows...))))
	}
	return tables
}

func TestExamplesGiveTheirOutputUnderEverySetting(t *testing.T) {
	folder, names := examples(t)
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			t.Chdir(folder)
			expected := filepath.Join(folder, "../testdata/examples", strings.TrimSuffix(name, ".json")+".txt")
			if *updateExamples {
				require.NoError(t, os.WriteFile(expected, []byte(runExample(t, folder, name, setting{})), 0o666))
			}
			want, err := os.ReadFile(expected)
			require.NoError(t, err, "run go test ./internal/run -run Examples -update-examples, and check what it writes")
			require.NotEmpty(t, want)
			for _, s := range []setting{{1, 1, 0, 0}, {2, 2, 0, 0}, {7, 4, 0, 0}, {2, 7, 0, 0}, {7, 1, 256, 0}, {2, 4, 256, 0}} {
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
	require.NoError(t, compiler.AddResource("schema.json", decode(Schema())))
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
