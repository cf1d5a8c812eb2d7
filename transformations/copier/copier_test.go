package copier_test

import (
	"testing"

	"github.com/riffle/riffle/internal/testkit/harness"
	"github.com/riffle/riffle/internal/testkit/model"
)

func TestCopyEqualsSQLite(t *testing.T) {
	data := model.Keyed(1, 9000, 40)
	out := harness.NewJob(t).Source("in", data, harness.Committing(700)...).
		Node(`"name": "same", "type": "copy", "input": "in"`).
		Node(`"name": "selected", "type": "copy", "input": "in", "select": ["v", "id", {"field": "v", "as": "w"}]`).
		Node(`"name": "sorted", "type": "copy", "input": "in", "sort": "g"`).
		Node(`"name": "counts", "type": "aggregator", "input": "same", "scope": "transaction",
			"fields": [{"name": "n", "expression": "COUNT(*)"}]`).
		Target("same", "selected", "sorted", "counts").RunAll(harness.EveryWay...)
	db := model.NewOracle(t, map[string]model.Table{"data": data})
	for name, query := range map[string]string{
		"same":     "SELECT * FROM data ORDER BY id",
		"selected": "SELECT v, id, v FROM data ORDER BY id",
		"sorted":   "SELECT * FROM data ORDER BY g NULLS LAST, id",
		"counts":   "SELECT count(*) FROM data GROUP BY (id - 1) / 700 ORDER BY min(id)",
	} {
		harness.RequireSameRows(t, db.Query("%s", query), out.Rows(name), name)
	}
}
