package expression

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/column"
)

// A documentedCase is an expression with the result that PowerCenter is said to give.
type documentedCase struct {
	Expr  string
	Want  json.RawMessage
	Error bool
	Tol   float64
}

func TestDocumentedCases(t *testing.T) {
	folder := os.Getenv("RIFFLE_SHARED")
	if folder == "" {
		t.Skip("set RIFFLE_SHARED to the folder that holds reference/language-cases.jsonl")
	}
	lines, err := os.ReadFile(filepath.Join(folder, "reference", "language-cases.jsonl"))
	require.NoError(t, err)
	require.NotEmpty(t, lines)
	for line := range bytes.Lines(lines) {
		var documented documentedCase
		require.NoError(t, json.Unmarshal(line, &documented))
		documented.check(t)
	}
}

func (d documentedCase) check(t *testing.T) {
	tb := newTable(t, true)
	e, faults := tb.compiler(true).Compile(d.Expr)
	if !assert.Empty(t, faults, d.Expr) {
		return
	}
	f := NewFrame(longestInTests)
	f.Begin(tb.batch)
	got := f.Eval(e, f.All(), "")
	assert.Equal(t, d.Error, f.HasFailed(0), "%s: %v", d.Expr, f.Failures())
	assert.NotEqual(t, column.Decimal, got.Type.Kind, d.Expr)
	switch {
	case d.Error || string(d.Want) == "null":
		assert.True(t, got.Nulls[0], d.Expr)
	case got.Nulls[0]:
		assert.Fail(t, "unexpected NULL", d.Expr)
	case got.Type.Kind == column.String:
		var want string
		assert.NoError(t, json.Unmarshal(d.Want, &want), d.Expr)
		assert.Equal(t, want, got.Strings[0], d.Expr)
	default:
		var want float64
		assert.NoError(t, json.Unmarshal(d.Want, &want), d.Expr)
		assert.LessOrEqual(t, math.Abs(want-got.Float(0)), d.Tol, d.Expr)
	}
}
