package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

func findDuckDB(ctx context.Context, _ options) (tool, error) {
	program, banner, err := probe(ctx, "duckdb", "--version")
	if err != nil {
		return tool{}, err
	}
	version, _, _ := strings.Cut(strings.TrimPrefix(banner, "v"), " ")
	return tool{duckDBName, version, func(w workload, space workspace) ([]contender, error) {
		if w.sql == "" {
			return nil, nil
		}
		return []contender{{tool: duckDBName, run: func(ctx context.Context) (sample, error) {
			// The empty -init file keeps the user's own settings out.
			cmd := exec.CommandContext(ctx, program, "-init", os.DevNull, "-bail", "-c", duckDBScript(w, space))
			return measure(cmd, space)
		}}}, nil
	}}, nil
}

// duckDBScript declares each input as a view and copies the query to the output.
func duckDBScript(w workload, space workspace) string {
	var script string
	for _, t := range w.inputs {
		columns := make([]string, len(t.columns))
		for i, c := range t.columns {
			columns[i] = sqlString(c.name) + ": " + sqlString(c.sqlType)
		}
		script += fmt.Sprintf("CREATE VIEW %s AS FROM read_csv(%s, header=true, auto_detect=false, columns={%s});\n",
			t.name, sqlString(t.path(space.data)), strings.Join(columns, ", "))
	}
	return script + fmt.Sprintf("COPY (%s) TO %s (HEADER);", w.sql, sqlString(space.output()))
}

func sqlString(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }
