//go:build cgo

package database_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// assertOneSnapshot has several sources count the table src, while insert is called again and again.
func assertOneSnapshot(t *testing.T, insert func(), connections ...string) {
	ctx, stop := context.WithCancel(t.Context())
	var inserting sync.WaitGroup
	defer inserting.Wait()
	defer stop()
	inserting.Go(func() {
		for ctx.Err() == nil {
			insert()
		}
	})
	j := job{Targets: []object{{"name": "shown", "type": "csv", "input": "all", "path": "-", "header": false}}}
	var names []string
	for i, connection := range connections {
		names = append(names, fmt.Sprint("s", i))
		counting := object{"connection": connection, "query": "SELECT count(*) AS n FROM src"}
		j.Sources = append(j.Sources, source(names[i], "", counting, fields("n bigint")))
	}
	j.Transformations = []object{{"name": "all", "type": "union", "inputs": names}}
	for seen := map[string]bool{}; len(seen) < 8; {
		counts := strings.Fields(j.succeeds(t).output)
		require.Len(t, counts, len(connections))
		for _, count := range counts {
			require.Equal(t, counts[0], count)
		}
		seen[counts[0]] = true
	}
}

// selfJoin joins two sources of src, of which the one that is listed first is needed last.
func selfJoin(connection string) job {
	at := object{"connection": connection, "table": "src"}
	return job{
		Sources: []object{source("detail", "", at), source("master", "", at, fields("id bigint"))},
		Transformations: []object{
			{"name": "joined", "type": "joiner", "master": "master", "detail": "detail", "on": []string{"id"}},
		},
		Targets: []object{{"name": "shown", "type": "csv", "input": "joined", "path": "-", "header": false}},
	}
}

func TestSourcesOfAFileInWALModeSeeOneMoment(t *testing.T) {
	inNewFolder(t, "PRAGMA journal_mode = WAL; CREATE TABLE src (id INTEGER)")
	writer := connect(t, "in.db")
	assertOneSnapshot(t, func() {
		_, err := writer.Exec("INSERT INTO src VALUES (1)")
		assert.NoError(t, err)
	}, "sqlite:in.db", "sqlite:./in.db", "sqlite:in.db", "sqlite:in.db")
}

func TestSourcesThatShareAConnectionDoNotHoldEachOtherUp(t *testing.T) {
	inNewFolder(t, counting(many))
	assert.Equal(t, many, strings.Count(selfJoin("sqlite:in.db").succeeds(t).output, "\n"))
}
