package match

import (
	"bytes"
	"math/rand/v2"
	"slices"
)

// coordinates are a built row's operands, and then its priority.
type coordinates [][]byte

// A layout appends the bytes that give a row its place among those of its key.
// It decides only how long a search takes, never what it finds.
type layout func(dst []byte, at coordinates) []byte

// layoutsFor lists the layouts to try after that of the conditions, the likeliest first.
// The probe is any that took long.
func layoutsFor(spec *Spec, p *probe, s sample) (layouts []layout) {
	operands := len(spec.Comparisons)
	bands := findBands(spec.Comparisons, p)
	if slices.ContainsFunc(bands, func(b band) bool { return b.low != 0 && b.high != 0 }) {
		layouts = append(layouts, byNarrowest(bands, s))
	}
	if spec.Policy == Any {
		// The order of arrival then rules out rows as a condition does.
		layouts = append(layouts, interleaved(s))
	} else {
		layouts = append(layouts, interleaved(s[:operands]))
	}
	for lead := operands - 1; lead > 0; lead-- {
		layouts = append(layouts, ledBy(lead))
	}
	return layouts
}

// ledBy sorts by one operand, which suits probes for which it and any one other are selective.
func ledBy(lead int) layout {
	return func(dst []byte, at coordinates) []byte { return appendOperands(append(dst, at[lead]...), at) }
}

func appendOperands(dst []byte, at coordinates) []byte {
	for _, operand := range at[:len(at)-1] {
		dst = append(dst, operand...)
	}
	return dst
}

// A band is two operands that must lie below and above one value.
type band struct{ low, high int }

// findBands goes by a probe's values, since a call may give one value as two arguments.
func findBands(comparisons []Comparison, p *probe) (bands []band) {
	taken := make([]bool, len(comparisons))
	for low, below := range comparisons {
		for high, above := range comparisons {
			isPair := below&^Equal == Less && above&^Equal == Greater
			if isPair && !taken[high] && bytes.Equal(p.operands[low], p.operands[high]) {
				bands = append(bands, band{low, high})
				taken[high] = true
				break
			}
		}
	}
	return bands
}

// byNarrowest sorts each row by that of its bands which overlaps those of the fewest others.
func byNarrowest(bands []band, s sample) layout {
	return func(dst []byte, at coordinates) []byte {
		narrowest, fewest := 0, 0
		for i, b := range bands {
			overlaps := s.countUpTo(b.low, at[b.high]) - s.countBelow(b.high, at[b.low])
			if i == 0 || overlaps < fewest {
				narrowest, fewest = i, overlaps
			}
		}
		b := bands[narrowest]
		dst = append(dst, byte(narrowest))
		dst = append(dst, at[b.low]...)
		dst = append(dst, at[b.high]...)
		return appendOperands(dst, at)
	}
}

// interleaved is the Z-order of the coordinates' ranks. It suits conditions that are selective only together.
func interleaved(s sample) layout {
	ranks := make([]int, len(s))
	return func(dst []byte, at coordinates) []byte {
		for i := range ranks {
			ranks[i] = s.countBelow(i, at[i]) << rankBits / (len(s[i]) + 1)
		}
		for bit := rankBits - 1; bit >= 0; bit-- {
			for eight := range slices.Chunk(ranks, 8) {
				var bits byte
				for _, rank := range eight {
					bits = bits<<1 | byte(rank>>bit&1)
				}
				dst = append(dst, bits)
			}
		}
		return appendOperands(dst, at)
	}
}

// A sample holds, for each coordinate, its values in some of the rows: ascending, and cut to a length.
type sample [][][]byte

const (
	rankBits      = 10
	sampledRows   = 1 << rankBits
	longestSample = 128
)

func cutForSample(value []byte) []byte { return value[:min(len(value), longestSample)] }

func (s sample) countBelow(coordinate int, value []byte) int {
	count, _ := slices.BinarySearchFunc(s[coordinate], cutForSample(value), bytes.Compare)
	return count
}

func (s sample) countUpTo(coordinate int, value []byte) int {
	count, _ := slices.BinarySearchFunc(s[coordinate], cutForSample(value), func(sampled, value []byte) int {
		if bytes.Compare(sampled, value) > 0 {
			return 1
		}
		return -1
	})
	return count
}

// A sampler picks rows by chance, since every nth could fall in step with values that repeat.
type sampler struct {
	values sample
	rows   int64
	random *rand.Rand
}

func newSampler(coordinates int, rows int64) *sampler {
	return &sampler{values: make(sample, coordinates), rows: rows, random: rand.New(rand.NewPCG(1, 1))}
}

func (s *sampler) offer(at coordinates) {
	if s.random.Int64N(s.rows) >= sampledRows {
		return
	}
	for i, value := range at {
		s.values[i] = append(s.values[i], bytes.Clone(cutForSample(value)))
	}
}

func (s *sampler) sorted() sample {
	for _, values := range s.values {
		slices.SortFunc(values, bytes.Compare)
	}
	return s.values
}
