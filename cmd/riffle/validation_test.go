package main

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/mapping"
	"github.com/riffle/riffle/session"
)

// copyExamples returns a folder with a copy of the examples, and their texts by name.
func copyExamples(t testing.TB) (string, map[string][]byte) {
	folder := t.TempDir()
	require.NoError(t, os.CopyFS(folder, os.DirFS("../../mappings")))
	names, err := filepath.Glob(filepath.Join(folder, "*.json"))
	require.NoError(t, err)
	require.NotEmpty(t, names)
	texts := map[string][]byte{}
	for _, name := range names {
		texts[filepath.Base(name)], err = os.ReadFile(name)
		require.NoError(t, err)
	}
	return folder, texts
}

func requireCalmValidation(t *testing.T, text []byte) {
	m, err := mapping.Parse("m.json", text)
	if err != nil {
		require.IsType(t, mapping.Findings{}, err)
		return
	}
	for _, finding := range session.Validate(t.Context(), m, session.Options{Stdout: io.Discard}) {
		require.NotContains(t, finding.Message, "internal error", "%s", text)
		require.NotEmpty(t, finding.Position.File, "%s\n%s", finding, text)
	}
}

// leadsAway matches what could name a server, or a file outside the test's folder.
var leadsAway = regexp.MustCompile(`[":{}]\s*/|\.\.|\\`)

func FuzzValidate(f *testing.F) {
	folder, examples := copyExamples(f)
	for _, text := range examples {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		t.Chdir(folder)
		if !leadsAway.Match(text) {
			requireCalmValidation(t, text)
		}
	})
}

// eachSlip calls try with each value below node replaced, in turn, by each slip.
func eachSlip(node any, try func()) {
	replace := func(old any, set func(any)) {
		for _, slip := range []any{nil, "", "$$Nothing", "nothing", -1, []any{}, []any{nil}, map[string]any{}} {
			set(slip)
			try()
		}
		set(old)
		eachSlip(old, try)
	}
	switch node := node.(type) {
	case []any:
		for i, old := range node {
			replace(old, func(v any) { node[i] = v })
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(node)) {
			replace(node[name], func(v any) { node[name] = v })
		}
	}
}

func TestNoSlipInAnExampleUpsetsValidation(t *testing.T) {
	folder, examples := copyExamples(t)
	t.Chdir(folder)
	for _, text := range examples {
		var root any
		require.NoError(t, json.Unmarshal(text, &root))
		eachSlip(root, func() {
			changed, err := json.Marshal(root)
			require.NoError(t, err)
			requireCalmValidation(t, changed)
		})
	}
}

func TestTheSchemaAcceptsTheExamplesAndRefusesSlips(t *testing.T) {
	var printed bytes.Buffer
	root := newRoot()
	root.SetOut(&printed)
	root.SetArgs([]string{"schema"})
	require.NoError(t, root.Execute())
	parse := func(text []byte) any {
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		require.NoError(t, err)
		return value
	}
	compiler := jsonschema.NewCompiler()
	require.NoError(t, compiler.AddResource("riffle.json", parse(printed.Bytes())))
	schema, err := compiler.Compile("riffle.json")
	require.NoError(t, err)

	_, examples := copyExamples(t)
	for name, text := range examples {
		assert.NoError(t, schema.Validate(parse(text)), name)
	}
	for old, slip := range map[string]string{
		`"keys"`: `"kyes"`, `"sorter"`: `"sortr"`, `"sources"`: `"source"`,
		`"$$CaseSensitive"`: `"perhaps"`, `"version": 1`: `"version": 0`,
	} {
		slipped := bytes.Replace(examples["sort-parameterised.json"], []byte(old), []byte(slip), 1)
		assert.Error(t, schema.Validate(parse(slipped)), slip)
	}
}
