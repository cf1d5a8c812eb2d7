// Command bench times Riffle against DuckDB, Polars and GNU sort, checks that
// their outputs agree, and prints Markdown tables.
//
//	go run ./internal/bench -riffle bin/riffle -only W1,W2 -rows 1000000
//
// There are three groups of cases: the plain workloads (W, in workloads.go),
// those on awkward data (R, in real_workloads.go), and Riffle against itself at
// other sizes, cores and tracing levels (S, in scaling.go). A new workload is an entry
// in its list, and a file in mappings/ whose name begins with the workload's.
//
// Each figure is for a whole process, from files in the page cache to a file.
// Riffle syncs its output before it exits; the peers do not.
//
// On Linux a child's peak resident memory starts from its parent's. This
// process must therefore stay small: it streams every file, and generates data
// in a child.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("bench: ")
	opts, err := parseOptions(os.Args[1:])
	if err != nil {
		log.Print(err)
		os.Exit(2)
	}
	if opts.generate != "" {
		err = printTable(opts.generate, opts.rows)
	} else {
		err = benchmark(opts)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func printTable(name string, scale int) error {
	t, err := findTable(name)
	if err != nil {
		return err
	}
	return t.write(os.Stdout, scale)
}

func benchmark(opts options) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	tools, err := findTools(ctx, opts)
	if err != nil {
		return err
	}
	space, err := newWorkspace(opts.data, opts.rows)
	if err != nil {
		return err
	}
	report, err := measureAll(ctx, tools, opts, space)
	if report != "" {
		fmt.Printf("%s%s\n", report, conditions(tools, opts, thisMachine(ctx)))
	}
	if errors.Is(err, errWrongOutput) {
		return err
	}
	return errors.Join(err, os.RemoveAll(space.scratch))
}

// measureAll stops at the first case that fails, and returns the tables of those before it.
func measureAll(ctx context.Context, tools []tool, opts options, space workspace) (string, error) {
	var outcomes []outcome
	var scalings []scalingOutcome
	for _, w := range opts.workloads {
		results, err := runWorkload(ctx, w, tools, opts, space)
		if err != nil {
			return tables(outcomes, nil), fmt.Errorf("%s: %w", w.name, err)
		}
		if len(results) > 0 {
			outcomes = append(outcomes, outcome{w, results})
		}
	}
	for _, c := range opts.scalingCases {
		results, err := runScalingCase(ctx, c, tools, opts.runs, space)
		if err != nil {
			return tables(outcomes, scalings), fmt.Errorf("%s: %w", c.name, err)
		}
		if len(results) > 0 {
			scalings = append(scalings, scalingOutcome{c, results})
		}
	}
	return tables(outcomes, scalings), nil
}

func runWorkload(ctx context.Context, w workload, tools []tool, opts options, space workspace) ([]result, error) {
	if _, err := exec.LookPath(duckDBProgram); err != nil && w.format == parquetFormat {
		log.Printf("%s is left out: it takes duckdb on PATH to make and compare Parquet files", w.name)
		return nil, nil
	}
	space.format = w.format
	var contenders []contender
	for _, t := range tools {
		more, err := t.contenders(t.program, w, space)
		if err != nil {
			return nil, err
		}
		contenders = append(contenders, more...)
	}
	switch {
	case len(contenders) == 0:
		log.Printf("%s is left out: none of the tools runs it", w.name)
		return nil, nil
	case contenders[0].tool == contenders[len(contenders)-1].tool:
		log.Printf("%s: only %s runs it, so no other tool checks its output", w.name, contenders[0].tool)
	}
	if err := prepareInputs(ctx, w.inputs, space); err != nil {
		return nil, err
	}
	return race(ctx, w, contenders, opts.runs, space)
}
