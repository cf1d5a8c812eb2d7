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
func (b *Builder) newHelper(served *Node, d *operator.Declaration, job, input string) *Node {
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

func (b *Builder) newSort(served *Node, input string) *Node {
	i := slices.IndexFunc(b.Options.Declarations, func(d operator.Declaration) bool {
		_, sorts := d.New().(operator.Sorter)
		return sorts
	})
	n := b.newHelper(served, &b.Options.Declarations[i], "sort", input)
	n.takeCacheSize()
	return n
}

// takeCacheSize gives a helper the cacheSize of a node that has no use for it.
func (n *Node) takeCacheSize() {
	n.takesCacheSize = n.Serves.declaration.LeastCache == 0
	if n.takesCacheSize {
		n.cache.CacheSize, n.Serves.cache.CacheSize = n.Serves.cache.CacheSize, property.Auto
	}
}

// CacheSetBy names the node whose cacheSize is this one's, or is empty if only the session's memory decides.
func (n *Node) CacheSetBy() string {
	if n.Serves == nil && n.holdsRows() || n.takesCacheSize {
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
func (b *Builder) sorted(served *Node, in Flow, keys []column.Key) Flow {
	n := b.newSort(served, in.Stream().Name)
	n.note("the inline sort of %s, by %s", served.Name, column.DescribeKeys(in.Stream().Schema, keys))
	scoped, hasScope := served.definition.(operator.Scoped)
	b.bindParts(n, []Flow{in}, func() operator.Definition { return sortBy(n, keys, hasScope && scoped.PerTransaction()) })
	return n.Outputs[0]
}

const anew = "gathers the partitions, to divide them anew"

// divided returns a flow dealt among the partitions. One that is apart already is collected first.
func (a *arrangement) divided(in Flow, method exchange.Method, keys []column.Key, reason string) Flow {
	b, served := a.Builder, a.node
	in = b.collected(served, in, exchange.Ordered, nil, anew)
	partitioner := &exchange.Partitioner{Method: method, Keys: keys, Count: b.Settings.Partitions, Ranges: a.ranges}
	out := Flow{IsApart: true, IsEntire: method == exchange.Entire}
	if b.Settings.Partitions == 1 {
		served.note("needs no %s partitioner, since the session has one partition", method)
		out.Edges = slices.Clone(in.Edges)
		out.Edges[0].Partitioning = partitioner.Partitioning()
		return out
	}
	d := &operator.Declaration{Role: operator.Transformation, Type: "partitioner"}
	if method == exchange.Range {
		d.LeastCache = operator.SmallestCache
	}
	n := b.newHelper(served, d, "partition", in.Stream().Name)
	if method == exchange.Range && len(served.input.Sort) == 0 {
		n.takeCacheSize()
	}
	n.note("%s: %s", describeMethod(method, in.Stream(), keys), reason)
	b.bindAdded(n, []Flow{in}, func(binder *operator.Binder) operator.Binding { return partitioner.Bind(binder.Inputs[0]) })
	for _, partition := range n.Outputs {
		out.Edges = append(out.Edges, partition.Edges[0])
	}
	return out
}

// collected returns a flow as one stream.
func (b *Builder) collected(served *Node, in Flow, method exchange.Method, keys []column.Key, reason string) Flow {
	return b.collectedBy(served, in, exchange.Funnel{Method: method, Keys: keys}, reason)
}

func (b *Builder) collectedBy(served *Node, in Flow, model exchange.Funnel, reason string) Flow {
	stream, method, keys := in.Stream(), model.Method, model.Keys
	if len(in.Edges) == 1 && (method != exchange.SortMerge || stream.IsSortedBy(keys, true)) {
		one := Flow{Edges: slices.Clone(in.Edges)}
		one.Edges[0].Partitioning = operator.Partitioning{}
		return one
	}
	if in.repeatedBy != nil && len(in.Edges) > 1 {
		b.Add(*in.repeatedBy)
	}
	collector := &operator.Declaration{Role: operator.Transformation, Type: "collector", LeastCache: operator.SmallestCache}
	n := b.newHelper(served, collector, "collect", stream.Name)
	n.note("%s: %s", describeMethod(method, stream, keys), reason)
	inputs := make([]Flow, len(in.Edges))
	for i, edge := range in.Edges {
		inputs[i].Edges = []Edge{edge}
	}
	b.bindAdded(n, inputs, func(binder *operator.Binder) operator.Binding {
		funnel := model
		funnel.Schema = stream.Schema
		binding := funnel.Bind(binder, stream.HasCommits)
		inRanges := stream.Partitioning.Method == string(exchange.Range) && stream.IsSortedBy(stream.Partitioning.Keys, true)
		if method == exchange.Ordered && inRanges && !stream.HasCommits {
			binding.Outputs[0].Order = stream.Order
		}
		return binding
	})
	return n.Outputs[0]
}

// merged is collected for a step that the mapping did not ask for, which therefore
// keeps the order that the partitions are proven to have.
func (b *Builder) merged(served *Node, in Flow, reason string) Flow {
	if order := in.Stream().Order; len(order) > 0 {
		return b.collected(served, in, exchange.SortMerge, order, reason)
	}
	return b.collected(served, in, exchange.Ordered, nil, reason)
}

func describeMethod(method exchange.Method, in operator.Stream, keys []column.Key) string {
	if len(keys) == 0 {
		return string(method)
	}
	return fmt.Sprintf("%s on %s", method, column.DescribeKeys(in.Schema, keys))
}
