//go:build cgo

package database_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/base/host"
	"github.com/riffle/riffle/internal/expression"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/rowops"
	"github.com/riffle/riffle/internal/run"
	"github.com/riffle/riffle/mapping"
)

// flagging is a node that makes the field "flag" the rows' update flag.
type flagging struct{ operator.OneInput }

func (*flagging) Bind(b *operator.Binder) operator.Binding {
	schema := slices.Clone(b.Inputs[0].Schema)
	schema[schema.Index("flag")] = expression.UpdateFlag
	return operator.Binding{
		Outputs: []operator.Stream{{Schema: schema}},
		Run:     func(env operator.Env) error { return env.Input(0).Drain(rowops.Emitting) },
	}
}

// flaggedJob is the job that copies rows with their flags.
func flaggedJob(t *testing.T, properties object) (*mapping.Mapping, run.Options) {
	inNewFolder(t, `CREATE TABLE src (id INTEGER, name TEXT, flag INT4); INSERT INTO src VALUES
		(1, 'a', 0), (2, 'b', NULL), (1, 'c', 1), (2, NULL, 2), (2, 'd', 9), (3, 'h', 3),
		(7, 'e', 1), (8, 'f', 1), (9, 'g', 2), (1, 'again', 0)`)
	j := copying(object{"input": "flagged"}, properties).under(neverStopping)
	j.Transformations = []object{{"name": "flagged", "type": "flagging", "input": "src"}}
	flagger := operator.Declaration{
		Role: operator.Transformation, Type: "flagging", New: func() operator.Definition { return &flagging{} },
	}
	return j.parse(t), run.Options{Host: host.System(), Home: "home", Types: []operator.Declaration{flagger}}
}

func runFlagged(t *testing.T, properties object) (rejects []line, warnings []string) {
	m, options := flaggedJob(t, properties)
	result, err := run.Run(t.Context(), m, options)
	require.NoError(t, err)
	return readLines(t, result.Rejects+"/dst.reasons.jsonl"), result.Warnings
}

func TestDataDrivenFollowsTheFlagsInOrder(t *testing.T) {
	rejects, warnings := runFlagged(t, object{"mode": "dataDriven", "key": "id"})
	assert.Equal(t, "1|c;2|d", ask(t, "out.db", "SELECT * FROM dst ORDER BY id"))
	require.Len(t, rejects, 4)
	assert.Contains(t, rejects[0].Reason, "DD_REJECT")
	assert.Contains(t, rejects[1].Reason, "the update matched no row of dst by id")
	assert.Equal(t, []string{"7", "8"}, []string{rejects[1].Row["id"], rejects[2].Row["id"]})
	assert.Contains(t, rejects[3].Reason, "UNIQUE")
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0], "1 of the rows to be deleted matched no row")
}

// flaggedBy is the job that copies rows through an Update Strategy.
func flaggedBy(flag string, properties ...object) job {
	j := copying(append(properties, object{"input": "flagged", "key": "id"})...)
	j.Transformations = []object{{"name": "flagged", "type": "updateStrategy", "input": "src", "expression": flag}}
	return j
}

func TestUpdatesThatMatchNothingMayBeDropped(t *testing.T) {
	inNewFolder(t, counting(5))
	execute(t, "out.db", "CREATE TABLE dst (id, name); INSERT INTO dst VALUES (2, 'name 2'), (4, 'old')")
	flaggedBy("DD_UPDATE", object{"mode": "dataDriven"}).fails(t, "matched no row", `"noMatch": "drop"`)
	o := flaggedBy("DD_UPDATE", object{"mode": "dataDriven", "noMatch": "drop"}).succeeds(t)
	dst := o.Nodes[len(o.Nodes)-1]
	assert.Equal(t, []int64{5, 2, 3, 0}, []int64{dst.RowsIn, dst.RowsOut, dst.Filtered, dst.Rejected})
	assert.Equal(t, []string{"dst 2"}, o.commits(t))
	assert.Equal(t, "2|name 2;4|name 4", ask(t, "out.db", "SELECT * FROM dst"))

	assert.Contains(t, copying(object{"noMatch": "drop"}).findings(t), `noMatch is for "mode": "dataDriven"`)
	upserting := object{"mode": "dataDriven", "onUpdate": "upsert", "noMatch": "drop"}
	assert.Contains(t, copying(upserting).findings(t), "noMatch is for updates")
}

func TestUpdatesAndDeletesNeedAMode(t *testing.T) {
	inNewFolder(t, counting(1))
	const finding = `it has no "mode"`
	for _, flag := range []string{
		"DD_DELETE", "1", "1.0", "id", "id > 0", "IIF(id = 1, DD_INSERT, DD_UPDATE)", "DECODE(id, 0, DD_DELETE, 0)",
		"DECODE(id, 0, 0, (DD_UPDATE))",
	} {
		assert.Contains(t, flaggedBy(flag).findings(t), finding, flag)
		assert.Empty(t, flaggedBy(flag, object{"mode": "insert"}).findings(t), flag)
	}
	for _, flag := range []string{
		"DD_INSERT", "IIF(id = 1, DD_REJECT)", "DECODE(id, 1, DD_INSERT, 2, NULL, DD_REJECT)",
	} {
		assert.Empty(t, flaggedBy(flag).findings(t), flag)
	}

	// Only the last strategy on each way to the target counts.
	j := flaggedBy("DD_DELETE")
	j.Transformations = append(j.Transformations,
		object{"name": "again", "type": "updateStrategy", "input": "flagged", "expression": "DD_INSERT"},
		object{"name": "both", "type": "union", "inputs": []string{"again", "flagged"}},
		object{"name": "sorted", "type": "sorter", "input": "both", "keys": "id", "partition": "hash"})
	j.Targets = []object{target("kept", "again", "out.db"), target("mixed", "sorted", "out.db")}
	findings := j.under(object{"partitions": 2}).findings(t)
	assert.Contains(t, findings, "reach mixed may be flagged")
	assert.NotContains(t, findings, "reach kept")
}

func TestUpdatesAndDeletesNeedAKey(t *testing.T) {
	rejects, _ := runFlagged(t, object{"mode": "dataDriven"})
	assert.Equal(t, "a;b;d;again", ask(t, "out.db", "SELECT name FROM dst"))
	require.Len(t, rejects, 6)
	assert.Contains(t, rejects[0].Reason, `the target has no "key"`)
}

func TestFlagsThatAModeIgnoresAreWarnedOf(t *testing.T) {
	m, options := flaggedJob(t, object{"mode": "upsert", "key": "id"})
	findings := run.Validate(t.Context(), m, options)
	require.Len(t, findings, 1)
	assert.Contains(t, findings[0].Message, "which mode upsert ignores")
}

func TestATargetMayRefuseOrReinterpretAFlag(t *testing.T) {
	rejects, _ := runFlagged(t, object{"mode": "dataDriven", "onUpdate": "insert", "onDelete": "reject", "onInsert": "reject"})
	assert.Equal(t, "3", ask(t, "out.db", "SELECT count(*) FROM dst"), "the three updates")
	require.Len(t, rejects, 7)
	assert.Contains(t, rejects[0].Reason, `its onInsert is "reject"`)
	assert.Contains(t, copying(object{"onUpdate": "upsert"}).findings(t), `onUpdate is for "mode": "dataDriven"`)
}
