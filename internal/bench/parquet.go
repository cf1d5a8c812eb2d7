package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
)

// writeParquet has DuckDB convert the table's CSV form. A Parquet library
// would add to this process's memory, and so to every peak.
func writeParquet(w io.Writer, t table, scale int) (err error) {
	dir, err := os.MkdirTemp("", "riffle-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	text := t
	text.format = csvFormat
	staged, err := os.Create(text.path(dir))
	if err != nil {
		return err
	}
	if err := errors.Join(text.write(staged, scale), staged.Close()); err != nil {
		return err
	}
	if _, err := askDuckDB(duckDBCopy("FROM "+duckDBScan(text, dir), t.path(dir), parquetFormat)); err != nil {
		return err
	}
	return copyFile(w, t.path(dir))
}

// sameParquet demands the same columns, types and codec, and the same rows in
// the same order, as DuckDB reads them.
func sameParquet(wantPath, gotPath string) (err error) {
	wantText, gotText := wantPath+csvFormat.extension(), gotPath+csvFormat.extension()
	defer func() { err = errors.Join(err, os.RemoveAll(wantText), os.RemoveAll(gotText)) }()
	want, err := exportParquet(wantPath, wantText)
	if err != nil {
		return err
	}
	got, err := exportParquet(gotPath, gotText)
	if err != nil {
		return err
	}
	if got != want {
		return fmt.Errorf("the columns and codecs are %q, want %q", got, want)
	}
	return sameBytes(wantText, gotText)
}

// exportParquet writes a file's rows as CSV, and returns its columns and codecs.
func exportParquet(path, csvPath string) (string, error) {
	rows := "FROM read_parquet(" + sqlString(path) + ")"
	return askDuckDB(duckDBCopy(rows, csvPath, csvFormat) +
		"SELECT column_name, column_type FROM (DESCRIBE " + rows + ");" +
		"SELECT DISTINCT compression FROM parquet_metadata(" + sqlString(path) + ") ORDER BY 1;")
}

// askDuckDB runs a script, untimed, and returns what it printed.
func askDuckDB(script string) (string, error) {
	var complaints bytes.Buffer
	cmd := exec.Command(duckDBProgram, duckDBArgs(script)...)
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", duckDBName, err, bytes.TrimSpace(complaints.Bytes()))
	}
	return strings.TrimSpace(string(out)), nil
}
