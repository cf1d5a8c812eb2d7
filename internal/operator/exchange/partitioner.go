package exchange

import (
	"bytes"
	"hash/crc32"
	"sort"
	"strconv"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/operator/rowops"
)

// Partitioner divides a stream among some outputs. Each keeps the rows' order,
// and gets every commit.
type Partitioner struct {
	Method Method
	// Keys are those of Hash, Modulus and Range.
	Keys  []column.Key
	Count int
	// Ranges is needed for Range. Partitioners that share one put equal keys in the same place.
	Ranges *RangeMap

	schema column.Schema
	dealt  rowops.RowCounter
	// splits holds, for Range, the first key of each partition after the first.
	splits [][]byte
}

// Bind returns the node that divides a stream.
func (p *Partitioner) Bind(in operator.Stream) operator.Binding {
	p.schema = in.Schema
	in.Partitioning = p.Partitioning()
	in.Bytes /= int64(p.Count)
	binding := operator.Binding{Run: func(env operator.Env) error { return env.Input(0).Drain(p.newStep) }}
	for i := range p.Count {
		in.Name = strconv.Itoa(i)
		binding.Outputs = append(binding.Outputs, in)
	}
	if p.Method == Range {
		binding.Link = func(*operator.Resources) { p.Ranges.expected++ }
		binding.Run = p.runRange
		binding.Absorbs = []int{0}
	}
	return binding
}

// Partitioning describes the division.
func (p *Partitioner) Partitioning() operator.Partitioning {
	return operator.Partitioning{Method: string(p.Method), Keys: p.Keys}
}

func (p *Partitioner) newStep(lane operator.Lane) operator.Step {
	encoder := column.NewEncoder(p.schema, p.Keys, nil)
	rows := make([][]int32, p.Count)
	var out column.Batch
	return func(b *column.Batch) (err error) {
		encoder.Encode(b)
		var before int64
		if p.Method == RoundRobin || p.Method == Random {
			before, err = p.dealt.Add(lane, b.Rows)
		}
		for row := 0; row < b.Rows && p.Method != Entire; row++ {
			to := p.partitionOf(encoder, row, uint64(before)+uint64(row))
			rows[to] = append(rows[to], int32(row))
		}
		for to := 0; to < p.Count && err == nil; to++ {
			if p.Method == Entire {
				err = lane.EmitTo(to, b)
				continue
			}
			out.Filter(b, rows[to])
			rows[to] = rows[to][:0]
			err = lane.EmitTo(to, &out)
		}
		return err
	}
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// scatter is the finaliser of SplitMix64. With the key encoding and CRC-32C it
// decides where a row goes, on every machine, so none of them may change.
func scatter(n uint64) uint64 {
	n = (n ^ n>>30) * 0xbf58476d1ce4e5b9
	n = (n ^ n>>27) * 0x94d049bb133111eb
	return n ^ n>>31
}

const randomSeed = 0x9e3779b97f4a7c15

func (p *Partitioner) partitionOf(keys *column.Encoder, row int, number uint64) int {
	count := uint64(p.Count)
	switch p.Method {
	case RoundRobin:
		return int(number % count)
	case Random:
		return int(scatter((number+1)*randomSeed) % count)
	case Modulus:
		if values := keys.KeyColumns()[0]; !values.Nulls[row] {
			return int((values.Ints[row]%int64(count) + int64(count)) % int64(count))
		}
		return 0
	case Range:
		key := cutForSample(keys.Key(row))
		return sort.Search(len(p.splits), func(i int) bool { return bytes.Compare(p.splits[i], key) > 0 })
	default:
		return int(scatter(uint64(crc32.Checksum(keys.Key(row), castagnoli))) % count)
	}
}
