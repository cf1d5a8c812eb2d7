package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// The tools' names in the report.
const (
	riffleName  = "Riffle"
	duckDBName  = "DuckDB"
	polarsName  = "Polars"
	gnuSortName = "GNU sort"
)

// A tool is an installed program that takes part.
type tool struct {
	name    string
	version string
	program string // an absolute path
	// contenders lists the ways in which the tool runs a workload: none if it cannot.
	contenders func(program string, w workload, space workspace) ([]contender, error)
}

// A contender is one tool, in one configuration, set up for one workload.
type contender struct {
	tool    string
	variant string // a cache size or an engine, if the tool has several
	// run writes the workspace's output once.
	run func(ctx context.Context) (sample, error)
	// verify, if set, judges the output alone: no other contender has the same input.
	verify func(outputPath string) error
}

func (c contender) label() string { return strings.TrimSuffix(c.tool+", "+c.variant, ", ") }

// A peer is a program that Riffle is compared with, if it is installed.
type peer struct {
	key  string // as in the -peers flag
	find func(ctx context.Context, opts options) (tool, error)
}

var peers = []peer{{"duckdb", findDuckDB}, {"polars", findPolars}, {"sort", findGNUSort}}

// findTools returns the requested peers that are installed, then Riffle. A peer
// comes first so that its output is the reference.
func findTools(ctx context.Context, opts options) ([]tool, error) {
	var tools []tool
	for _, p := range opts.peers {
		t, err := p.find(ctx, opts)
		if err != nil {
			log.Printf("%s is missing and left out: %v", p.key, err)
			continue
		}
		tools = append(tools, t)
	}
	if opts.riffle != "" {
		t, err := findRiffle(ctx, opts)
		if err != nil {
			return nil, err
		}
		tools = append(tools, t)
	}
	if len(tools) == 0 {
		return nil, errors.New("nothing to measure: give -riffle, or install a peer")
	}
	return tools, nil
}

// selectPeers returns the named peers: all for no names, and none for "none".
func selectPeers(keys []string) ([]peer, error) {
	if len(keys) == 0 {
		return peers, nil
	}
	var selected []peer
	for _, key := range keys {
		i := slices.IndexFunc(peers, func(p peer) bool { return strings.EqualFold(p.key, key) })
		if i >= 0 {
			selected = append(selected, peers[i])
		} else if key != "none" {
			return nil, fmt.Errorf("unknown peer %q: choose among duckdb, polars and sort, or none", key)
		}
	}
	return selected, nil
}

// probe finds a program and runs it. It returns the program's absolute path
// and the first line that it printed.
func probe(ctx context.Context, program string, args ...string) (path, line string, err error) {
	if path, err = exec.LookPath(program); err != nil {
		return "", "", err
	}
	if path, err = filepath.Abs(path); err != nil {
		return "", "", err
	}
	out, err := exec.CommandContext(ctx, path, args...).Output()
	if err != nil {
		return path, "", fmt.Errorf("%s %q: %w", path, args, err)
	}
	line, _, _ = strings.Cut(string(out), "\n")
	return path, strings.TrimSpace(line), nil
}
