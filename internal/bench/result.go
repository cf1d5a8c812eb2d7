package main

import (
	"slices"
	"time"
)

// A result is a contender's samples on one workload; there is at least one.
type result struct {
	contender
	samples []sample
}

func (r result) median() time.Duration {
	walls := make([]time.Duration, len(r.samples))
	for i, s := range r.samples {
		walls[i] = s.wall
	}
	slices.Sort(walls)
	return (walls[(len(walls)-1)/2] + walls[len(walls)/2]) / 2
}

// peakBytes is the highest peak of any run.
func (r result) peakBytes() int64 {
	var peak int64
	for _, s := range r.samples {
		peak = max(peak, s.peakBytes)
	}
	return peak
}

// fastest returns the result with the lowest median among those of the named
// tools, if any of them ran.
func fastest(results []result, tools ...string) (best result, found bool) {
	for _, r := range results {
		if slices.Contains(tools, r.tool) && (!found || r.median() < best.median()) {
			best, found = r, true
		}
	}
	return best, found
}
