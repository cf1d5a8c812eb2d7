package plan_test

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/base/host"
	"github.com/riffle/riffle/internal/catalog"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/rowops"
	"github.com/riffle/riffle/internal/plan"
	"github.com/riffle/riffle/internal/plan/resolve"
	"github.com/riffle/riffle/internal/run"
	"github.com/riffle/riffle/internal/testkit/harness"
	"github.com/riffle/riffle/internal/testkit/model"
)

// A probe passes its input on, needs it grouped and sorted by its first field, and records the calls of each binding.
type probe struct {
	operator.OneInput
	FailsIn string `json:"failsIn" help:"The call that fails."`

	bindings *[]*[]string
}

func (p *probe) Bind(b *operator.Binder) operator.Binding {
	calls := new([]string)
	*p.bindings = append(*p.bindings, calls)
	call := func(name string) error {
		*calls = append(*calls, name)
		if name == p.FailsIn {
			return errors.New(name + " fails")
		}
		return nil
	}
	if p.FailsIn == "Bind" {
		b.Errorf(b.Node.Position, "Bind fails")
	}
	keys := []column.Key{{Column: 0}}
	return operator.Binding{
		Outputs:  []operator.Stream{b.Inputs[0].Same()},
		Orders:   []operator.Order{{Keys: keys}},
		Division: operator.Division{Keys: map[int][]column.Key{0: keys}, Grouping: operator.KeysTogether},
		Link:     func(*operator.Resources) { _ = call("Link") },
		Open:     func() error { return call("Open") },
		Run:      func(env operator.Env) error { return errors.Join(env.Input(0).Drain(rowops.Emitting), call("Run")) },
		Close:    func() error { return call("Close") },
	}
}

func TestOnlyKeptBindingsAreLinkedOpenedAndClosed(t *testing.T) {
	const whole, unrun, unopened = "Link Open Run Close", "Link Open Close", "Link Close"
	for name, c := range map[string]struct {
		members, output      string
		validates, bindsOnce bool
		// want has the calls of each binding that got any.
		want  []string
		fault string
	}{
		"a proven order":       {members: `"input": "sorted"`, bindsOnce: true, want: []string{whole}},
		"an inserted sort":     {members: `"input": "in"`, want: []string{whole}},
		"explicit partitions":  {members: `"input": "in", "partition": "hash"`, want: []string{whole, whole, whole}},
		"inserted partitions":  {members: `"input": "dealt"`, want: []string{whole, whole, whole}},
		"validating":           {members: `"input": "in"`, validates: true, want: []string{unrun}},
		"an error of its own":  {members: `"input": "in", "failsIn": "Bind"`, want: []string{unopened}, fault: "Bind fails"},
		"an error in another":  {members: `"input": "in"`, output: "absent", want: []string{unopened}, fault: "no node"},
		"a failure to open":    {members: `"input": "in", "failsIn": "Open"`, want: []string{unrun}, fault: "Open fails"},
		"a failure in the run": {members: `"input": "in", "failsIn": "Run"`, want: []string{whole}, fault: "Run fails"},
	} {
		t.Run(name, func(t *testing.T) {
			j := harness.NewJob(t).Source("in", model.Counting(10)).
				Node(`"name": "sorted", "type": "sorter", "input": "in", "keys": "id"`).
				Node(`"name": "dealt", "type": "copy", "input": "in", "partition": "roundRobin"`).
				Node(`"name": "p", "type": "probe", %s`, c.members).Target(cmp.Or(c.output, "p"))
			var bindings []*[]string
			options := j.Options(harness.Setting{Partitions: 3})
			options.Types = []operator.Declaration{{
				Role: operator.Transformation, Type: "probe",
				New: func() operator.Definition { return &probe{bindings: &bindings} },
			}}
			if c.validates {
				require.False(t, run.Validate(t.Context(), harness.ParseMapping(t, j.String()), options).HasErrors())
			} else if c.fault == "" {
				require.NoError(t, harness.RunText(t.Context(), t, j.String(), options).Err)
			} else {
				require.ErrorContains(t, harness.RunText(t.Context(), t, j.String(), options).Err, c.fault)
			}
			var got []string
			for _, calls := range bindings {
				if len(*calls) > 0 {
					got = append(got, strings.Join(*calls, " "))
				}
			}
			assert.Equal(t, c.want, got)
			if !c.bindsOnce {
				assert.Greater(t, len(bindings), len(got), "no binding was thrown away, so the case shows nothing")
			}
		})
	}
}

// everyNode has a node of each type in the catalog. Its files and its database do not exist.
const everyNode = `{"name": "every",
"parameters": [{"name": "Top", "type": "integer", "variable": "max", "default": 0}],
"sources": [
	{"name": "a", "type": "csv", "path": "a.csv", "fields": [{"name": "k", "type": "integer"}]},
	{"name": "b", "type": "fixed", "path": "b.txt", "fields": [{"name": "k", "type": "integer", "width": 5}]},
	{"name": "c", "type": "jsonl", "path": "c.jsonl", "fields": [{"name": "k", "type": "integer"}]},
	{"name": "d", "type": "parquet", "path": "d.parquet", "fields": [{"name": "k", "type": "integer"}]},
	{"name": "e", "type": "database", "connection": "sqlite:e.db", "table": "e", "fields": [{"name": "k", "type": "integer"}]}],
"transformations": [
	{"name": "all", "type": "union", "inputs": ["a", "b", "c", "d", "e"]},
	{"name": "n1", "type": "sorter", "input": "all", "keys": "k"},
	{"name": "n2", "type": "aggregator", "input": "all", "groupBy": ["k"]},
	{"name": "n3", "type": "joiner", "master": "a", "detail": "b", "on": ["k"]},
	{"name": "n4", "type": "lookup", "lookup": "e", "input": "all", "on": ["k"], "dynamic": {}},
	{"name": "n5", "type": "expression", "input": "all", "fields": [{"name": "v", "expression": "SETMAXVARIABLE($$Top, k)"}]},
	{"name": "n6", "type": "filter", "input": "all", "condition": "k > 0"},
	{"name": "n7", "type": "router", "input": "all", "groups": [{"name": "some", "condition": "k > 0"}]},
	{"name": "n8", "type": "rank", "input": "all", "keys": "k", "count": 1},
	{"name": "n9", "type": "sequence", "input": "all", "field": "n", "persist": true},
	{"name": "n10", "type": "sequence", "input": "all", "field": "n", "persist": true, "counter": "shared"},
	{"name": "n11", "type": "removeDuplicates", "input": "all", "keys": "k"},
	{"name": "n12", "type": "normalizer", "input": "all", "occurs": [{"name": "v", "fields": ["k", "k"]}]},
	{"name": "n13", "type": "updateStrategy", "input": "all", "expression": "DD_INSERT"},
	{"name": "n14", "type": "transactionControl", "input": "all", "expression": "TC_COMMIT_AFTER"},
	{"name": "n15", "type": "copy", "input": "all"}],
"targets": [
	{"name": "t1", "type": "csv", "input": "all", "path": "out/t.csv"},
	{"name": "t2", "type": "fixed", "input": "all", "path": "out/t.txt",
		"fields": [{"name": "k", "type": "integer", "width": 5}]},
	{"name": "t3", "type": "jsonl", "input": "all", "path": "out/t.jsonl"},
	{"name": "t4", "type": "parquet", "input": "all", "path": "out/t.parquet"},
	{"name": "t5", "type": "database", "input": "all", "connection": "sqlite:t.db", "table": "t"}]}`

// filesUnder lists the files and folders, at any depth.
func filesUnder(t *testing.T, dir string) (paths []string) {
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, _ fs.DirEntry, err error) error {
		paths = append(paths, path)
		return err
	}))
	return paths
}

// Every lock is on a file of its own, so a job that has made no file holds none.
func TestBindingCreatesAndLocksNothing(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	machine := host.Nowhere()
	machine.TempDir = dir
	job := resolve.Resolve(harness.ParseMapping(t, everyNode), resolve.Options{
		Declarations: catalog.All(), Host: machine, Home: filepath.Join(dir, "home"), SavesState: true,
	})
	resolved := filesUnder(t, dir)
	b := plan.NewBuilder(t.Context(), job, plan.Options{})
	b.BindAll()
	p := b.Finish()
	defer func() { require.NoError(t, p.Close()) }()
	require.True(t, p.IsBound(), "%v", p.MaskedFindings())
	for _, d := range catalog.All() {
		isOfType := func(n *plan.Node) bool { return n.Role == d.Role && n.Type == d.Type }
		assert.True(t, slices.ContainsFunc(p.Nodes, isOfType), "add a %s of type %s to everyNode", d.Role, d.Type)
	}
	assert.Equal(t, resolved, filesUnder(t, dir))

	p.Open()
	assert.Greater(t, len(filesUnder(t, dir)), len(resolved), "Open takes the sequences' locks")
}
