package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// options are the command line, checked.
type options struct {
	riffle       string
	python       string
	data         string
	generate     string
	rows         int
	runs         int
	workloads    []workload
	scalingCases []scalingCase
	peers        []peer
}

// parseOptions exits on -help and on a flag that cannot be parsed.
func parseOptions(args []string) (options, error) {
	var opts options
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	flags.StringVar(&opts.riffle, "riffle", "", "the riffle `binary`; without it only the peers run")
	flags.StringVar(&opts.python, "python", "python3", "a Python `interpreter` that has Polars")
	flags.StringVar(&opts.data, "data", defaultDataFolder(), "`folder` for generated data, outputs and spill files")
	flags.StringVar(&opts.generate, "generate", "", "only print this input `table`, such as orders or orders.parquet")
	flags.IntVar(&opts.rows, "rows", 5_000_000, "number of orders")
	flags.IntVar(&opts.runs, "runs", 5, "runs of each contender; the median counts")
	only := flags.String("only", "", "`list` of cases and of groups among W, R and S, such as W1,W2,R (default all)")
	peerKeys := flags.String("peers", "", "`list` among duckdb,polars,sort, or none (default all)")
	if err := flags.Parse(args); err != nil {
		return options{}, err
	}
	if flags.NArg() > 0 {
		return options{}, fmt.Errorf("unexpected argument %q", flags.Arg(0))
	}
	if opts.rows < 1 || opts.runs < 1 {
		return options{}, errors.New("-rows and -runs must be at least 1")
	}
	var workloadErr, peerErr error
	opts.workloads, opts.scalingCases, workloadErr = selectCases(splitList(*only))
	opts.peers, peerErr = selectPeers(splitList(*peerKeys))
	return opts, errors.Join(workloadErr, peerErr)
}

// selectCases returns those that are named, or whose group's letter is; all of
// them for no names. Each comes once, in the order of the report.
func selectCases(names []string) (chosen []workload, scalings []scalingCase, err error) {
	known := map[string]bool{}
	isChosen := func(name string) bool {
		group := name[:1]
		known[name], known[group] = true, true
		return len(names) == 0 || slices.ContainsFunc(names, func(n string) bool {
			return strings.EqualFold(n, name) || strings.EqualFold(n, group)
		})
	}
	for _, w := range workloads {
		if isChosen(w.name) {
			chosen = append(chosen, w)
		}
	}
	for _, c := range scalingCases {
		if isChosen(c.name) {
			scalings = append(scalings, c)
		}
	}
	for _, name := range names {
		if !known[strings.ToUpper(name)] {
			return nil, nil, fmt.Errorf("unknown workload %q: "+
				"choose among W1 to W%d, R1 to R%d and S1 to S%d, or a group's letter",
				name, len(plainWorkloads), len(realWorkloads), len(scalingCases))
		}
	}
	return chosen, scalings, nil
}

func defaultDataFolder() string {
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	return filepath.Join(cache, "riffle-bench")
}

func splitList(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }
