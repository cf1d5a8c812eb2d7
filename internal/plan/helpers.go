package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/exchange"
)

// The nodes that the plan puts before a listed one.

// listedNode returns the node itself, or the one that it serves.
func (n *Node) listedNode() *Node { return cmp.Or(n.Serves, n) }

// newHelper returns a node named for the one that it serves, as in "joined (sort of orders)".
func (b *builder) newHelper(served *Node, d *operator.Declaration, job, input string) *Node {
	if len(served.definition.Inputs()) > 1 {
		job += " of " + input
	}
	name := fmt.Sprintf("%s (%s)", served.Name, job)
	for i := 2; b.byName[strings.ToLower(name)] != nil || b.helpers[name]; i++ {
		name = fmt.Sprintf("%s (%s %d)", served.Name, job, i)
	}
	b.helpers[name] = true
	return &Node{
		Name: name, Type: d.Type, Role: operator.Transformation, Tracing: served.Tracing, Serves: served,
		written: served.written, declaration: d, cache: cacheProperties{WorkDirectory: served.cache.WorkDirectory},
	}
}

func (b *builder) newSort(served *Node, input string) *Node {
	i := slices.IndexFunc(b.options.Declarations, func(d operator.Declaration) bool {
		_, sorts := d.New().(operator.Sorter)
		return sorts
	})
	n := b.newHelper(served, &b.options.Declarations[i], "sort", input)
	n.takeCacheSize()
	return n
}

// takeCacheSize gives a helper the cacheSize of a node that has no use for it.
func (n *Node) takeCacheSize() {
	if n.takesCacheSize = n.Serves.declaration.LeastCache == 0; n.takesCacheSize {
		n.cache.CacheSize, n.Serves.cache.CacheSize = n.Serves.cache.CacheSize, property.Auto
	}
}

// CacheSetBy names the node whose cacheSize is this one's, or is empty if only the session's memory decides.
func (n *Node) CacheSetBy() string {
	if n.Serves == nil && n.HoldsRows() || n.takesCacheSize {
		return n.listedNode().Name
	}
	return ""
}

// CacheIsAuto reports whether the node has a cache that is a share of the session's memory.
func (n *Node) CacheIsAuto() bool { return n.CacheBytes > 0 && n.cache.CacheSize == property.Auto }

func sortBy(n *Node, keys []column.Key, perTransaction bool) operator.Definition {
	sorter := n.declaration.New().(operator.Sorter)
	sorter.SortBy(keys, perTransaction)
	return sorter
}

// sorted returns a flow after a node's inline sort.
func (b *builder) sorted(served *Node, in flow, keys []column.Key) flow {
	n := b.newSort(served, in.stream().Name)
	n.note("the inline sort of %s, by %s", served.Name, operator.DescribeKeys(in.stream().Schema, keys))
	scoped, hasScope := served.definition.(interface{ PerTransaction() bool })
	b.bindParts(n, []flow{in}, func() operator.Definition { return sortBy(n, keys, hasScope && scoped.PerTransaction()) })
	return n.outputs[0]
}

// An exchangeDefinition is the Definition of a partitioner or a collector.
type exchangeDefinition func(*operator.Binder) operator.Binding

func (exchangeDefinition) Inputs() []property.Text                    { return nil }
func (d exchangeDefinition) Bind(b *operator.Binder) operator.Binding { return d(b) }

func (b *builder) bindExchange(n *Node, inputs []flow, definition exchangeDefinition) {
	b.bindParts(n, inputs, func() operator.Definition { return definition })
}

const anew = "gathers the partitions, to divide them anew"

// divided returns a flow dealt among the partitions. One that is apart already is collected first.
func (a *arrangement) divided(in flow, method exchange.Method, keys []column.Key, reason string) flow {
	b, served := a.builder, a.node
	in = b.collected(served, in, exchange.Ordered, nil, anew)
	partitioner := &exchange.Partitioner{Method: method, Keys: keys, Count: b.Partitions, Ranges: a.ranges}
	out := flow{isApart: true, isEntire: method == exchange.Entire}
	if b.Partitions == 1 {
		served.note("needs no %s partitioner, since the session has one partition", method)
		out.edges = slices.Clone(in.edges)
		out.edges[0].Split = partitioner.Split()
		return out
	}
	d := &operator.Declaration{Role: operator.Transformation, Type: "partitioner"}
	if method == exchange.Range {
		d.LeastCache = operator.SmallestCache
	}
	n := b.newHelper(served, d, "partition", in.stream().Name)
	if method == exchange.Range && len(served.input.Sort) == 0 {
		n.takeCacheSize()
	}
	n.note("%s: %s", describeMethod(method, in.stream(), keys), reason)
	b.bindExchange(n, []flow{in}, func(binder *operator.Binder) operator.Binding { return partitioner.Bind(binder.Inputs[0]) })
	for _, partition := range n.outputs {
		out.edges = append(out.edges, partition.edges[0])
	}
	return out
}

// collected returns a flow as one stream.
func (b *builder) collected(served *Node, in flow, method exchange.Method, keys []column.Key, reason string) flow {
	return b.collectedBy(served, in, exchange.Funnel{Method: method, Keys: keys}, reason)
}

func (b *builder) collectedBy(served *Node, in flow, model exchange.Funnel, reason string) flow {
	stream, method, keys := in.stream(), model.Method, model.Keys
	if len(in.edges) == 1 && (method != exchange.SortMerge || stream.IsSortedBy(keys, true)) {
		one := flow{edges: slices.Clone(in.edges)}
		one.edges[0].Split = operator.Split{}
		return one
	}
	if in.repeatedBy != nil && len(in.edges) > 1 {
		b.Add(*in.repeatedBy)
	}
	n := b.newHelper(served, &operator.Declaration{Role: operator.Transformation, Type: "collector", LeastCache: operator.SmallestCache}, "collect", stream.Name)
	n.note("%s: %s", describeMethod(method, stream, keys), reason)
	inputs := make([]flow, len(in.edges))
	for i, edge := range in.edges {
		inputs[i].edges = []Edge{edge}
	}
	b.bindExchange(n, inputs, func(binder *operator.Binder) operator.Binding {
		funnel := model
		funnel.Schema = stream.Schema
		binding := funnel.Bind(binder, stream.HasCommits)
		if method == exchange.Ordered && stream.Split.Method == string(exchange.Range) && stream.IsSortedBy(stream.Split.Keys, true) && !stream.HasCommits {
			binding.Outputs[0].Order = stream.Order
		}
		return binding
	})
	return n.outputs[0]
}

// merged is collected for a step that the mapping did not ask for, which therefore
// keeps the order that the partitions are proven to have.
func (b *builder) merged(served *Node, in flow, reason string) flow {
	if order := in.stream().Order; len(order) > 0 {
		return b.collected(served, in, exchange.SortMerge, order, reason)
	}
	return b.collected(served, in, exchange.Ordered, nil, reason)
}

func describeMethod(method exchange.Method, in operator.Stream, keys []column.Key) string {
	if len(keys) == 0 {
		return string(method)
	}
	return fmt.Sprintf("%s on %s", method, operator.DescribeKeys(in.Schema, keys))
}
