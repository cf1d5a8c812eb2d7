//go:build slow && cgo && unix

package database_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestSlowABareNumericIsNotCompared(t *testing.T) {
	onServers(t, "postgres", func(t *testing.T, d db) {
		j := d.query("SELECT n, n::numeric AS x FROM (VALUES (9), (10), (100)) AS v(n)")
		assert.Equal(t, "n,x\n9,9\n10,10\n100,100\n", j.succeeds(t).output)
		for name, nodes := range comparisonsOfX() {
			findings := j.through(nodes...).findings(t)
			assert.Contains(t, findings, "no exact type for x of src, so it cannot be ordered", name)
		}
	})
}
