//go:build slow

package engine_test

import (
	"math"
	"testing"

	"github.com/riffle/riffle/internal/testkit/harness"
)

func TestSlowStreamsThatSplitAndRejoinFinish(t *testing.T) {
	harness.EachSeed(t, 100, 160, func(t *testing.T, seed int) { shapeFinishesWithTheRightRows(t, seed, 40_000) })
}

func TestSlowCachesHoldTheirSize(t *testing.T) { cachesHoldTheirSize(t, 400_000, 4<<20) }

func TestSlowSelfJoinFinishes(t *testing.T) { selfJoinFinishes(t, 200_000, 4<<20) }

func TestSlowEveryFailedFileOperationLosesNothing(t *testing.T) {
	eachOperation(t, math.MaxInt, failedOperationLosesNothing)
}
