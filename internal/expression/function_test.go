package expression

import (
	"flag"
	"math"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite docs/functions.md")

const referenceHead = `# Functions

<!-- Generated from the declarations by: go test ./internal/expression -run TestReferencePage -update -->

Arguments in brackets may be left out. A NULL argument gives NULL unless the entry says otherwise. Where text is wanted,
numbers and dates convert as in TO_CHAR; where a whole number is wanted, others are rounded.
[Expressions](expressions.md) has the syntax, the date formats and units, and the dialect of regular expressions.
`

func TestReferencePageIsCurrent(t *testing.T) {
	const path = "../../docs/functions.md"
	want := referenceHead + Reference()
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(want), 0o644))
	}
	got, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, want, string(got), "run: go test ./internal/expression -run TestReferencePage -update")
}

func TestEachFunctionIsDeclaredOnce(t *testing.T) {
	seen := map[string]bool{}
	for _, family := range families() {
		for _, f := range family.functions {
			assert.False(t, seen[f.name()], f.name())
			assert.NotContains(t, absent, f.name())
			seen[f.name()] = true
		}
	}
}

func TestArityFollowsTheSignature(t *testing.T) {
	for signature, want := range map[string][2]int{
		"F()": {0, 0}, "F([a])": {0, 1}, "F(a, b [, c [, d]])": {2, 4}, "F(a, b [, b ...], c)": {3, math.MaxInt16},
	} {
		least, most := function{signature: signature}.arity()
		assert.Equal(t, want, [2]int{least, min(most, math.MaxInt16)}, signature)
	}
}
