package main

import (
	"fmt"
	"strconv"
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

// tables returns those of the two tables that have rows, each before an empty line.
func tables(outcomes []outcome, scalings []scalingOutcome) string {
	var text string
	if len(outcomes) > 0 {
		text += markdownTable(outcomes) + "\n"
	}
	if len(scalings) > 0 {
		text += scalingTable(scalings) + "\n"
	}
	return text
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
	cells := []string{
		o.workload.name + " " + o.workload.title, r.label(), fmt.Sprintf("%.3f", r.median().Seconds()), peakCell(r),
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

// A scalingOutcome is everything measured on one scaling case.
type scalingOutcome struct {
	scalingCase
	results []scalingResult
}

// scalingTable has a row for each setting. A ratio divides the time per row by
// that of the case's first setting.
func scalingTable(outcomes []scalingOutcome) string {
	text := markdownRow([]string{"Riffle alone", "Setting", "Runs", "Milliseconds", "Peak MiB", "Time per row ÷ the first"}) +
		"|---|---|--:|--:|--:|--:|\n"
	for _, o := range outcomes {
		for i, r := range o.results {
			ratio := ""
			if i > 0 {
				ratio = fmt.Sprintf("%.2f", r.secondsPerRow()/o.results[0].secondsPerRow())
			}
			text += markdownRow([]string{
				o.name + " " + o.title, r.variant, strconv.Itoa(len(r.samples)),
				fmt.Sprintf("%.1f", r.median().Seconds()*1000), peakCell(r.result), ratio,
			})
		}
	}
	return text
}

func peakCell(r result) string {
	if r.peakBytes() == 0 {
		return ""
	}
	return fmt.Sprintf("%.0f", float64(r.peakBytes())/(1<<20))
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
