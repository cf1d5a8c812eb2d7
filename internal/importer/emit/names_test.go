package emit

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/riffle/riffle/internal/config/compose"
)

func TestClaimedNamesDifferInMoreThanCase(t *testing.T) {
	taken := Names{}
	taken.Reserve("id")
	assert.Equal(t, "order_id", taken.Claim("ID", "order_id"))
	assert.Equal(t, "Order_ID_2", taken.Claim("ID", "Order_ID"))
	assert.True(t, taken.Has("order_id_2"))
}

func TestFilesAreNumberedBeforeTheirExtension(t *testing.T) {
	var files Files
	assert.Equal(t, "m.json", files.Add("m", ".json", compose.NewObject()))
	assert.Equal(t, "M_2.json", files.Add("M", ".json", compose.NewObject()))
	assert.Equal(t, "m.task.json", files.Add("m", ".task.json", compose.NewObject()))
}
