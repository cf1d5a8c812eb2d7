// Package report writes a run as one HTML page that needs nothing else.
//
// The page's Content-Security-Policy allows its own style and script and nothing
// more, so places and sizes are SVG attributes and never inline styles. The script
// only filters the events. Any Run gives a page, however its log was edited, in
// time that grows about as the Run does.
package report

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/riffle/riffle/internal/base/display"
	"github.com/riffle/riffle/internal/sessionlog"
	"github.com/riffle/riffle/internal/tools/history"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed style.css
	styleSource string
	//go:embed filter.js
	scriptSource string
)

// Write writes the page.
func Write(w io.Writer, run *history.Run) error {
	t, err := template.New("page").Funcs(template.FuncMap{
		"count":    humanize.Comma,
		"duration": history.Duration,
		"size":     history.Size,
		"role":     roleClass,
		"number":   func(x float64) string { return strconv.FormatFloat(x, 'f', 2, 64) },
	}).Parse(withUnixLines(pageSource))
	if err != nil {
		return err
	}
	var html strings.Builder
	if err := t.Execute(&html, newPage(run)); err != nil {
		return err
	}
	// Control characters are spelt out here, once for all text: the page may go to a
	// terminal, and those that turn the direction of writing act in a browser too.
	_, err = io.WriteString(w, display.Text(html.String()))
	return err
}

// withUnixLines undoes what a checkout on Windows may do to the embedded files.
func withUnixLines(source string) string { return strings.ReplaceAll(source, "\r\n", "\n") }

// A page is what the template shows.
type page struct {
	*history.Run
	Policy   string
	Style    template.CSS
	Script   template.JS
	Graph    *graph
	Axis     axis
	Timeline *timeline
	Chart    *memoryChart
	// busiest is the longest that any node was busy.
	busiest float64
}

func newPage(run *history.Run) *page {
	style, script := withUnixLines(styleSource), withUnixLines(scriptSource)
	a := newAxis(run)
	p := &page{
		Run: run, Style: template.CSS(style), Script: template.JS(script),
		Policy: fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; base-uri 'none'; form-action 'none'",
			hash(style), hash(script)),
		Graph: newGraph(run.Nodes), Axis: a, Timeline: newTimeline(run.Nodes, a), Chart: newMemoryChart(run, a),
	}
	for _, n := range run.Nodes {
		p.busiest = max(p.busiest, n.Seconds)
	}
	return p
}

func hash(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

func (p *page) IsTerse() bool { return p.Tracing == sessionlog.Terse.String() }

// BusyShare compares a node's work with the busiest node's, as a percentage.
func (p *page) BusyShare(n *history.Node) float64 { return percent(n.Seconds, p.busiest) }

// Since returns an event's time, in seconds since the run started.
func (p *page) Since(e history.Event) string {
	return strconv.FormatFloat(e.Time.Sub(p.Started).Seconds(), 'f', 3, 64)
}

// WarningCount includes those that Warnings leaves out.
func (p *page) WarningCount() int64 {
	return int64(len(p.Warnings)) + p.Omitted[sessionlog.Warning.Name]
}

// FirstWarnings returns those that head the page. The others are among the events.
func (p *page) FirstWarnings() []string { return p.Warnings[:min(len(p.Warnings), 5)] }

func (p *page) EventNodes() []string {
	return p.choices(func(e history.Event) string { return e.Node })
}

func (p *page) EventNames() []string {
	return p.choices(func(e history.Event) string { return e.Name })
}

func (p *page) choices(of func(history.Event) string) []string {
	seen := map[string]bool{}
	for _, e := range p.Events {
		seen[of(e)] = true
	}
	delete(seen, "")
	return slices.Sorted(maps.Keys(seen))
}
