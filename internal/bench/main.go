// Command bench times Riffle against DuckDB, Polars and GNU sort, checks that
// their outputs agree, and prints a Markdown table.
//
//	go run ./internal/bench -riffle bin/riffle -only W1,W2 -rows 1000000
//
// Each figure is for a whole process, from CSV in the page cache to CSV.
// Riffle syncs its output before it exits; the peers do not. A new workload is
// an entry in workloads.go and a file in mappings/.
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

// benchmark stops at the first workload that fails, and reports those before it.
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
	var outcomes []outcome
	for _, w := range opts.workloads {
		var results []result
		if results, err = runWorkload(ctx, w, tools, opts, space); err != nil {
			err = fmt.Errorf("%s: %w", w.name, err)
			break
		}
		outcomes = append(outcomes, outcome{w, results})
	}
	if len(outcomes) > 0 {
		fmt.Printf("%s\n%s\n", markdownTable(outcomes), conditions(tools, opts, thisMachine(ctx)))
	}
	if errors.Is(err, errDisagreement) {
		return err
	}
	return errors.Join(err, os.RemoveAll(space.scratch))
}

func runWorkload(ctx context.Context, w workload, tools []tool, opts options, space workspace) ([]result, error) {
	var contenders []contender
	for _, t := range tools {
		more, err := t.contenders(w, space)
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
	if err := prepareInputs(ctx, w.inputs, opts.rows, space); err != nil {
		return nil, err
	}
	return race(ctx, w, contenders, opts.runs, space)
}
