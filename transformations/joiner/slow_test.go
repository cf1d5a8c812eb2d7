//go:build slow

package joiner_test

import (
	"testing"

	"github.com/riffle/riffle/internal/testkit/harness"
)

func TestSlowJoinerEqualsNaiveModel(t *testing.T) {
	harness.EachSeed(t, 100, 250, joinerEqualsNaiveModel)
}
