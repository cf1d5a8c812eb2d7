package main

import "math/bits"

// rng is SplitMix64, written out so the data never changes with the Go release.
type rng uint64

func (r *rng) next() uint64 {
	*r += 0x9e3779b97f4a7c15
	z := uint64(*r)
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// intn returns a uniform value in [0, n).
func (r *rng) intn(n int) int {
	hi, _ := bits.Mul64(r.next(), uint64(n))
	return int(hi)
}

// skewed returns a value in [0, n) that favours small numbers: the lowest 1%
// of the range takes about 22% of the draws (a uniform fraction, cubed).
func (r *rng) skewed(n int) int {
	u := r.next()
	square, _ := bits.Mul64(u, u)
	cube, _ := bits.Mul64(square, u)
	hi, _ := bits.Mul64(cube, uint64(n))
	return int(hi)
}

func (r *rng) pick(from []string) string { return from[r.intn(len(from))] }

// perm returns 0..n-1 shuffled.
func (r *rng) perm(n int) []int {
	p := make([]int, n)
	for i := range p {
		j := r.intn(i + 1)
		p[i] = p[j]
		p[j] = i
	}
	return p
}
