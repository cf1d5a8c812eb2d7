//go:build slow

package run

import (
	"math"
	"testing"
)

func TestSlowSorterEqualsNaiveSort(t *testing.T) { eachSeed(t, 100, 400, sorterEqualsNaiveSort) }

func TestSlowAggregatorEqualsNaiveModel(t *testing.T) {
	eachSeed(t, 100, 200, aggregatorEqualsNaiveModel)
}

func TestSlowJoinerEqualsNaiveModel(t *testing.T) { eachSeed(t, 100, 250, joinerEqualsNaiveModel) }

func TestSlowLookupEqualsNaiveModel(t *testing.T) { eachSeed(t, 100, 220, lookupEqualsNaiveModel) }

func TestSlowDynamicLookupEqualsNaiveModel(t *testing.T) {
	eachSeed(t, 100, 180, dynamicLookupEqualsNaiveModel)
}

func TestSlowStreamsThatSplitAndRejoinFinish(t *testing.T) {
	eachSeed(t, 100, 160, func(t *testing.T, seed int) { shapeFinishesWithTheRightRows(t, seed, 40_000) })
}

func TestSlowAMillionOneRowTransactions(t *testing.T) {
	sortsSmallGroupsInMemory(t, 1_000_000, 1, 16<<20)
}

func TestSlowSmallGroupsNeedNoSpill(t *testing.T) { sortsSmallGroupsInMemory(t, 5_000_000, 10, 16<<20) }

func TestSlowStatisticsOfAHugeGroup(t *testing.T) { statisticsOfAHugeGroup(t, 1_000_000, 4<<20) }

func TestSlowCachesHoldTheirSize(t *testing.T) { cachesHoldTheirSize(t, 400_000, 4<<20) }

func TestSlowSelfJoinFinishes(t *testing.T) { selfJoinFinishes(t, 200_000, 4<<20) }

func TestSlowEveryFailedFileOperationLosesNothing(t *testing.T) {
	eachOperation(t, math.MaxInt, failedOperationLosesNothing)
}
