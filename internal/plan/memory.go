package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/operator"
)

const (
	// longestRowEver bounds a row however large the caches are.
	longestRowEver = 64 << 20
	// queueShare is the most that an auto cache which only queues takes.
	queueShare = 64 << 20
	// partitionCost is about what the batches of one more partition take, at a node
	// that makes its own, outside the cache.
	partitionCost = 2 << 20
)

// shareMemory gives each cache its size. Those that state one get it; the auto
// caches share the rest equally, each with at least its minimum.
func (b *Builder) shareMemory() {
	stated := cmp.Or(b.Options.Memory, int64(b.Settings.Memory))
	b.Memory = cmp.Or(stated, b.Options.Host.Memory/4)
	var autos []*Node
	var needs []string
	var least, buffers int64
	for _, n := range b.Nodes {
		buffers += n.BufferBytes()
		if !n.holdsRows() {
			continue
		}
		n.WorkDirectories = n.cache.WorkDirectory
		if len(n.WorkDirectories) == 0 {
			n.WorkDirectories = b.Settings.WorkDirectory
		}
		n.CacheBytes = b.leastFor(n)
		if n.cache.CacheSize == property.Auto {
			autos = append(autos, n)
		}
		if n.CacheBytes > 0 {
			least = min(least+n.CacheBytes, 1<<61)
			needs = append(needs, fmt.Sprintf("%s %s", n.Name, property.Size(n.CacheBytes)))
		}
	}
	if b.options.AutoMemory > 0 && stated == 0 {
		b.Memory = max(least, b.options.AutoMemory)
	}
	b.checkMemory(least, stated, fmt.Sprintf("the caches need at least %s (%s)", property.Size(least), suggest.List(needs)))
	if b.Memory > b.Options.Host.Memory {
		b.Memory = max(least, b.Options.Host.Memory/4*3)
	}
	shareAmong(autos, b.Memory-least-buffers-b.partitionBytes())
	smallest := b.Memory
	for _, n := range b.Nodes {
		if n.CacheBytes > 0 && !n.onlyQueues() {
			smallest = min(smallest, n.CacheBytes)
		}
	}
	b.LongestRow = int(min(smallest/8, longestRowEver))
}

// partitionBytes returns what the partitions take beside the caches, and warns if
// that alone is past the budget.
func (b *Builder) partitionBytes() (bytes int64) {
	for _, n := range b.Nodes {
		if n.holdsRows() && len(n.Parts) > 1 {
			bytes += int64(len(n.Parts)-1) * partitionCost
		}
	}
	if bytes > b.Memory {
		b.Warnf(b.Settings.At("partitions"), "%d partitions may take about %s beside the caches, and memory is %s; "+
			"lower partitions, since even one uses every core",
			b.Settings.Partitions, property.Size(bytes), property.Size(b.Memory))
	}
	return bytes
}

// holdsRows reports whether the node has a cache.
func (n *Node) holdsRows() bool { return n.declaration.LeastCache > 0 || len(n.Calls) > 0 }

func (n *Node) onlyQueues() bool {
	return len(n.Parts) > 0 && !slices.ContainsFunc(n.Parts, func(p *Part) bool { return !p.OnlyQueues })
}

// BufferBytes returns what the node holds beside its cache.
func (n *Node) BufferBytes() (bytes int64) {
	for _, p := range n.Parts {
		bytes += p.Buffers
	}
	return bytes
}

func (b *Builder) leastFor(n *Node) int64 {
	size, least := int64(n.cache.CacheSize), max(n.declaration.LeastCache, operator.SmallestCache)
	switch {
	case n.cache.CacheSize == property.Auto && n.onlyQueues():
		return 0
	case n.cache.CacheSize != property.Auto && size < least:
		b.Errorf(n.written.Get("cacheSize").Position, `cacheSize is %d bytes, and %s needs at least %s (%d bytes); `+
			`raise it, or write "auto"`,
			size, describe(n.declaration), property.Size(least), least)
	}
	return max(size, least)
}

// checkMemory tells a mapping that contradicts itself, which is invalid, from one
// that this machine cannot run.
func (b *Builder) checkMemory(least, stated int64, needs string) {
	at := b.Settings.At("memory")
	machine := property.Size(b.Options.Host.Memory)
	var failure error
	switch {
	case stated > 0 && stated < operator.SmallestCache:
		b.Errorf(at, "memory is %d bytes, and must be at least %s; raise it", stated, property.Size(operator.SmallestCache))
	case stated > 0 && least > stated:
		b.Errorf(at, "%s, and memory is %s; raise memory, or lower cacheSize", needs, property.Size(stated))
	case least > b.Options.Host.Memory:
		failure = fmt.Errorf("%s, and this machine gives the process %s of memory; lower cacheSize", needs, machine)
	case least > b.Memory:
		failure = fmt.Errorf("%s, and memory is auto, which here is %s, a quarter of %s; "+
			"lower cacheSize, or raise memory or --memory", needs, property.Size(b.Memory), machine)
	case stated > b.Options.Host.Memory:
		b.Warnf(at, "memory is %s, and this machine gives the process only %s; the caches will take three quarters of that",
			property.Size(stated), machine)
	}
	if failure != nil && b.Options.Validating {
		b.Warnf(at, "%v", failure)
	} else if failure != nil {
		b.fail(failure)
	}
}

// shareAmong levels the auto caches up from their minimums with the spare bytes.
func shareAmong(autos []*Node, spare int64) {
	spare = max(spare, 0)
	autos = slices.DeleteFunc(autos, func(n *Node) bool {
		if n.onlyQueues() {
			// Room for two batches at each input keeps those that are read in step off the disk.
			inStep := int64(len(n.Parts)*len(n.Parts[0].Inputs)) * 2 * column.BatchBytes
			n.CacheBytes = min(max(spare/16, inStep), spare/2, queueShare)
			spare -= n.CacheBytes
		}
		return n.onlyQueues()
	})
	for _, n := range autos {
		spare += n.CacheBytes
	}
	slices.SortStableFunc(autos, func(a, b *Node) int { return cmp.Compare(b.CacheBytes, a.CacheBytes) })
	for i, n := range autos {
		n.CacheBytes = max(n.CacheBytes, spare/int64(len(autos)-i))
		spare -= n.CacheBytes
	}
}
