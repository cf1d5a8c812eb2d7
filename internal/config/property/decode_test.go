package property

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/mapping"
)

type sampleKey struct {
	Field string `json:"field,required" short:"true" help:"The field."`
	Order string `json:"order" enum:"asc|ascending,desc" default:"asc"`
}

type sample struct {
	Keys    []sampleKey `json:"keys,required" help:"The keys to sort by. More is said here."`
	Count   int         `json:"count" default:"1" least:"1"`
	Unique  bool        `json:"unique" default:"true"`
	Cache   Size        `json:"cache" default:"auto"`
	Path    Text        `json:"path" help:"The file."`
	Formula Code        `json:"formula"`
}

func decodeSample(t *testing.T, text string) (sample, string) {
	m, err := mapping.Parse("f", []byte(text))
	require.NoError(t, err)
	d := Decoder{Report: &Report{}, Parameters: parametersOf("N", "7", "No", "False")}
	var s sample
	d.Decode(m.Root, "the sample", &s)
	return s, d.Findings().Error()
}

func TestPropertiesTakeDefaultsShortFormsAndParameters(t *testing.T) {
	got, findings := decodeSample(t, `{"keys": "a", "count": null}`)
	assert.Empty(t, findings)
	assert.Equal(t, sample{Keys: []sampleKey{{"a", "asc"}}, Count: 1, Unique: true}, got)

	got, findings = decodeSample(t, `{"path": "$$Later", "formula": "$$N",
		"keys": [{"field": "a", "order": "DESC"}, {"field": "b$$N", "order": "Ascending"}],
		"count": "$$N", "unique": "$$No", "cache": "$${N}KB"}`)
	assert.Empty(t, findings)
	assert.Equal(t, sample{
		Keys: []sampleKey{{"a", "desc"}, {"b7", "asc"}}, Count: 7, Cache: 7 << 10,
		Path:    Text{At: mapping.Position{File: "f", Line: 1, Column: 10}, Given: true},
		Formula: Code{Value: "$$N", At: mapping.Position{File: "f", Line: 1, Column: 32}, Given: true, Known: true},
	}, got)
}

func TestEachFaultGivesOneFinding(t *testing.T) {
	for text, want := range map[string]string{
		`{}`:                             `f:1:1: the sample needs "keys": the keys to sort by`,
		`{"key": "a"}`:                   `f:1:2: unknown property "key" in the sample; did you mean "keys"?`,
		`{"keys": []}`:                   `f:1:10: "keys" is empty; list at least one`,
		`{"keys": [["a"]]}`:              `f:1:11: an item of "keys" must be an object, written {…}`,
		`{"keys": {"order": "asc"}}`:     `f:1:10: an item of "keys" needs "field": the field`,
		`{"keys": "a", "count": 0}`:      `f:1:24: count must be at least 1, not 0`,
		`{"keys": "a", "count": 1.5}`:    `f:1:24: count must be a whole number, not "1.5"`,
		`{"keys": "a", "unique": "yes"}`: `f:1:25: unique must be true or false, not "yes"`,
		`{"keys": "a", "path": ["a"]}`:   `f:1:23: "path" must be a single value here: the file`,
	} {
		got, findings := decodeSample(t, text)
		assert.Equal(t, want, findings)
		assert.Equal(t, 1, got.Count, text)
	}
}
