package column

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var numberTypes = []Type{
	Of(Integer), Of(Bigint), Of(Double), DecimalOf(15, 4), DecimalOf(18, 18), DecimalOf(19, 3),
	DecimalOf(38, 0), DecimalOf(38, 10), DecimalOf(38, 38),
}

// numbersNear returns the values of type t that lie closest to each centre.
func numbersNear(t Type, centres []float64) *Vector {
	v := NewVector(t, 0)
	for _, centre := range centres {
		if t.Kind == Double {
			v.Floats = append(v.Floats, math.Nextafter(centre, -1e300), centre, math.Nextafter(centre, 1e300))
			v.Nulls = append(v.Nulls, false, false, false)
			continue
		}
		for _, middle := range []*big.Rat{new(big.Rat).SetFloat64(centre), writtenValue(centre)} {
			for step := range int64(3) {
				digits, fits := FromBig(new(big.Int).Add(rounded(middle, t.Scale), big.NewInt(step-1)))
				if fits && t.Holds(digits) {
					v.Resize(v.Len() + 1)
					v.SetExact(v.Len()-1, digits)
				}
			}
		}
	}
	return v
}

func awkwardCentres(r *rand.Rand) []float64 {
	centres := []float64{0, 0.1, 1 << 53, 1 << 63, -1 << 63, 1e18, 1e23}
	for range 4 {
		centres = append(centres, oneOf(r, 1, -1.0)*math.Ldexp(r.Float64(), oneOf(r, -20, 0, 30, 55, 62, 100)))
	}
	return centres
}

func writtenValue(f float64) *big.Rat {
	written, _ := new(big.Rat).SetString(fmt.Sprint(f))
	return written
}

func meantValue(v *Vector, i int) *big.Rat {
	if v.Type.Kind != Double {
		return exactValue(v, i)
	}
	if f := v.Floats[i]; f == math.Trunc(f) && math.Abs(f) <= 1<<63 {
		return new(big.Rat).SetFloat64(f)
	}
	return writtenValue(v.Floats[i])
}

func TestNumbersOfAnyTypesCompareExactly(t *testing.T) {
	type number struct {
		vector *Vector
		row    int
		value  *big.Rat
		key    []byte
	}
	for seed := range uint64(3) {
		centres := awkwardCentres(seeded(seed))
		var numbers []number
		for _, kind := range numberTypes {
			v, keys := numbersNear(kind, centres), NewEncoder(nil, []Key{{As: Of(AnyNumber)}}, nil)
			keys.Encode(&Batch{Rows: v.Len(), Columns: []*Vector{v}})
			for i := range v.Len() {
				numbers = append(numbers, number{v, i, meantValue(v, i), keys.Key(i)})
			}
		}
		for _, a := range numbers {
			for _, b := range numbers {
				want := a.value.Cmp(b.value)
				if CompareNumbers(a.vector, a.row, b.vector, b.row) != want || bytes.Compare(a.key, b.key) != want {
					t.Fatalf("seed %d: %s %s against %s %s is %d",
						seed, a.vector.Type, a.vector.Text(a.row), b.vector.Type, b.vector.Text(b.row), want)
				}
			}
		}
	}
}

func TestOnlyANumberThatStaysTheSameBecomesADouble(t *testing.T) {
	for seed := range uint64(20) {
		for _, kind := range numberTypes {
			from, to := numbersNear(kind, awkwardCentres(seeded(seed))), NewVector(Of(Double), 1)
			for i := range from.Len() {
				value := meantValue(from, i)
				require.Nil(t, to.Convert(0, from, i, Rules{}, nil))
				stays := meantValue(to, 0).Cmp(value) == 0 && writtenValue(to.Floats[0]).Cmp(value) == 0
				err := to.Convert(0, from, i, Rules{KeepDigits: true}, nil)
				require.Equal(t, stays || kind.Kind == Double, err == nil, "seed %d: %s %s", seed, kind, from.Text(i))
			}
		}
	}
}

func TestTextKeepsItsWholeDigitsAsADouble(t *testing.T) {
	for text, fits := range map[string]bool{
		"9007199254740992": true, "9007199254740993": false, "-9007199254740993.00": false,
		"1152921504606846976": true, "1152921504606847000": true, "1152921504606847001": false,
		"0.10000000000000001": true, "3.14159265358979323846": true, "9.007199254740993e15": true,
		"+0100000000000000000000000": true,
	} {
		v := NewVector(Of(Double), 1)
		assert.Equal(t, fits, v.Parse(0, text, Rules{KeepDigits: true}, nil) == nil, text)
		assert.Nil(t, v.Parse(0, text, Rules{}, nil), text)
	}
}
