package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"math"
	"slices"
	"strconv"
	"strings"
)

const (
	// A double may be off by the sum of these. The absolute part covers a mean
	// that passed through a decimal with ten places.
	absoluteTolerance = 1e-10
	relativeTolerance = 1e-12

	doubleBuckets = 4096
)

var digestSeed = maphash.MakeSeed()

// A digest sums up the rows of a CSV file, whatever their order, in constant
// memory. Exact fields are hashed, and the hashes added. Doubles cannot be
// hashed, even rounded: two that differ in the last digit may round apart. So
// each is added, with a weight, to a bucket; the row's hash picks both, which
// ties the value to its row, and the buckets are compared within a tolerance.
type digest struct {
	header  string
	rows    int
	hashSum uint64
	buckets [doubleBuckets]struct{ sum, tolerance float64 }
}

// digestRows takes each line for a row, and each comma for a delimiter.
// It allocates nothing for a row, so the harness stays small.
func digestRows(in *bufio.Reader, doubles []string) (*digest, error) {
	lines := bufio.NewScanner(in)
	lines.Scan()
	d := &digest{header: lines.Text()}
	var isDouble []bool
	for name := range strings.SplitSeq(d.header, ",") {
		isDouble = append(isDouble, slices.Contains(doubles, name))
	}
	var exact []byte
	var values []float64
	for lines.Scan() {
		exact, values = exact[:0], values[:0]
		column := 0
		for field := range bytes.SplitSeq(lines.Bytes(), []byte(",")) {
			if column < len(isDouble) && isDouble[column] && len(field) > 0 {
				value, err := strconv.ParseFloat(string(field), 64)
				if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
					return nil, fmt.Errorf("line %d: %q is not a finite double", d.rows+2, string(field))
				}
				values = append(values, value)
				exact = append(exact, '#') // tells a double from NULL
			} else {
				exact = append(exact, field...)
			}
			exact = append(exact, ',')
			column++
		}
		d.add(maphash.Bytes(digestSeed, exact), values)
	}
	return d, lines.Err()
}

func (d *digest) add(hash uint64, doubles []float64) {
	d.rows++
	d.hashSum += hash
	r := rng(hash)
	for _, value := range doubles {
		bucket := &d.buckets[r.intn(doubleBuckets)]
		weight := 1 + float64(r.next())/math.MaxUint64
		bucket.sum += weight * value
		bucket.tolerance += weight * (absoluteTolerance + relativeTolerance*math.Abs(value))
	}
}

// check says how the rows behind d differ from those behind want, if they do.
func (d *digest) check(want *digest) error {
	switch {
	case d.header != want.header:
		return fmt.Errorf("the header is %q, want %q", d.header, want.header)
	case d.rows != want.rows:
		return fmt.Errorf("%d rows, want %d", d.rows, want.rows)
	case d.hashSum != want.hashSum:
		return errors.New("the rows are as many, but not the same")
	}
	for i := range want.buckets {
		if math.Abs(d.buckets[i].sum-want.buckets[i].sum) > want.buckets[i].tolerance {
			return errors.New("a double differs by more than rounding")
		}
	}
	return nil
}
