package property

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	goodSizes = map[string]Size{
		"16777216": 16 << 20, "16MB": 16 << 20, " 16 mb ": 16 << 20, "16M": 16 << 20, "16MiB": 16 << 20,
		"1.5GB": 3 << 29, "2KB": 2048, "1TB": 1 << 40, "7B": 7, "Auto": Auto,
	}
	badSizes = []string{
		"", "MB", "-1", "0", "0.1", "1,5GB", "16,777,216", "16 megs", "1e9", "50%", "2000000TB", "99999999999999999999",
	}
)

func TestSizesArePowersOf1024(t *testing.T) {
	for text, want := range goodSizes {
		got, err := ParseSize(text)
		require.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	for _, text := range badSizes {
		_, err := ParseSize(text)
		assert.ErrorContains(t, err, `"16MB"`, text)
	}
	for size, want := range map[Size]string{1023: "1023B", 1536: "1.5KB", 16 << 20: "16MB", 1 << 40: "1TB"} {
		assert.Equal(t, want, size.String())
	}
}

func FuzzSize(f *testing.F) {
	for text := range goodSizes {
		f.Add(text)
	}
	for _, text := range badSizes {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		size, err := ParseSize(text)
		if err != nil || size == Auto {
			return
		}
		require.Positive(t, size)
		again, err := ParseSize(size.String())
		require.NoError(t, err)
		require.InEpsilon(t, int64(size), int64(again), 0.05)
		if bytes, err := strconv.ParseInt(text, 10, 53); err == nil {
			require.EqualValues(t, bytes, size)
		}
	})
}
