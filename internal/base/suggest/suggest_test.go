package suggest

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyLikelySlipsAreSuggested(t *testing.T) {
	known := []string{"ASC", "DESC", "name", "keys", "partition", "cacheSize", "row.rejected", "customer_id"}
	for name, want := range map[string]string{
		"dsc": "DESC", "naem": "name", "cache_size": "cacheSize", "cache": "cacheSize",
		"rejected": "row.rejected", "custmer_id": "customer_id",
		"amt": "", "keep": "", "condition": "", "": "",
	} {
		assert.Equal(t, want, Nearest(name, known), name)
	}
}

func TestASlipIsToldFromASibling(t *testing.T) {
	for _, pair := range [][2]string{
		{"nightlyy", "nightly"}, {"nighty", "nightly"},
		{"nigthly", "nightly"}, {"mightly", "Nightly"}, //nolint:misspell // It is meant.
		{"load-orders", "load_orders"}, {"s_laod_eu", "s_load_eu"}, {"Globl", "Global"},
		{"load_0rders", "load_orders"}, {"NightlyLoadd", "nightlyload"},
	} {
		assert.True(t, IsMisspelling(pair[0], pair[1]), pair)
	}
	for _, pair := range [][2]string{
		{"load_2", "load_1"}, {"nightly2", "nightly"}, {"load_uk", "load_us"}, {"loadA", "loadB"}, {"m_load", "s_load"},
		{"load_east", "load_west"}, {"fortnightly", "nightly"}, {"load_12", "load_21"}, {"a", "b"},
	} {
		assert.False(t, IsMisspelling(pair[0], pair[1]), pair)
	}
}
