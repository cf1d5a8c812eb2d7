package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

const duckDBProgram = "duckdb"

func findDuckDB(ctx context.Context, _ options) (tool, error) {
	program, banner, err := probe(ctx, duckDBProgram, "--version")
	if err != nil {
		return tool{}, err
	}
	version, _, _ := strings.Cut(strings.TrimPrefix(banner, "v"), " ")
	return tool{duckDBName, version, program, duckDBContenders}, nil
}

func duckDBContenders(program string, w workload, space workspace) ([]contender, error) {
	if w.sql == "" {
		return nil, nil
	}
	return []contender{{tool: duckDBName, run: func(ctx context.Context) (sample, error) {
		cmd := exec.CommandContext(ctx, program, duckDBArgs(duckDBScript(w, space))...)
		return measure(cmd, space)
	}}}, nil
}

// duckDBArgs run a script. The empty -init file keeps the user's own settings out.
func duckDBArgs(script string) []string {
	return []string{"-init", os.DevNull, "-bail", "-csv", "-noheader", "-c", script}
}

// duckDBScript declares each input as a view and copies the query to the output.
func duckDBScript(w workload, space workspace) string {
	var script string
	for _, t := range w.inputs {
		script += fmt.Sprintf("CREATE VIEW %s AS FROM %s;\n", t.name, duckDBScan(t, space.data))
	}
	return script + duckDBCopy(w.sql, space.output(), w.format)
}

func duckDBScan(t table, dir string) string {
	if t.format == parquetFormat {
		return "read_parquet(" + sqlString(t.path(dir)) + ")"
	}
	columns := make([]string, len(t.columns))
	for i, c := range t.columns {
		columns[i] = sqlString(c.name) + ": " + sqlString(c.sqlType)
	}
	return fmt.Sprintf(`read_csv(%s, header=true, auto_detect=false, escape='"', columns={%s})`,
		sqlString(t.path(dir)), strings.Join(columns, ", "))
}

func duckDBCopy(query, path string, format fileFormat) string {
	options := "HEADER"
	if format == parquetFormat {
		options = "FORMAT parquet, COMPRESSION snappy"
	}
	return fmt.Sprintf("COPY (%s) TO %s (%s);", query, sqlString(path), options)
}

func sqlString(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }
