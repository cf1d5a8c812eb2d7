package match

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/memory/budget"
	"github.com/riffle/riffle/internal/memory/kv"
	"github.com/riffle/riffle/internal/memory/workdir"
)

// A point is a built row or a probe: a key for =, then from, to, low, high and a value for !=.
type point [6]int

var pointComparisons = [6]Comparison{Equal, Less | Equal, Greater | Equal, Less | Equal, Greater, Less | Greater}

const builtRows, probes = 12_000, 400

// A shape makes the ith built row, and a probe.
type shape struct {
	built func(r *rand.Rand, i int) (from, to, low, high int)
	probe func(r *rand.Rand) (day, amount int)
	// mostPages bounds the pages for a probe. A scan reads 400.
	mostPages int
}

const span = 10 * builtRows

func wide(r *rand.Rand) (int, int) { return r.IntN(span), 2*span + r.IntN(span) }

func narrow(i int) (int, int) {
	start := span + i*7919%builtRows*10
	return start, start + 9
}

func inside(r *rand.Rand) (int, int) { return span + r.IntN(span), span + r.IntN(span) }

var shapes = map[string]shape{
	"narrow bands": {func(r *rand.Rand, i int) (from, to, low, high int) {
		from, to = wide(r)
		low, high = narrow(i)
		return
	}, inside, 12},
	"periods of one length": {func(r *rand.Rand, i int) (from, to, low, high int) {
		from = r.IntN(span)
		low, high = narrow(i)
		return from, from + 2*span, low, high
	}, inside, 12},
	"some rows narrow in each": {func(r *rand.Rand, i int) (from, to, low, high int) {
		from, to = wide(r)
		low, high = narrow(i)
		if r.IntN(2) == 0 {
			return low, high, from, to
		}
		return
	}, inside, 20},
	"some probes selective in each": {func(r *rand.Rand, _ int) (from, to, low, high int) {
		from, to = wide(r)
		low, high = wide(r)
		return
	}, func(r *rand.Rand) (day, amount int) {
		if r.IntN(2) == 0 {
			return r.IntN(60), span
		}
		return span, 3*span - r.IntN(60)
	}, 20},
	"selective only together": {func(r *rand.Rand, _ int) (from, to, low, high int) {
		from, low = span+r.IntN(span), span+r.IntN(span)
		return from, from + r.IntN(span/8), low, low + r.IntN(span/8)
	}, inside, 70},
}

func encoded(n int) []byte { return binary.BigEndian.AppendUint32(nil, uint32(n)) }

// builtRecords gives rows as the builder's sorter does. An entry is the row's number.
type builtRecords struct {
	rows    []point
	order   []int // of the conditions, after the key
	numbers []int
	at      int
}

func (b *builtRecords) Next() bool  { b.at++; return b.at <= len(b.numbers) }
func (b *builtRecords) Key() []byte { return nil }
func (b *builtRecords) Err() error  { return nil }

func (b *builtRecords) Payload() []byte {
	number := b.numbers[b.at-1]
	item := appendCell(binary.BigEndian.AppendUint64(nil, uint64(number+1)), encoded(b.rows[number][0]))
	for _, c := range b.order {
		item = appendCell(item, encoded(b.rows[number][c]))
	}
	return appendCell(item, kv.Append(nil, nil, encoded(number)))
}

func (b *builtRecords) compare(x, y int) int {
	order := cmp.Compare(b.rows[x][0], b.rows[y][0])
	for _, c := range b.order {
		order = cmp.Or(order, cmp.Compare(b.rows[x][c], b.rows[y][c]))
	}
	return cmp.Or(order, cmp.Compare(x, y))
}

func newBuiltRecords(s shape, order []int) *builtRecords {
	b, r := &builtRecords{order: order}, rand.New(rand.NewPCG(1, 2))
	for i := range builtRows {
		from, to, low, high := s.built(r, i)
		b.rows, b.numbers = append(b.rows, point{r.IntN(2), from, to, low, high, r.IntN(50)}), append(b.numbers, i)
	}
	slices.SortFunc(b.numbers, b.compare)
	return b
}

// scan tries every row.
func (b *builtRecords) scan(p point, policy Policy) (found []int) {
	for i, row := range b.rows {
		if row[0] == p[0] && row[1] <= p[1] && row[2] >= p[2] && row[3] <= p[3] && row[4] > p[4] && row[5] != p[5] {
			found = append(found, i)
		}
	}
	if policy != All && policy != Any {
		slices.SortFunc(found, b.compare)
	}
	if policy == Last {
		slices.Reverse(found)
	}
	return found[:min(len(found), wantedBy(policy))]
}

func wantedBy(policy Policy) int { return cmp.Or(map[Policy]int{All: builtRows, Single: 2}[policy], 1) }

func (b *builtRecords) plant(ctx context.Context, t *testing.T, policy Policy, cacheBytes int64) *forest {
	spec := &Spec{Policy: policy}
	for _, c := range b.order {
		spec.Comparisons = append(spec.Comparisons, pointComparisons[c])
	}
	disk := &workdir.Disk{Directories: []string{t.TempDir()}}
	memory := budget.New(cacheBytes).Open(cacheBytes, disk)
	f := newForest(ctx, memory, spec)
	t.Cleanup(func() {
		assert.NoError(t, f.close())
		assert.NoError(t, disk.Close())
		assert.Zero(t, memory.Usage().Used)
	})
	b.at = 0
	_, err := f.first.load(b)
	require.NoError(t, err)
	return f
}

func (b *builtRecords) search(f *forestFinder, p point) (found []int, err error) {
	sought := &probe{key: encoded(p[0])}
	for _, c := range b.order {
		sought.operands = append(sought.operands, encoded(p[c]))
	}
	err = f.seek(sought)
	for err == nil && len(found) < wantedBy(f.forest.Policy) {
		var entry []byte
		entry, err = f.next()
		if entry == nil {
			break
		}
		found = append(found, int(binary.BigEndian.Uint32(rowOf(entry))))
	}
	return found, err
}

func (s shape) newProbe(r *rand.Rand) point {
	day, amount := s.probe(r)
	return point{r.IntN(2), day, day, amount, amount, r.IntN(50)}
}

func (f *forestFinder) pagesRead() (pages int) {
	for _, finder := range f.finders {
		pages += finder.pagesRead
	}
	return pages
}

func TestSearchesEqualAScanAndReadFewPagesInAnyOrderOfConditions(t *testing.T) {
	for name, s := range shapes {
		for i, order := range [][]int{{1, 2, 3, 4, 5}, {3, 4, 1, 2, 5}, {5, 2, 4, 1, 3}} {
			built := newBuiltRecords(s, order)
			for _, policy := range []Policy{All, Any, First, Last, Single} {
				t.Run(fmt.Sprint(name, order, policy), func(t *testing.T) {
					cacheBytes := []int64{64 << 20, 256 << 10}[(i+int(policy))%2]
					f, r := built.plant(t.Context(), t, policy, cacheBytes).newFinder(), rand.New(rand.NewPCG(3, 4))
					// The first round pays for the trees, and the second is counted.
					var before, matches int
					for range 2 {
						before, matches = f.pagesRead(), 0
						for n := range probes {
							p := s.newProbe(r)
							found, err := built.search(f, p)
							require.NoError(t, err)
							matches += len(found)
							if n%4 == 0 {
								require.Equal(t, built.scan(p, policy), found)
							}
						}
					}
					// Each match takes a page more.
					assert.LessOrEqual(t, f.pagesRead()-before-matches, probes*s.mostPages)
					assert.LessOrEqual(t, before, probes*s.mostPages+3*builtRows)
				})
			}
		}
	}
}

func TestConditionsThatSuitTheRowsNeedOneTree(t *testing.T) {
	s := shapes["narrow bands"]
	built := newBuiltRecords(s, []int{3, 4, 1, 2, 5})
	f, r := built.plant(t.Context(), t, Any, 64<<20).newFinder(), rand.New(rand.NewPCG(3, 4))
	for range builtRows {
		_, err := built.search(f, s.newProbe(r))
		require.NoError(t, err)
	}
	assert.Len(t, *f.forest.trees.Load(), 1)
}

func TestALongSearchEndsWithItsContext(t *testing.T) {
	built := newBuiltRecords(shapes["narrow bands"], []int{1, 2, 3, 4, 5})
	ctx, cancel := context.WithCancel(t.Context())
	f := built.plant(ctx, t, All, 64<<20).newFinder()
	cancel()
	_, err := built.search(f, point{0, span, span, span + span/2, span + span/2, 0})
	require.ErrorIs(t, err, context.Canceled)
	assert.LessOrEqual(t, f.pagesRead(), leaderTurn)
}
