package powercenter

import (
	"context"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/base/host"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/compose"
	"github.com/riffle/riffle/internal/importer/emit"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/plan/resolve"
	"github.com/riffle/riffle/internal/run"
	"github.com/riffle/riffle/mapping"
)

// A translation turns one mapping, with the settings of one job, into Riffle's.
type translation struct {
	*assessment
	library *library
	mapping object
	job     *job

	session                                              *settings
	highPrecision, overridesTracing, commitsTransactions bool
	commitInterval                                       int
	rowType                                              string
	// assignments gives the workflow's variable that each of the mapping's starts from.
	assignments map[string]string

	instances   []*instance
	size, ports int
	loadOrder   map[string]int

	graph *emit.Graph
	// callees gives the type of each called Lookup, and calls those that the instance in hand has called.
	callees map[string]column.Type
	calls   []*emit.Node

	parameters     []*parameter
	parameterNames emit.Names
	variablesOf    map[*element]map[string]*parameter
	// outside holds the parameters that no mapping declares, and inSQL the texts that SQL has without quotes.
	outside map[string]*parameter
	inSQL   []*parameter

	// commands lists the shell commands that would have shaped a target.
	commands []string
	// root is the result, unless there are reasons.
	root compose.Object
}

// builders has what writes the nodes of each kind of instance.
var builders map[string]func(*translation, *instance)

func init() {
	builders = map[string]func(*translation, *instance){
		kindQualifier: (*translation).qualifier, kindTarget: (*translation).target,
		kindExpression: (*translation).expression, kindInput: (*translation).expression, kindOutput: (*translation).expression,
		kindFilter: (*translation).filter, kindRouter: (*translation).router, kindUnion: (*translation).union,
		kindSorter: (*translation).sorter, kindAggregator: (*translation).aggregator, kindRank: (*translation).rank,
		kindJoiner: (*translation).joiner, kindLookup: (*translation).lookup, kindNormalizer: (*translation).normalizer,
		kindStrategy: (*translation).updateStrategy, kindTransaction: (*translation).transactionControl,
	}
}

// translate gives a mapping that is valid, or else reasons.
func (l *library) translate(ctx context.Context, m object, j *job) *translation {
	t := &translation{
		assessment: &assessment{}, library: l, mapping: m, job: j, assignments: map[string]string{}, loadOrder: map[string]int{},
		graph: emit.NewGraph(), callees: map[string]column.Type{}, parameterNames: emit.Names{},
		variablesOf: map[*element]map[string]*parameter{}, outside: map[string]*parameter{},
	}
	t.readSession()
	faults := len(t.reasons)
	t.readScope(m, "")
	isWhole := len(t.reasons) == faults
	t.applySession()
	for _, i := range t.instances {
		if len(i.ports) > 0 {
			i.check(ofInstance, i.kind)
		}
	}
	if isWhole {
		t.buildAll()
	}
	if t.reasons == nil {
		t.write()
	}
	if t.reasons == nil {
		t.validate(ctx)
	}
	return t
}

func (t *translation) buildAll() {
	faults, targets := len(t.reasons), t.fedTargets()
	if targets == nil {
		t.refuse("the mapping has no target that anything feeds")
	}
	order := t.arrange(targets)
	if len(t.reasons) > faults {
		return
	}
	// Targets and sources keep their names, should a transformation have the same.
	for _, kind := range []string{kindTarget, kindSource, ""} {
		for _, i := range t.instances {
			if i.kind == kind || kind == "" && i.kind != kindTarget && i.kind != kindSource {
				name := strings.TrimSpace(i.name)
				i.name = t.graph.Names.Claim(name, name+"_"+strings.Fields(i.kind)[0])
			}
		}
	}
	for _, i := range order {
		t.build(i)
	}
}

// gaveUp unwinds the building of one instance.
type gaveUp struct{}

// giveUp adds a reason that leaves nothing to build on, and does not return.
func (t *translation) giveUp(format string, args ...any) {
	t.refuse(format, args...)
	panic(gaveUp{})
}

// spend counts text that the translation repeats.
func (t *translation) spend(bytes int) {
	t.library.spent += bytes
	if !t.library.affords() {
		t.giveUp("%s", tooExpanded)
	}
}

// build writes the nodes of an instance. If it gives up, so do those that it feeds, and the others go on.
func (t *translation) build(i *instance) {
	if i.isBuilt || builders[i.kind] == nil {
		return
	}
	i.isBuilt = true
	for _, p := range i.ports {
		if feed := i.feed(p.group()); feed != nil {
			t.build(feed.owner)
		}
	}
	defer func() {
		if cause := recover(); cause != nil && cause != (gaveUp{}) {
			panic(cause)
		} else if cause != nil {
			i.hasFailed = true
		}
	}()
	first := len(t.graph.Nodes)
	t.calls = nil
	builders[i.kind](t, i)
	for _, n := range t.graph.Nodes[first:] {
		if n.Role != operator.Source && !slices.Contains(t.calls, n) {
			n.Reads = append(n.Reads, t.calls...)
		}
	}
	for _, p := range i.ports {
		p.release()
	}
}

// streamOf returns the rows that an outlet gives an instance.
func (t *translation) streamOf(i *instance, feed *outlet) *emit.Stream {
	switch {
	case feed != nil && feed.owner.hasFailed:
		panic(gaveUp{})
	case feed == nil || feed.stream == nil:
		t.giveUp("broken link: no source feeds %s", i.path)
	case len(feed.stream.Fields) > column.MaxFields:
		t.giveUp("more than %d fields reach %s, which is the limit", column.MaxFields, i.path)
	}
	return feed.stream
}

func (t *translation) write() {
	t.settleSQLParameters()
	t.orderLoads()
	t.graph.FoldSelections()
	slices.Sort(t.commands)
	session := t.sessionSettings()
	t.declareUnused()
	var parameters []compose.Object
	for _, p := range t.parameters {
		parameters = append(parameters, p.declaration())
	}
	t.root = t.graph.Document(t.mapping.name(), t.mapping.get("DESCRIPTION"), parameters, session)
	emit.Place(t.root.Value, t.mapping.at)
}

// validate makes a reason of whatever the engine would refuse, on any machine.
func (t *translation) validate(ctx context.Context) {
	options := run.Options{Given: resolve.Given{Memory: 1 << 40}, Host: host.Nowhere()}
	for _, f := range run.Validate(ctx, &mapping.Mapping{Root: t.root.Value}, options) {
		if !f.Warning {
			message, _, _ := strings.Cut(f.Message, "\n")
			t.refuse("not valid as translated, from line %d: %s", f.Position.Line, message)
		}
	}
}
