package main

import (
	"bufio"
	"io"
	"path/filepath"
	"strings"
)

// A table is one generated input file. The same scale (the -rows flag) always
// gives the same rows. Files are reused by name, so a table whose content
// changes needs a new name.
type table struct {
	name     string
	format   fileFormat
	columns  []column
	generate func(scale int) (rows int, row rowFunc)
}

// A fileFormat is the kind of an input or an output.
type fileFormat int

const (
	csvFormat fileFormat = iota
	parquetFormat
)

func (f fileFormat) extension() string {
	if f == parquetFormat {
		return ".parquet"
	}
	return ".csv"
}

// A column declares its type, so that no peer spends time guessing it.
type column struct {
	name    string
	sqlType string
}

// A rowFunc appends row i, without a line ending, to b. It is called once for
// each row, in order.
type rowFunc func(b []byte, i int) []byte

func (t table) file() string { return t.name + t.format.extension() }

func (t table) path(dir string) string { return filepath.Join(dir, t.file()) }

// write writes the table in its format. CSV has a header.
func (t table) write(w io.Writer, scale int) error {
	if t.format == parquetFormat {
		return writeParquet(w, t, scale)
	}
	names := make([]string, len(t.columns))
	for i, c := range t.columns {
		names[i] = c.name
	}
	out := bufio.NewWriterSize(w, 1<<20)
	if _, err := out.WriteString(strings.Join(names, ",") + "\n"); err != nil {
		return err
	}
	rows, row := t.generate(scale)
	var line []byte
	for i := range rows {
		line = append(row(line[:0], i), '\n')
		if _, err := out.Write(line); err != nil {
			return err
		}
	}
	return out.Flush()
}
