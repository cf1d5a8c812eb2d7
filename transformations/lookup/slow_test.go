//go:build slow

package lookup_test

import (
	"testing"

	"github.com/riffle/riffle/internal/testkit/harness"
)

func TestSlowLookupEqualsNaiveModel(t *testing.T) {
	harness.EachSeed(t, 100, 220, lookupEqualsNaiveModel)
}

func TestSlowDynamicLookupEqualsNaiveModel(t *testing.T) {
	harness.EachSeed(t, 100, 180, dynamicLookupEqualsNaiveModel)
}
