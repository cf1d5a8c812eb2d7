package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
)

// A comparison streams two outputs and says how they differ, if they do.
type comparison func(wantPath, gotPath string) error

// sameBytes demands identical files, and names the first line that differs.
func sameBytes(wantPath, gotPath string) error {
	return withFiles(wantPath, gotPath, func(want, got *bufio.Reader) error {
		for line := 1; ; {
			// A line longer than the buffer arrives in pieces, cut alike in both files.
			wanted, wantErr := want.ReadSlice('\n')
			found, gotErr := got.ReadSlice('\n')
			for _, err := range []error{wantErr, gotErr} {
				if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
					return err
				}
			}
			switch {
			case !bytes.Equal(wanted, found):
				return fmt.Errorf("line %d is %.200q, want %.200q", line, found, wanted)
			case len(wanted) == 0:
				return nil
			case wantErr == nil:
				line++
			}
		}
	})
}

// sameRows demands the same header and the same rows, in any order. Fields
// must have the same text, except that the named columns hold doubles, which
// may differ in spelling and by rounding.
func sameRows(doubles ...string) comparison {
	return func(wantPath, gotPath string) error {
		return withFiles(wantPath, gotPath, func(want, got *bufio.Reader) error {
			wanted, err := digestRows(want, doubles)
			if err != nil {
				return fmt.Errorf("%s: %w", wantPath, err)
			}
			found, err := digestRows(got, doubles)
			if err != nil {
				return fmt.Errorf("%s: %w", gotPath, err)
			}
			return found.check(wanted)
		})
	}
}

func withFiles(wantPath, gotPath string, compare func(want, got *bufio.Reader) error) error {
	want, err := os.Open(wantPath)
	if err != nil {
		return err
	}
	got, err := os.Open(gotPath)
	if err != nil {
		return errors.Join(err, want.Close())
	}
	const bufferSize = 64 << 10
	err = compare(bufio.NewReaderSize(want, bufferSize), bufio.NewReaderSize(got, bufferSize))
	return errors.Join(err, want.Close(), got.Close())
}
