package main

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
)

// sortedByFourKeys demands that the output has the rows of the input, which is
// orders, in the order of W2. It allocates nothing for a row.
func sortedByFourKeys(inputPath, outputPath string) (err error) {
	if err := sameRows()(inputPath, outputPath); err != nil {
		return err
	}
	output, err := os.Open(outputPath)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, output.Close()) }()
	lines := bufio.NewScanner(output)
	lines.Scan() // the header
	var previous []byte
	for line := 2; lines.Scan(); line++ {
		if line > 2 && compareByFourKeys(previous, lines.Bytes()) > 0 {
			return fmt.Errorf("line %d is out of order: %q follows %q", line, lines.Bytes(), previous)
		}
		previous = append(previous[:0], lines.Bytes()...)
	}
	return lines.Err()
}

func compareByFourKeys(lineA, lineB []byte) int {
	const id, region, date, amount = 0, 2, 4, 5
	var a, b [amount + 1][]byte
	for i := range a {
		a[i], lineA, _ = bytes.Cut(lineA, []byte(","))
		b[i], lineB, _ = bytes.Cut(lineB, []byte(","))
	}
	return cmp.Or(bytes.Compare(a[region], b[region]), bytes.Compare(b[date], a[date]),
		compareNumerals(a[amount], b[amount]), compareNumerals(a[id], b[id]))
}

// compareNumerals orders unsigned numbers of one scale, with NULL first.
func compareNumerals(a, b []byte) int {
	return cmp.Or(cmp.Compare(len(a), len(b)), bytes.Compare(a, b))
}
