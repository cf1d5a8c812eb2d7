//go:build slow

package aggregator_test

import (
	"testing"

	"github.com/riffle/riffle/internal/testkit/harness"
)

func TestSlowAggregatorEqualsNaiveModel(t *testing.T) {
	harness.EachSeed(t, 100, 200, aggregatorEqualsNaiveModel)
}

func TestSlowStatisticsOfAHugeGroup(t *testing.T) { statisticsOfAHugeGroup(t, 1_000_000, 4<<20) }
