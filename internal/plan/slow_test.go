//go:build slow

package plan_test

import (
	"fmt"
	"testing"

	"github.com/riffle/riffle/internal/testkit/model"
)

// Some have more rows than the queues between nodes hold.
func TestSlowRandomPartitionedMappings(t *testing.T) {
	for seed := 100; seed < 700; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			checkRandomJob(t, seed, model.Either(seed%20 == 0, 70_000, 400))
		})
	}
}
