package run

import (
	"fmt"
	"testing"
)

// everyType declares id, then fields f0, f1… of allKinds.
func everyType() string {
	fields := "id integer"
	for i, kind := range allKinds {
		fields += fmt.Sprintf(", f%d %s", i, kind)
	}
	return fields
}

func TestEveryTypeComesOutAsItWentIn(t *testing.T) {
	data := randomTable(seeded(1), everyType(), 2000, spread{distinct: 500, edges: true})
	out := newJob(t).source("in", data).target("in").runAll(everyWay...)
	requireSameText(t, data.csv(), out.output("in"))
	db := newOracle(t, map[string]table{"data": data})
	requireSameRows(t, db.query("SELECT * FROM data"), out.rows("in"))
}
