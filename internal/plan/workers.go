package plan

import (
	"github.com/riffle/riffle/internal/column"
)

// Each worker's batches take memory outside the caches, so a small budget has few.
const (
	mostWorkers     = 16
	memoryPerWorker = 16 << 20
)

// Workers returns how many lanes should work at once.
func (p *Plan) Workers() int {
	return min(p.Options.Host.Cores, mostWorkers, max(2, int(p.Memory/memoryPerWorker)))
}

// Footprint returns what the caches and buffers may take together. Each part has a few batches on each worker.
func (p *Plan) Footprint() (bytes int64) {
	for _, n := range p.Nodes {
		bytes += n.CacheBytes + n.BufferBytes() + int64(len(n.Parts)*p.Workers()*4*column.BatchBytes)
	}
	return bytes
}
