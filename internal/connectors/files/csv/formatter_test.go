package csv

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/connectors/files/notation"
	"github.com/riffle/riffle/internal/operator"
)

func TestTheUsualStyleIsWrittenAsAnyOther(t *testing.T) {
	types := []column.Type{
		column.Of(column.String), column.Of(column.Bigint), column.DecimalOf(18, 2), column.DecimalOf(18, 9),
		column.Of(column.Date), column.Of(column.String),
	}
	columns := make([]operator.TargetColumn, len(types))
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 0))
		s := style{
			dialect: dialect{delimiter: []string{",", "\t", " ", "-", ";"}[r.IntN(5)], quote: '"'},
			numbers: notation.Numbers{Point: "."}, quoting: "needed", lineEnd: []string{"\n", "\r\n"}[r.IntN(2)],
		}
		quick, plain := newFormatter(s, columns), newFormatter(s, columns)
		require.True(t, quick.isUsual)
		plain.isUsual = false
		for range 5 {
			b := column.NewBatch(types)
			b.Resize(r.IntN(40))
			for _, v := range b.Columns {
				for row := range b.Rows {
					v.Nulls[row] = r.IntN(9) == 0
					if v.Type.Kind == column.String {
						v.Strings[row] = randomValue(r)
						continue
					}
					v.Ints[row] = (r.Int64N(1e18) - 5e17) >> r.IntN(60)
					if v.Type.Kind == column.Date {
						v.Ints[row] %= 700_000
					}
				}
			}
			want := plain.appendRows([]byte("a,"), b.Columns, 0, b.Rows)
			require.Equal(t, string(want), string(quick.appendRows([]byte("a,"), b.Columns, 0, b.Rows)), "seed %d", seed)
		}
	}
}

func randomValue(r *rand.Rand) string {
	text := bytes.Repeat([]byte{'x'}, r.IntN(70))
	if len(text) > 0 && r.IntN(30) == 0 {
		text[r.IntN(len(text))] = ",;\t \"\r\n\x01"[r.IntN(8)]
	}
	return string(text)
}

func TestASpecialCharacterIsFoundInAnyPlace(t *testing.T) {
	f := newFormatter(style{dialect: dialect{delimiter: ";", quote: '"', escape: '\\'}}, nil)
	for at := range 20 {
		for c := range 256 {
			text := bytes.Repeat([]byte{'x'}, 20)
			text[at] = byte(c)
			require.Equal(t, strings.IndexByte(";\"\\\r\n", byte(c)) >= 0, f.hasSpecial(string(text)), "%q", text)
		}
	}
}
