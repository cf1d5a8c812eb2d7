package column

import (
	"encoding/binary"
	"fmt"
	"math/big"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAColumnParsesAsItsValuesDoOneByOne(t *testing.T) {
	for seed := range uint64(300) {
		r := seeded(seed)
		to := oneOf(r, Of(Integer), Of(Bigint), DecimalOf(9+r.IntN(10), r.IntN(9)))
		texts := NewVector(Of(String), 200)
		for i := range texts.Strings {
			text := AppendDecimal(nil, Wide(r.Int64()>>r.IntN(64)*oneOf[int64](r, 1, 1, -1)), to.Scale)
			if r.IntN(20) == 0 {
				text[r.IntN(len(text))] = oneOf[byte](r, '.', '-', '+', '/', ':', '&', '0', ' ', 0xb1, 0xf9)
			}
			if r.IntN(20) == 0 {
				text = text[r.IntN(len(text)+1):]
			}
			texts.Strings[i], texts.Nulls[i] = string(text), len(text) == 0
		}
		got, want := NewVector(to, 0), NewVector(to, 1)
		got.ParseAll(texts, Rules{}, nil, func(int, *ValueError) {})
		for i, text := range texts.Strings {
			_ = want.Parse(0, text, Rules{}, nil) // A fault leaves NULL.
			require.Equal(t, want.Describe(0), got.Describe(i), "%q as %s", text, to)
		}
	}
}

func TestSlotsHoldNumbersAsBigWritesThem(t *testing.T) {
	r := seeded(1)
	for i := range 50_000 {
		digits, scale := r.Int64N(LargestSlotted+1)>>r.IntN(54), r.IntN(MostSlottedScale+1)
		if i%2 == 0 {
			digits = int64(powersOfTen[r.IntN(16)].Lo) - r.Int64N(2)
		}
		digits *= oneOf[int64](r, 1, -1)
		var s Slot
		want := big.NewRat(digits, int64(powersOfTen[scale].Lo)).FloatString(scale)
		require.Equal(t, want, string(s[:s.PutNumber(digits, scale)]))
	}
}

func TestEveryHalfOfEightDigitsIsSpreadAndJoined(t *testing.T) {
	for high := range uint64(10_000) {
		for _, n := range []uint64{high * 10_000, high*10_000 + 9999, high*10_000 + high} {
			require.Equal(t, fmt.Sprintf("%08d", n), string(binary.LittleEndian.AppendUint64(nil, spreadDigits(n)|asciiZeros)))
			require.Equal(t, n, joinDigits(spreadDigits(n)))
		}
	}
}
