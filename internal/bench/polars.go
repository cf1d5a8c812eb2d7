package main

import (
	"context"
	_ "embed"
	"os/exec"
)

//go:embed run_polars.py
var polarsScript []byte

// Which engine is faster depends on the workload, so both are measured.
var polarsEngines = []string{"in-memory", "streaming"}

func findPolars(ctx context.Context, opts options) (tool, error) {
	python, version, err := probe(ctx, opts.python, "-c", "import polars; print(polars.__version__)")
	if err != nil {
		return tool{}, err
	}
	return tool{polarsName, version, python, polarsContenders}, nil
}

func polarsContenders(python string, w workload, space workspace) ([]contender, error) {
	if w.polars == "" {
		return nil, nil
	}
	script, err := space.addFile("run_polars.py", polarsScript)
	if err != nil {
		return nil, err
	}
	var contenders []contender
	for _, engine := range polarsEngines {
		args := []string{script, engine, w.polars, space.output()}
		for _, t := range w.inputs {
			args = append(args, "--table", t.path(space.data))
			for _, c := range t.columns {
				args = append(args, c.name+":"+c.sqlType)
			}
		}
		run := func(ctx context.Context) (sample, error) {
			return measure(exec.CommandContext(ctx, python, args...), space)
		}
		contenders = append(contenders, contender{tool: polarsName, variant: engine, run: run})
	}
	return contenders, nil
}
