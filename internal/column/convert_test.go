package column

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestConvert(t *testing.T) {
	dotted := Rules{Layout: mustLayout(t, "DD.MM.YYYY")}
	for _, c := range []struct {
		from, text, to string
		rules          Rules
		want           string
	}{
		{"string", " 12 ", "integer", Rules{}, "12"},
		{"string", " éa ", "string(2)", Rules{Truncate: true}, " é"},
		{"double", "-2.675", "decimal(5,2)", Rules{}, "-2.68"},
		{"double", "1e300", "bigint", Rules{}, `"1e+300" is out of range for bigint; declare decimal(38,0)`},
		{"decimal(3,2)", "0.01", "boolean", Rules{}, "true"},
		{"boolean", "true", "decimal(3,2)", Rules{}, "1.00"},
		{"datetime", "1969-12-31 23:59:59.9", "date", Rules{}, "1969-12-31"},
		{"date", "0001-01-01", "datetime", Rules{}, "0001-01-01 00:00:00"},
		{"date", "2024-01-31", "string", dotted, "31.01.2024"},
		{"string", "31.01.2024", "date", dotted, "2024-01-31"},
		{"string", "2024-01-31", "date", dotted, `"2024-01-31" is not a valid date in the format "DD.MM.YYYY"`},
	} {
		from, _ := parseBothWays(t, mustType(t, c.from), c.text)
		to := NewVector(mustType(t, c.to), 1)
		assert.Equal(t, c.want, outcome(t, to, to.Convert(0, from, 0, c.rules, &Arena{})))
	}
}

func TestEveryConvertiblePairConverts(t *testing.T) {
	isExact := func(t Type) bool { return t.IsWhole() || t.Kind == Decimal }
	for seed, kind := range allTypes {
		from := randomVector(seeded(uint64(seed)), kind, 200)
		for _, target := range allTypes {
			if !Convertible(kind, target) {
				continue
			}
			to := NewVector(target, 1)
			for i, null := range from.Nulls {
				err := to.Convert(0, from, i, Rules{}, &Arena{})
				require.Equal(t, null || err != nil || target.Kind == Untyped, to.Nulls[0],
					"seed %d: %s to %s", seed, kind, target)
				if null || !isExact(kind) || !isExact(target) {
					continue
				}
				want, fits := FromBig(rounded(exactValue(from, i), target.Scale))
				fits = fits && target.Holds(want)
				if fits != (err == nil) || fits && want != to.Exact(0) {
					t.Fatalf("seed %d: %s as %s gives %s", seed, from.Text(i), target, to.Describe(0))
				}
			}
		}
	}
}
