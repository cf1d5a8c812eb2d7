package sequence_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/testkit/harness"
	"github.com/riffle/riffle/internal/testkit/model"
)

func TestSequencesThatShareACounterNeverRepeat(t *testing.T) {
	const sequence = `"type": "sequence", "field": "n", "start": 10, "increment": -3, "select": ["n"]`
	j := harness.NewJob(t).Source("in", model.Keyed(1, 9000, 9)).Node(`"name": "alone", "input": "in", %s`, sequence).
		Node(`"name": "a", "input": "in", "counter": "c", %s`, sequence).
		Node(`"name": "b", "input": "in", "counter": "C", "partition": {"method": "hash", "keys": "g"}, %s`, sequence).
		Target("alone", "a", "b")
	for _, partitions := range []int{1, 3} {
		out := j.RunAll(harness.Setting{Workers: 1, Partitions: partitions}, harness.Setting{Workers: 7, Partitions: partitions})
		for i, r := range out.Rows("alone") {
			require.Equal(t, 10-3*i, model.Atoi(r[0]))
		}
		shared := strings.Fields(model.FormatCSV(slices.Concat(out.Rows("a"), out.Rows("b"))))
		assert.Len(t, slices.Compact(slices.Sorted(slices.Values(shared))), 18_000)
	}
}

func TestEitherSharerOfASavedCounterMayBeTheFirstToReserveValues(t *testing.T) {
	const sequence = `"type": "sequence", "field": "n", "counter": "c", "persist": true`
	j := harness.NewJob(t).Source("x", model.Keyed(1, 3, 9), `"commitInterval": 1`).
		Source("y", model.Keyed(2, 3, 9), `"commitInterval": 1`).
		Node(`"name": "a", "input": "x", %s`, sequence).Node(`"name": "b", "input": "y", %s`, sequence).
		Target("a", "b")
	j.Session = `"commit": "transaction"`
	for range 30 {
		assert.Len(t, j.Run(harness.Setting{}).Rows("b"), 3)
	}
}
