package sortfile

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/base/host"
	"github.com/riffle/riffle/internal/config/compose"
	"github.com/riffle/riffle/internal/plan/resolve"
	"github.com/riffle/riffle/internal/run"
)

// The rows outgrow the cache and the sample, come through a stream, and are typed in many ways.
func TestRowsComeBackAsTypedInTheOrderOfANaiveSort(t *testing.T) {
	type row struct {
		group  string
		amount int // in hundredths
		text   string
	}
	random := rand.New(rand.NewPCG(3, 4))
	rows := make([]row, 3*sampleRows)
	input := "group,amount,note\r\n"
	var body strings.Builder
	for i := range rows {
		r := row{group: string(rune('a' + random.IntN(3))), amount: random.IntN(2000) - 1000}
		units := float64(r.amount) / 100
		spellings := []string{fmt.Sprintf("%.2f", units), fmt.Sprintf(`"%de-2"`, r.amount), fmt.Sprintf(" %.3f ", units)}
		amount := spellings[random.IntN(3)]
		note := []string{"", `""`, " x ", "\"two\nlines, \"\"quoted\"\"\"", strings.Repeat("é", 1500)}[random.IntN(5)]
		r.text = fmt.Sprintf("%s,%s,%s%s", r.group, amount, note, []string{"\n", "\r\n"}[random.IntN(2)])
		rows[i] = r
		body.WriteString(r.text)
	}
	slices.SortStableFunc(rows, func(a, b row) int {
		return cmp.Or(cmp.Compare(a.group, b.group), cmp.Compare(b.amount, a.amount))
	})
	want := []byte(input)
	for _, r := range rows {
		want = append(want, r.text...)
	}

	var got bytes.Buffer
	var remarks []string
	_, err := Run(t.Context(), Request{
		Files: []string{"-"}, Output: "-", Keys: []string{"group, amount desc"},
		Source: compose.NewObject(), Sorter: compose.NewObject().Text("cacheSize", "16MB"),
		Options: run.Options{
			Host: host.System(), Given: resolve.Given{WorkDirectories: []string{t.TempDir()}},
			Stdin: iotest.HalfReader(strings.NewReader(input + body.String())), Stdout: &got,
		},
		Remark: func(remark string) { remarks = append(remarks, remark) },
	})
	require.NoError(t, err)
	assert.Greater(t, len(want), 16<<20)
	assert.True(t, bytes.Equal(want, got.Bytes()))
	assert.Equal(t, []string{"comparing group as text", "comparing amount as a number"}, remarks)
}
