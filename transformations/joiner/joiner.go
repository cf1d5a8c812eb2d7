// Package joiner is the transformation that joins two streams on equal fields.
package joiner

import (
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/bind"
	"github.com/riffle/riffle/internal/operator/match"
	"github.com/riffle/riffle/internal/operator/rowops"
)

// Declaration declares the Joiner.
var Declaration = operator.Declaration{
	Role: operator.Transformation, Type: "joiner", Help: "Joins a detail stream to a master stream, which it holds.",
	LeastCache: operator.SmallestCache,
	New:        func() operator.Definition { return &joiner{} },
}

const master, detail = 0, 1

type joiner struct {
	Master        property.Text `json:"master,required" help:"The node whose rows are held. Choose the smaller side."`
	Detail        property.Text `json:"detail,required" help:"The node whose rows stream past, and give the order."`
	On            []condition   `json:"on,required" help:"The fields that must be equal: a name that both sides have, or {master, detail}."`
	JoinType      string        `json:"joinType" enum:"normal|inner,masterOuter|left,detailOuter|right,fullOuter|full" default:"normal" help:"masterOuter keeps every detail row, detailOuter every master row, and fullOuter both."`
	CaseSensitive bool          `json:"caseSensitive" default:"true" help:"false lowers each character before comparing."`
	MasterPrefix  string        `json:"masterPrefix" help:"Text to put before the names of the master's fields."`
	bind.Presorted
	bind.Merging
	bind.Scoped

	spec   match.Spec
	schema column.Schema
	// shared lists the keys that have one name on both sides, and appear once.
	shared []sharedKey
	// output lists the columns of the pairs that are passed on.
	output []int
	// rules are those by which a shared key takes the values of either side.
	rules column.Rules
}

type condition struct {
	Both   property.Text `short:"true"`
	Master property.Text `json:"master,required" help:"A field of the master."`
	Detail property.Text `json:"detail,required" help:"The field of the detail that must equal it."`
}

type sharedKey struct {
	master, detail int
	// paired is the master's column among the pairs', where unmatched masters are kept.
	paired int
}

func (j *joiner) Inputs() []property.Text { return []property.Text{master: j.Master, detail: j.Detail} }

func (j *joiner) Bind(b *operator.Binder) operator.Binding {
	masters, details := b.Inputs[master], b.Inputs[detail]
	j.spec = match.Spec{
		Build: match.Side{Input: master, Stream: masters}, Probe: match.Side{Input: detail, Stream: details},
		KeepProbed: j.JoinType == "masterOuter" || j.JoinType == "fullOuter",
		KeepBuilt:  j.JoinType == "detailOuter" || j.JoinType == "fullOuter",
	}
	// Transactions are paired only if both sides have them. Otherwise the whole
	// master serves each of the detail's.
	paired := j.PerTransaction() && masters.HasCommits && details.HasCommits
	j.spec.KeepCommits = j.PerTransaction() && !paired
	bound := j.bindConditions(b)
	keys := j.spec.Keys() // A promise may put them in another order.
	var promised map[int][]column.Key
	var orders []operator.Order
	if promise := j.Promise(b); bound && promise.Made {
		j.spec.Presort(b, promise)
		promised = j.spec.Keys()
	} else if bound && j.Merges() {
		orders = j.spec.NeedOrder(b, paired)
	}
	division := j.spec.Division()
	division.Keys, division.Grouping, division.Promised = keys, operator.KeysTogether, promised
	j.bindOutput(b)
	if !j.PerTransaction() {
		details = details.WithoutCommits()
	}
	out := details.Keeping(j.schema, j.output)
	out.Bytes += masters.Bytes
	if j.spec.KeepBuilt {
		out.Order, out.OrderRestarts, out.Reordered = j.keyOrder(), paired, nil
		out.Partitioning = operator.Partitioning{}
	}
	binding := operator.Binding{Outputs: []operator.Stream{out}, Orders: orders, Division: division}
	binding.Interleaves = j.spec.Sorted || paired
	if !binding.Interleaves {
		binding.Absorbs = []int{master}
	}
	binding.Run = func(env operator.Env) error {
		matcher := match.New(&j.spec, j.newSink)
		if paired {
			return rowops.EachTransaction(env, 2, j.schema, matcher.Run)
		}
		return matcher.Run(env)
	}
	return binding
}

func (j *joiner) bindConditions(b *operator.Binder) (ok bool) {
	ok = len(j.On) > 0
	for _, c := range j.On {
		pairs := [][2]property.Text{{c.Master, c.Detail}}
		if c.Both.Given {
			pairs = match.SameNames(b, j.spec.Probe.Schema, c.Both, `{"master": "a", "detail": "b"}`)
		}
		for _, pair := range pairs {
			m, d, bound := j.spec.AddCondition(b, pair[0], pair[1], match.Equal, !j.CaseSensitive)
			ok = ok && bound
			if m >= 0 && d >= 0 && strings.EqualFold(pair[0].Value, pair[1].Value) && !j.isShared(m) {
				j.shared = append(j.shared, sharedKey{master: m, detail: d})
			}
		}
	}
	return ok
}

func (j *joiner) isShared(masterColumn int) bool {
	return slices.ContainsFunc(j.shared, func(k sharedKey) bool { return k.master == masterColumn })
}

func (j *joiner) bindOutput(b *operator.Binder) {
	masters, details := j.spec.Build.Schema, j.spec.Probe.Schema
	j.schema = slices.Clone(details)
	j.output = column.Range(len(details))
	j.rules.KeepDigits = b.Expressions.KeepsDigits()
	take := func(masterColumn int) int {
		j.spec.Columns = append(j.spec.Columns, masterColumn)
		return len(details) + len(j.spec.Columns) - 1
	}
	for i, f := range masters {
		switch name := j.MasterPrefix + f.Name; {
		case j.isShared(i), f.Hidden && slices.Contains(details, f):
		case f.Hidden:
			j.schema = append(j.schema, f)
			j.output = append(j.output, take(i))
		case details.Index(name) >= 0:
			b.Errorf(b.At("master"), "both %s and %s have a field %q; set masterPrefix, or rename or drop one with select",
				j.spec.Build.Name, j.spec.Probe.Name, name)
		default:
			j.schema = bind.CopyField(b, j.schema, bind.Named(name, b.At("master")), f)
			j.output = append(j.output, take(i))
		}
	}
	for i := 0; j.spec.KeepBuilt && i < len(j.shared); i++ {
		k := &j.shared[i]
		k.paired = take(k.master)
		j.schema[k.detail].Origin = bind.Merged(b, details[k.detail].Name, details[k.detail], masters[k.master])
		j.schema[k.detail].Type, _ = column.Common(details[k.detail].Type, masters[k.master].Type)
	}
}

// keyOrder returns the order of an outer merge, as far as its keys are shared.
func (j *joiner) keyOrder() (order []column.Key) {
	masters, details := j.spec.Build, j.spec.Probe
	if !j.spec.Sorted || masters.OrderProof == operator.Unchecked || details.OrderProof == operator.Unchecked {
		return nil
	}
	for i := 0; i < len(details.Keys) && j.isShared(masters.Keys[i].Column); i++ {
		order = append(order, details.Keys[i].Plain())
	}
	return order
}

func (j *joiner) newSink(lane operator.Lane) match.Sink {
	var out column.Batch
	var errs []operator.RowError
	keys := column.NewVectors(j.schema.Types())
	return func(pairs *match.Pairs) error {
		out.Select(&pairs.Batch, j.output)
		errs = errs[:0]
		for i := 0; j.spec.KeepBuilt && i < len(j.shared); i++ {
			k := j.shared[i]
			out.Columns[k.detail] = keys[k.detail]
			keys[k.detail].Resize(pairs.Rows)
			for row, outcome := range pairs.Outcomes {
				from := pairs.Columns[k.detail]
				if outcome == match.OnlyBuilt {
					from = pairs.Columns[k.paired]
				}
				if err := keys[k.detail].Convert(row, from, row, j.rules, nil); err != nil {
					errs = append(errs, operator.RowError{Row: row, Field: j.schema[k.detail].Name, Err: err})
				}
			}
		}
		return lane.PassValid(&out, j.schema, rowops.FirstOfEachRow(errs), lane.Emit)
	}
}
