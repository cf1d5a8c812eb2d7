// Package sorter is the transformation that orders rows, stably, inside a fixed
// cache. Package cache does the sorting itself.
package sorter

import (
	"fmt"
	"slices"

	"github.com/riffle/riffle/cache"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/bind"
)

// Declaration declares the Sorter.
var Declaration = operator.Declaration{
	Role: operator.Transformation, Type: "sorter", Help: "Orders rows by their keys. Rows that tie keep the order they came in.",
	LeastCache: 16 << 20,
	New:        func() operator.Definition { return &sorter{} },
}

type sorter struct {
	operator.OneInput
	Keys                  []key         `json:"keys" help:"The keys, as in \"region, amount DESC NULLS LAST\", or a list of such texts or of objects. Only distinct can do without."`
	CaseSensitive         bool          `json:"caseSensitive" default:"true" help:"true is code point order, A < Z < a < z. false lowers each character first."`
	NullTreatedLow        bool          `json:"nullTreatedLow" default:"false" help:"NULL is the lowest value, and not the highest. A key's own nulls wins."`
	Distinct              bool          `json:"distinct" default:"false" help:"Make the other fields ascending keys, and keep the first of equal rows."`
	Duplicates            string        `json:"duplicates" enum:"keep,first,last" default:"keep" help:"first or last keeps one row for each value of the keys."`
	KeyChangeField        property.Text `json:"keyChangeField" help:"Adds an integer: 1 on the first row of each value of the keys, else 0."`
	ClusterKeyChangeField property.Text `json:"clusterKeyChangeField" help:"The same, over the leading keys that are not sorted here."`
	Collation             property.Text `json:"collation" help:"How text is ordered: binary (the default), ebcdic, or a language tag such as de or sv. Its ties go by code point."`
	Utility               string        `json:"utility" enum:"builtin,unix" default:"builtin" help:"unix has the system's sort program do the sorting, with the same result."`
	bind.Scoped

	input operator.Stream
	// carried lists the columns that something reads. The others may leave as NULL.
	carried []int
	// clusters holds the leading keys, which are in order already, and keys the rest.
	clusters []cluster
	keys     []column.Key
	keep     cache.Keep
}

type key struct {
	bind.Key
	Mode string `json:"mode" enum:"sort,previouslySorted,previouslyGrouped" default:"sort" help:"A key that is already sorted, which is checked, or grouped is not sorted again. Such keys come first."`
}

// A cluster is some neighbouring keys that are all sorted already, or all grouped.
type cluster struct {
	keys        []column.Key
	onlyGrouped bool
}

// SortBy implements operator.Sorter.
func (s *sorter) SortBy(keys []column.Key, perTransaction bool) {
	s.keys = keys
	if perTransaction {
		s.Scope = "transaction"
	}
}

func (s *sorter) Bind(b *operator.Binder) operator.Binding {
	s.input = b.Inputs[0]
	s.carried = column.Range(len(s.input.Schema))
	s.keep = map[string]cache.Keep{"first": cache.KeepFirst, "last": cache.KeepLast}[s.Duplicates]
	if s.Distinct && s.keep == cache.KeepAll {
		s.keep = cache.KeepFirst
	}
	perTransaction := s.PerTransaction() && s.input.HasCommits
	out := s.input.Same()
	out.Order = s.bindKeys(b)
	out.OrderRestarts, out.HasCommits = perTransaction, perTransaction
	division := s.division()
	onlySorts := len(s.clusters) == 0 && s.keep == cache.KeepAll && !s.KeyChangeField.Given
	if onlySorts && len(s.keys) > 0 && s.input.IsSortedBy(s.keys, perTransaction) {
		order := column.DescribeKeys(s.input.Schema, s.input.Order)
		note := fmt.Sprintf("dropped the sort, since %s is proven to be sorted by %s", s.input.Name, order)
		division.Way = operator.RowByRow
		out.Order = s.input.Order
		return operator.Binding{
			Outputs: []operator.Stream{out}, Run: s.passOn, OnlyQueues: true, Division: division, Notes: []string{note},
		}
	}
	out.Reordered = s.input.Schema.Visible()
	for _, name := range []property.Text{s.KeyChangeField, s.ClusterKeyChangeField} {
		if name.Given {
			out.Schema = bind.AddField(b, out.Schema, name, column.Of(column.Integer))
		}
	}
	if s.ClusterKeyChangeField.Given && !slices.ContainsFunc(s.Keys, func(k key) bool { return k.Mode != "sort" }) {
		b.Errorf(s.ClusterKeyChangeField.At, "clusterKeyChangeField needs a key whose mode is previouslySorted "+
			"or previouslyGrouped; give one that mode, or use keyChangeField")
	}
	if len(s.clusters) == 0 {
		division.Way, division.Sorts = operator.ByKeyRange, true
	}
	binding := operator.Binding{Outputs: []operator.Stream{out}, Run: s.run, Division: division, Prune: s.prune}
	if s.Utility == "unix" {
		binding.Run = s.runUtility
	}
	if !s.streams() || s.Utility == "unix" {
		binding.Absorbs = []int{0}
	}
	return binding
}

func (s *sorter) prune(unread []int) {
	s.carried = slices.DeleteFunc(s.carried, func(c int) bool { return slices.Contains(unread, c) })
}

// division asks for whole clusters in a partition where their starts are flagged, and else for whole keys.
func (s *sorter) division() operator.Division {
	d := operator.Division{Grouping: operator.KeysTogether, GivesEachKeyOnce: s.keep != cache.KeepAll}
	if !d.GivesEachKeyOnce && !s.KeyChangeField.Given && !s.ClusterKeyChangeField.Given {
		d.Grouping = operator.KeysPreferred
	}
	var keys []column.Key
	keys, d.IsOnlyGrouped = s.leadingKeys()
	d.Promised = map[int][]column.Key{0: keys}
	if !s.ClusterKeyChangeField.Given {
		keys = slices.Concat(keys, s.keys)
	}
	d.Keys = map[int][]column.Key{0: keys}
	return d
}

// leadingKeys returns the keys of all the clusters, and whether any is only grouped.
func (s *sorter) leadingKeys() (keys []column.Key, onlyGrouped bool) {
	for _, c := range s.clusters {
		keys = append(keys, c.keys...)
		onlyGrouped = onlyGrouped || c.onlyGrouped
	}
	return keys, onlyGrouped
}

// passOn is the work of a Sorter whose input is in order already.
func (s *sorter) passOn(env operator.Env) error {
	return env.Input(0).Drain(func(lane operator.Lane) operator.Step {
		var out column.Batch
		return func(b *column.Batch) error {
			out = *b
			if !s.PerTransaction() {
				out.Commits = nil
			}
			return lane.Emit(&out)
		}
	})
}

// streams reports whether rows leave before the last has come.
func (s *sorter) streams() bool {
	return len(s.clusters) > 0 || s.PerTransaction() && s.input.HasCommits
}

// bindKeys returns the order that the output is known to have.
func (s *sorter) bindKeys(b *operator.Binder) []column.Key {
	if s.keys != nil {
		return s.keys
	}
	if len(s.Keys) == 0 && !s.Distinct && !b.HasFaults {
		b.Errorf(b.At("keys"), `the sorter %q needs "keys", as in "region, amount DESC", or else "distinct": true`, b.Name)
	}
	rules := bind.KeyRules{FoldCase: !s.CaseSensitive, NullLow: s.NullTreatedLow, Collation: bind.Collation(b, s.Collation, "")}
	var all []column.Key
	ordered := -1
	for _, k := range s.Keys {
		before := len(all)
		all, _ = bind.MoreKeys(b, all, s.input, k.Key, rules)
		grouped := k.Mode == "previouslyGrouped"
		last := len(s.clusters) - 1
		added := all[before:]
		switch {
		case k.Mode == "sort":
			s.keys = append(s.keys, added...)
		case len(s.keys) > 0:
			b.Errorf(k.Field.At, "a key that is %s must come before those that are sorted here; move it up", k.Mode)
		case last >= 0 && s.clusters[last].onlyGrouped == grouped:
			s.clusters[last].keys = append(s.clusters[last].keys, added...)
		default:
			s.clusters = append(s.clusters, cluster{slices.Clone(added), grouped})
		}
		if grouped && ordered < 0 {
			ordered = before
		}
	}
	for _, i := range s.input.Schema.Visible() {
		if s.Distinct && !slices.ContainsFunc(all, func(k column.Key) bool { return k.Column == i }) {
			bind.CheckCompared(b, b.At("distinct"), s.input.Schema[i])
			added := rules.Ascending(s.input.Schema, i)
			all = append(all, added)
			s.keys = append(s.keys, added)
		}
	}
	if ordered >= 0 {
		return all[:ordered]
	}
	return all
}
