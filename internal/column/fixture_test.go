package column

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var allTypes = []Type{
	Of(String), Of(Integer), Of(Bigint), DecimalOf(9, 2), DecimalOf(10, 0), DecimalOf(18, 18), DecimalOf(19, 3),
	DecimalOf(38, 0), DecimalOf(38, 10), DecimalOf(38, 38),
	Of(Double), Of(Date), Of(Datetime), Of(Boolean), Of(Binary), Of(Untyped),
}

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func oneOf[E any](r *rand.Rand, choices ...E) E { return choices[r.IntN(len(choices))] }

// randomWide favours the neighbours of powers of two and ten. It is never the lowest Int128.
func randomWide(r *rand.Rand) Int128 {
	n := Int128{Hi: r.Int64(), Lo: r.Uint64()}.Big()
	n = oneOf(r, n.Rsh(n, r.UintN(128)), new(big.Int).Lsh(big.NewInt(1), r.UintN(127)),
		BigPow10(r.IntN(39)), big.NewInt(r.Int64N(3)))
	n.Sub(n, big.NewInt(r.Int64N(2)))
	if r.IntN(2) == 0 {
		n.Neg(n)
	}
	a, _ := FromBig(n)
	return a
}

func randomText(r *rand.Rand, letters ...string) string {
	var text strings.Builder
	text.WriteString(strings.Repeat("x", oneOf(r, 0, 0, 0, 0, 5, 7, 14, 125, 300)))
	for range r.IntN(4) {
		text.WriteString(oneOf(r, letters...))
	}
	return text.String()
}

// randomVector leaves a value under each NULL, which nothing may use.
func randomVector(r *rand.Rand, t Type, n int) *Vector {
	v := NewVector(t, n)
	for i := range n {
		v.Nulls[i] = t.Kind == Untyped || r.IntN(6) == 0
		day := oneOf(r, firstDay, lastDay, -1, 0, firstDay+r.Int64N(lastDay-firstDay))
		switch t.Kind {
		case String:
			v.Strings[i] = randomText(r, "\x00", "\x01", "a", "A", "Z", "_", "é", "É", "İ", "Ⱥ", "\u212a", "k", "\U0010ffff")
		case Binary:
			v.Strings[i] = randomText(r, "\x00", "\x01", "\xfe", "\xff", "A", "a")
		case Double:
			v.Floats[i] = oneOf(r, 1, -1.0) * oneOf(r, 0, 1, 0.1, math.MaxFloat64, math.SmallestNonzeroFloat64,
				r.Float64(), math.Ldexp(r.Float64(), r.IntN(2000)-1000))
		case Date:
			v.Ints[i] = day
		case Datetime:
			seconds := oneOf(r, 0, secondsPerDay-1, r.Int64N(secondsPerDay))
			v.Wides[i] = Int128{Hi: day*secondsPerDay + seconds, Lo: oneOf(r, 0, 1, 5e8, 1e9-1, r.Uint64N(1e9))}
		case Boolean, Untyped:
			v.Ints[i] = r.Int64N(2)
		default:
			a := randomWide(r)
			for !t.Holds(a) {
				a = randomWide(r)
			}
			v.SetExact(i, a)
		}
	}
	return v
}

// exactValue returns row i of an integer or decimal vector.
func exactValue(v *Vector, i int) *big.Rat {
	return new(big.Rat).SetFrac(v.Exact(i).Big(), BigPow10(v.Type.Scale))
}

// rounded returns x's unscaled digits at that scale, rounded half away from zero.
func rounded(x *big.Rat, scale int) *big.Int {
	digits, _ := new(big.Int).SetString(strings.Replace(x.FloatString(scale), ".", "", 1), 10)
	return digits
}

func mustType(t testing.TB, text string) Type {
	parsed, err := ParseType(text)
	require.NoError(t, err)
	return parsed
}

func sameValue(a *Vector, i int, b *Vector, j int) bool {
	return a.Nulls[i] == b.Nulls[j] && (a.Nulls[i] || a.Compare(i, b, j) == 0)
}
