package differ

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/base/host"
	"github.com/riffle/riffle/internal/config/compose"
	"github.com/riffle/riffle/internal/plan/resolve"
	"github.com/riffle/riffle/internal/run"
	"github.com/riffle/riffle/internal/tools/infer"
)

// Both sides are larger than the cache, and in different orders of rows and columns.
func TestCountsAreThoseOfThePlantedDifferences(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	var a, b []string
	var want Report
	padding := strings.Repeat("p", 100)
	for id := range 60_000 {
		inA, inB := fmt.Sprintf("%d,%d.5,%s\n", id, id, padding), fmt.Sprintf("%s;%d.5;%d\n", padding, id, id)
		switch random.IntN(20) {
		case 0:
			inB, want.Missing = "", want.Missing+1
		case 1:
			inA, want.Extra = "", want.Extra+1
		case 2:
			inB, want.Changed = fmt.Sprintf("%s;%d.6;%d\n", padding, id, id), want.Changed+1
		case 3:
			inB, want.Same, want.Respelled = fmt.Sprintf("%s;%d.50;%d.0\n", padding, id, id), want.Same+1, want.Respelled+2
		default:
			want.Same++
		}
		a, b = append(a, inA), append(b, inB)
	}
	random.Shuffle(len(b), func(i, j int) { b[i], b[j] = b[j], b[i] })
	write := func(name, text string) infer.Data {
		path := filepath.Join(t.TempDir(), name)
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		data, err := infer.Name(path, "", compose.NewObject())
		require.NoError(t, err)
		return data
	}
	got, _, err := Run(t.Context(), Request{
		A:    write("a.csv", "id,unit_price,note\n"+strings.Join(a, "")),
		B:    write("b.csv", "Note;Unit Price;ID\n"+strings.Join(b, "")),
		Keys: []string{"id"}, Examples: 2,
		Options: run.Options{Host: host.System(), Given: resolve.Given{Memory: 4 << 20, WorkDirectories: []string{t.TempDir()}}},
	})
	require.NoError(t, err)
	assert.Equal(t, []int64{want.Same, want.Changed, want.Missing, want.Extra, want.Respelled, 0},
		[]int64{got.Same, got.Changed, got.Missing, got.Extra, got.Respelled, got.RepeatedKeys})
	require.Len(t, got.Columns, 1)
	assert.Equal(t, "unit_price", got.Columns[0].Name)
	assert.Equal(t, want.Changed, got.Columns[0].Changed)
	assert.Len(t, got.Columns[0].Examples, 2)
}
