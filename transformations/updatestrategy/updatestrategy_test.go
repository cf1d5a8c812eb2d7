package updatestrategy_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/riffle/riffle/internal/testkit/harness"
	"github.com/riffle/riffle/internal/testkit/model"
)

// The flags are 0 to 3, and v also has NULL and numbers on both sides of those, which insert.
func TestFlaggedRowsChangeATableAsSQLDoes(t *testing.T) {
	data := model.Keyed(1, 9000, 12)
	db := model.NewOracle(t, map[string]model.Table{"data": data})
	want := db.Query(`SELECT id, iif(v = 3, 'old', g) FROM data WHERE v IS NOT 2 ORDER BY id`)
	existing := model.NewTable("id integer, g string", db.Query(`SELECT id, 'old' FROM data WHERE v IN (1, 2, 3)`)...)
	sources := harness.NewJob(t).Source("in", data).Source("existing", existing)
	for _, s := range harness.EveryWay {
		path := filepath.Join(t.TempDir(), "test.db")
		table := fmt.Sprintf(`"name": "t", "type": "database", "connection": %q, "table": "t", "key": ["id"]`, "sqlite:"+path)
		load := sources.Fresh()
		load.Targets = []string{`{` + table + `, "input": "existing"}`}
		load.Run(s)

		j := sources.Fresh().Node(`"name": "flagged", "type": "updateStrategy", "input": "in", "expression": "v", "drop": ["v"]`)
		j.Targets = []string{`{` + table + `, "input": "flagged", "mode": "dataDriven"}`}
		out := j.Run(s)
		harness.RequireSameRows(t, want, model.OpenOracle(t, path).Query("SELECT * FROM t ORDER BY id"), s)
		assert.Len(t, db.Query("SELECT id FROM data WHERE v = 3"), int(out.Node("flagged").Rejected), s)
	}
}
