package history

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/riffle/riffle/internal/base/display"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/sessionlog"
)

// The forms for a terminal. Every text goes through package display.

const (
	startLayout = "2006-01-02 15:04:05"
	// shownRejects and shownWarnings are how many a summary lists.
	shownRejects, shownWarnings = 10, 20
	// widestCell is where a property's value is cut in a table of differences.
	widestCell = 60
)

// WriteList writes a table of runs.
func WriteList(w io.Writer, runs []*Heading) error {
	rows := [][]string{{"run", "name", "status", "started", "duration", "rows read", "rows written", "rejected"}}
	for _, run := range runs {
		row := []string{run.ID, run.Name, run.Status, run.Started.Format(startLayout), Duration(run.Seconds), "-", "-", "-"}
		if run.HasEnded() {
			row[5], row[7] = humanize.Comma(run.RowsRead), humanize.Comma(run.Rejected)
		}
		if run.HasPublished() {
			row[6] = humanize.Comma(run.RowsWritten)
		}
		rows = append(rows, row)
	}
	return display.Table(w, rows, func(column int) bool { return column >= 4 })
}

// A page gathers text, so that it is written, and can fail, once.
type page struct{ strings.Builder }

func (p *page) line(format string, args ...any) {
	p.WriteString(display.Line(fmt.Sprintf(format, args...)) + "\n")
}

// section writes a title and a table below it, unless that has no rows.
func (p *page) section(title string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	p.line("")
	p.line("%s", title)
	for i := range rows {
		rows[i] = append([]string{""}, rows[i]...)
	}
	_ = display.Table(p, rows, func(int) bool { return false }) // A page takes anything.
}

func (p *page) writeTo(w io.Writer) error {
	_, err := io.WriteString(w, p.String())
	return err
}

// WriteSummary writes what one wants to know first of a run. If that is still going, its
// duration is the time until now.
func WriteSummary(w io.Writer, r *Run, now time.Time) error {
	var p page
	switch r.Status {
	case Killed:
		p.line("%s: killed; its last line came after %s", r.Name, Duration(r.Seconds))
	case Running:
		p.line("%s: running for %s", r.Name, Duration(now.Sub(r.Started).Seconds()))
	default:
		p.line("%s: %s in %s", r.Name, r.Outcome(), Duration(r.Seconds))
	}
	p.line("run %s of %s, started %s; memory %s, %d worker(s)",
		r.ID, r.File, r.Started.Format(startLayout+" -0700"), Size(r.MemoryBytes), r.Workers)
	if r.Error != "" {
		p.WriteString("error: " + display.Text(r.Error) + "\n")
	}
	if r.HasEnded() && len(r.Nodes) > 0 {
		p.line("")
		p.nodes(r.Nodes)
	} else if r.RowsRead > 0 {
		p.line("at least %s rows read, and %s given to targets", humanize.Comma(r.RowsRead), humanize.Comma(r.RowsWritten))
	}
	p.section("Parameters", valueRows(r.Parameters))
	p.section("Settings from the environment", valueRows(r.Settings))
	var warnings [][]string
	for _, warning := range r.Warnings[:min(len(r.Warnings), shownWarnings)] {
		warnings = append(warnings, []string{warning})
	}
	p.section("Warnings"+firstOf(len(warnings), int64(len(r.Warnings))+r.Omitted[sessionlog.Warning.Name]), warnings)
	p.rejects(r)
	p.advice(r.Advice())
	if r.Tracing == sessionlog.Terse.String() {
		p.line("")
		p.line("The log is terse, so it has no parameters, no rejects and less advice.")
	}
	return p.writeTo(w)
}

func firstOf(shown int, all int64) string {
	if int64(shown) >= all {
		return ""
	}
	return fmt.Sprintf(" (the first %d of %s)", shown, humanize.Comma(all))
}

func (p *page) nodes(nodes []*Node) {
	rows := [][]string{{"node", "type", "rows in", "rows out", "rejected", "busy", "waiting", "memory", "spill"}}
	for _, n := range nodes {
		rows = append(rows, []string{
			n.Name, n.Type, humanize.Comma(n.RowsIn), humanize.Comma(n.RowsOut), humanize.Comma(n.Rejected),
			Duration(n.Seconds), Duration(n.WaitSeconds), SizeOrDash(n.PeakBytes), SizeOrDash(n.SpillBytes),
		})
	}
	_ = display.Table(p, rows, func(column int) bool { return column >= 2 }) // A page takes anything.
}

// Size writes bytes with a unit.
func Size(bytes int64) string { return property.Size(bytes).String() }

// SizeOrDash writes bytes for a table, in which 0 would only distract.
func SizeOrDash(bytes int64) string {
	if bytes == 0 {
		return "-"
	}
	return Size(bytes)
}

func valueRows(values []Value) (rows [][]string) {
	for _, v := range values {
		rows = append(rows, []string{v.Name, v.Value, "from " + v.Origin})
	}
	return rows
}

func (p *page) rejects(r *Run) {
	var rows [][]string
	for _, reject := range r.Rejects[:min(len(r.Rejects), shownRejects)] {
		rows = append(rows, []string{reject.Node, reject.Place(), shortened(reject.Reason)})
	}
	p.section("Rejected rows"+firstOf(len(rows), r.Rejected), rows)
	if r.RejectsFolder != "" {
		p.line("  They are kept in %s", r.RejectsFolder)
	}
}

// Place says where the fault is, as far as that is known.
func (r Reject) Place() string {
	var parts []string
	if r.File != "" {
		parts = append(parts, fmt.Sprintf("%s line %d", r.File, r.Line))
	}
	if r.Excerpt != "" {
		parts = append(parts, "row ("+column.Truncate(r.Excerpt, widestCell)+")")
	}
	if r.Field != "" {
		parts = append(parts, "field "+r.Field)
	}
	return strings.Join(parts, ", ")
}

func (p *page) advice(all []Advice) {
	var rows [][]string
	for _, a := range all {
		rows = append(rows, []string{cmp.Or(a.Node, "the run"), a.Finding})
		if a.Cure != "" {
			rows = append(rows, []string{"", a.Cure})
		}
	}
	p.section("Advice", rows)
}

// WriteDiff writes what differs between two runs.
func WriteDiff(w io.Writer, before, after *Run) error {
	var p page
	for i, r := range []*Run{before, after} {
		p.line("%-6s  %s  %s, %s", []string{"before", "after"}[i], r.ID, r.Name, r.Status)
	}
	differences, notCompared := Compare(before, after)
	var same []string
	for _, area := range areas {
		var rows [][]string
		for _, d := range differences {
			if d.Area == area {
				was, is := excerpts(cmp.Or(d.Before, "(none)"), cmp.Or(d.After, "(none)"))
				rows = append(rows, []string{strings.TrimPrefix(d.Node+": "+d.What, ": "), was, "->", is, d.Change})
			}
		}
		p.section(strings.ToUpper(area[:1])+area[1:], rows)
		if rows == nil && area != "run" && !slices.Contains(notCompared, area) {
			same = append(same, area)
		}
	}
	p.line("")
	if same != nil {
		p.line("The same: %s.", strings.Join(same, ", "))
	}
	if notCompared != nil {
		p.line("Not compared, since a log is terse or has no end: %s.", strings.Join(notCompared, ", "))
	}
	return p.writeTo(w)
}

// excerpts cuts two long texts down to where they begin to differ.
func excerpts(a, b string) (string, string) {
	const context = 30
	first, second := []rune(a), []rune(b)
	if max(len(first), len(second)) <= widestCell {
		return a, b
	}
	shared := 0
	for shared < min(len(first), len(second)) && first[shared] == second[shared] {
		shared++
	}
	cut := func(text []rune) string {
		if shared > context {
			text = append([]rune{'…'}, text[shared-context:]...)
		}
		if len(text) > widestCell {
			text = append(text[:widestCell], '…')
		}
		return string(text)
	}
	return cut(first), cut(second)
}
