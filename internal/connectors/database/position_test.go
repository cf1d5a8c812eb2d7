//go:build cgo

package database_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFieldsMayTakeAQuerysColumnsByPosition(t *testing.T) {
	inNewFolder(t, "CREATE TABLE src (a INTEGER, b TEXT); INSERT INTO src VALUES (1, 'x')")
	query := object{"query": "SELECT b, a + 1, a, a FROM src", "byPosition": true}
	from := source("src", "in.db", query, fields("a string", "b bigint"))
	job{Sources: []object{from}, Targets: []object{target("dst", "src", "out.db")}}.succeeds(t)
	assert.Equal(t, "x|2", ask(t, "out.db", "SELECT a, b FROM dst"))
	printing(object{"query": "SELECT a FROM src", "byPosition": true}, fields("a bigint", "b string")).
		fails(t, "the query has 1 column(s), so none for field 2, b")
	assert.Contains(t, printing(object{"table": "src", "byPosition": true}).findings(t), `byPosition needs a "query"`)
}
