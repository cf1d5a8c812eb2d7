package suggest

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOnlyLikelySlipsAreSuggested(t *testing.T) {
	known := []string{"ASC", "DESC", "name", "keys", "partition", "cacheSize", "row.rejected", "customer_id"}
	for name, want := range map[string]string{
		"dsc": "DESC", "naem": "name", "cache_size": "cacheSize", "cache": "cacheSize", "rejected": "row.rejected", "custmer_id": "customer_id",
		"amt": "", "keep": "", "condition": "", "": "",
	} {
		assert.Equal(t, want, Nearest(name, known), name)
	}
}
