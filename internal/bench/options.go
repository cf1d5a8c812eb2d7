package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// options are the command line, checked.
type options struct {
	riffle    string
	python    string
	data      string
	generate  string
	rows      int
	runs      int
	workloads []workload
	peers     []peer
}

// parseOptions exits on -help and on a flag that cannot be parsed.
func parseOptions(args []string) (options, error) {
	var opts options
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	flags.StringVar(&opts.riffle, "riffle", "", "the riffle `binary`; without it only the peers run")
	flags.StringVar(&opts.python, "python", "python3", "a Python `interpreter` that has Polars")
	flags.StringVar(&opts.data, "data", defaultDataFolder(), "`folder` for generated data, outputs and spill files")
	flags.StringVar(&opts.generate, "generate", "", "only print this input `table`, such as orders")
	flags.IntVar(&opts.rows, "rows", 5_000_000, "number of orders")
	flags.IntVar(&opts.runs, "runs", 5, "runs of each contender; the median counts")
	only := flags.String("only", "", "`list` of workloads, such as W1,W2 (default all)")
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
	opts.workloads, workloadErr = selectWorkloads(splitList(*only))
	opts.peers, peerErr = selectPeers(splitList(*peerKeys))
	return opts, errors.Join(workloadErr, peerErr)
}

func defaultDataFolder() string {
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	return filepath.Join(cache, "riffle-bench")
}

func splitList(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }
