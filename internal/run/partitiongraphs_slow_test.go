//go:build slow

package run

import (
	"fmt"
	"testing"
)

// Some have more rows than the queues between nodes hold.
func TestSlowRandomPartitionedMappings(t *testing.T) {
	for seed := 100; seed < 700; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			checkTangle(t, seed, map[bool]int{true: 70_000, false: 400}[seed%20 == 0])
		})
	}
}
