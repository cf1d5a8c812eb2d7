package main

import (
	"fmt"
	"strings"
)

// An outcome is everything measured on one workload.
type outcome struct {
	workload workload
	results  []result
}

// ratioColumns divide Riffle's time by that of the fastest of some tools.
var ratioColumns = []struct {
	heading string
	tools   []string
}{
	{"÷ " + duckDBName, []string{duckDBName}},
	{"÷ " + polarsName, []string{polarsName}},
	{"÷ " + gnuSortName, []string{gnuSortName}},
	{"÷ best of DuckDB, Polars", []string{duckDBName, polarsName}},
}

// markdownTable has a row for each of Riffle's cache sizes, and one for each
// peer in its fastest configuration.
func markdownTable(outcomes []outcome) string {
	headings := []string{"Workload", "Contender", "Seconds", "Peak MiB"}
	for _, c := range ratioColumns {
		headings = append(headings, c.heading)
	}
	text := markdownRow(headings) + "|---|---|" + strings.Repeat("--:|", len(headings)-2) + "\n"
	for _, o := range outcomes {
		for _, r := range o.results {
			if best, _ := fastest(o.results, r.tool); r.tool == riffleName || r.variant == best.variant {
				text += markdownRow(o.cells(r))
			}
		}
	}
	return text
}

func (o outcome) cells(r result) []string {
	peak := ""
	if r.peakBytes() > 0 {
		peak = fmt.Sprintf("%.0f", float64(r.peakBytes())/(1<<20))
	}
	cells := []string{
		o.workload.name + " " + o.workload.title, r.label(), fmt.Sprintf("%.3f", r.median().Seconds()), peak,
	}
	for _, c := range ratioColumns {
		ratio := ""
		if rival, found := fastest(o.results, c.tools...); found && r.tool == riffleName {
			ratio = fmt.Sprintf("%.2f", r.median().Seconds()/rival.median().Seconds())
		}
		cells = append(cells, ratio)
	}
	return cells
}

func markdownRow(cells []string) string { return "| " + strings.Join(cells, " | ") + " |\n" }

// conditions says what was measured, and on what.
func conditions(tools []tool, opts options, host machine) string {
	versions := make([]string, len(tools))
	for i, t := range tools {
		versions[i] = t.name + " " + t.version
	}
	return fmt.Sprintf("%s. %d rows, median of %d. Cores: %d, %s, %s.",
		strings.Join(versions, ", "), opts.rows, opts.runs, host.cores, host.cpu, host.platform)
}
