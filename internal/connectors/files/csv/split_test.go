package csv

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestQuotedBlocksAreCutWhereThePlainReaderCutsThem(t *testing.T) {
	d, quickly := dialect{delimiter: ",", quote: '"', trim: true}, 0
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 0))
		var data []byte
		for size := r.IntN(4 * maskStretch); len(data) < size; {
			values := []string{`"a"`, `"b,c"`, `""`, `"""d"""`, "\"e\r\nf\"", "\"\n\"", "plain", ""}
			if r.IntN(3000) == 0 {
				values = []string{`5" pipe`, ` "g,h"`, `i""`}
			}
			data = append(append(data, values[r.IntN(len(values))]...), []string{",", ",", "\n", "\r\n"}[r.IntN(4)]...)
		}
		data = bytes.TrimSuffix(data[:len(data)-r.IntN(min(len(data), 9)+1)], []byte("\r"))
		require.Equal(t, d.wholeRecordsPlainly(data), d.wholeRecords(data), "seed %d", seed)
		quickly += d.wholeRecordsByParity(data) / maskStretch
	}
	assert.Greater(t, quickly, 50)
}
