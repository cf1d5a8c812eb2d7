//go:build slow

package sorter_test

import (
	"testing"

	"github.com/riffle/riffle/internal/testkit/harness"
)

func TestSlowSorterEqualsNaiveSort(t *testing.T) {
	harness.EachSeed(t, 100, 400, sorterEqualsNaiveSort)
}

func TestSlowAMillionOneRowTransactions(t *testing.T) {
	sortsSmallGroupsInMemory(t, 1_000_000, 1, 16<<20)
}

func TestSlowSmallGroupsNeedNoSpill(t *testing.T) { sortsSmallGroupsInMemory(t, 5_000_000, 10, 16<<20) }
