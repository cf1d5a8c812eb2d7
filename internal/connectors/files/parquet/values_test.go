package parquet

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/format"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/column"
)

func plainStrings(texts []string) (plain []byte) {
	for _, text := range texts {
		plain = append(binary.LittleEndian.AppendUint32(plain, uint32(len(text))), text...)
	}
	return plain
}

func someOf(random *rand.Rand, choices []string) []string {
	texts := make([]string, 1+random.IntN(4))
	for i := range texts {
		texts[i] = choices[random.IntN(len(choices))]
	}
	return texts
}

func TestAPageIsTextOnlyIfEachValueIs(t *testing.T) {
	// The length 0xa9 would complete the "é" that "\xc3" begins.
	choices := []string{"", "a", "é", "\xc3", "\xa9", strings.Repeat("x", 0xa9), strings.Repeat("x", 300)}
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		texts := someOf(random, choices)
		var v values
		require.NoError(t, v.decode(plainStrings(texts), format.Plain, 0, len(texts)))
		hasInvalid := slices.ContainsFunc(texts, func(s string) bool { return !utf8.ValidString(s) })
		require.Equal(t, !hasInvalid, v.allUTF8(), "%q", texts)
	}
}

func TestBoundsAreTheLeastAndTheGreatest(t *testing.T) {
	boundsOf := func(kind column.Kind, plain []byte) [2]string {
		least, greatest := storeAs(column.Field{Type: column.Of(kind)}, "").bounds(plain)
		return [2]string{string(least), string(greatest)}
	}
	little, random := binary.LittleEndian, rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		texts := someOf(random, []string{
			"a", "abcdefg", "abcdefgh", "abcdefgh\x00", "abcdefghi", "abcdefgi", "b0000000", "ébcdefgh",
		})
		require.Equal(t, [2]string{slices.Min(texts), slices.Max(texts)}, boundsOf(column.String, plainStrings(texts)))

		numbers := []int64{int64(int32(random.Uint32())), int64(int32(random.Uint32())), int64(int32(random.Uint32()))}
		var narrow, wide []byte
		for _, n := range numbers {
			narrow, wide = little.AppendUint32(narrow, uint32(n)), little.AppendUint64(wide, uint64(n))
		}
		least := string(little.AppendUint64(nil, uint64(slices.Min(numbers))))
		greatest := string(little.AppendUint64(nil, uint64(slices.Max(numbers))))
		require.Equal(t, [2]string{least[:4], greatest[:4]}, boundsOf(column.Integer, narrow))
		require.Equal(t, [2]string{least, greatest}, boundsOf(column.Bigint, wide))
	}
}
