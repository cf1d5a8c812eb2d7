package report

import (
	"html"
	"math"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/sessionlog"
	"github.com/riffle/riffle/internal/tools/history"
)

// markup would leave an attribute, an element or a script, and begins with a tag short enough for the graph.
const markup = `<b id=in>"'></title></option></svg></script>` +
	`<img id=in src=in.png onerror="console.error(1)"><script>console.error(2)</script>&amp;{{.}}`

// runWith returns a run that has text wherever a log can.
func runWith(text string) *history.Run {
	source, sorter := node(text+"1"), node(text+"2", text+"1", text+"3")
	source.Type, source.Role, source.Rejected = text, text, 1
	source.Phases = []sessionlog.Phase{{Name: text, End: 1}}
	sorter.Serves, sorter.CacheSetBy, sorter.SpillBytes, sorter.CacheToAvoidSpill = text, text, 1<<20, 32<<20
	sorter.Inputs[0].Label, sorter.Inputs[0].Rows = text, new(int64(1234))
	values, started := []history.Value{{Name: text, Value: text, Origin: text}}, time.Date(2024, 1, 31, 2, 0, 0, 0, time.UTC)
	return &history.Run{
		Heading: history.Heading{ID: text, Name: text, Status: text, Started: started, Seconds: 2, Rejected: 1},
		Setup:   history.Setup{File: text, Version: text, Tracing: text, MappingHash: text, MemoryBytes: 64 << 20},
		Error:   text, RejectsFolder: text,
		Nodes: []*history.Node{source, sorter}, Memory: []sessionlog.Sample{{At: 1, Bytes: 32 << 20}},
		Parameters: values, Settings: values, Warnings: []string{text}, Omitted: map[string]int64{text: 1500},
		Rejects: []history.Reject{{Node: text, Field: text, Reason: text, File: text}},
		Events: []history.Event{
			{Time: started, Level: "info", Name: "session.start", Message: "first"},
			{Time: started, Level: "warning", Name: "row.rejected", Node: source.Name, Message: "Second " + text},
			{Time: started, Level: "info", Name: text, Node: sorter.Name, Message: "third"},
			{Time: started, Level: "error", Name: "error", Node: sorter.Name, Message: "fourth"},
			{Time: started, Level: text, Name: "row", Message: "fifth"},
		},
	}
}

func written(t *testing.T, run *history.Run) string {
	var page strings.Builder
	require.NoError(t, Write(&page, run))
	return page.String()
}

func TestTextAddsNoMarkup(t *testing.T) {
	skeleton := func(text string) []string {
		return regexp.MustCompile(`</?\w*|["'>]`).FindAllString(written(t, runWith(text)), -1)
	}
	assert.Equal(t, skeleton("plain"), skeleton(markup))
	assert.Contains(t, html.UnescapeString(written(t, runWith(markup))), "Second "+markup)
}

func TestControlCharactersAreSpeltOut(t *testing.T) {
	page := written(t, runWith("a\x1b[2J\u009b\u202e\x00\xff"))
	assert.NotRegexp(t, `[\x00\x1b\x{9b}\x{202e}]`, page)
	assert.Contains(t, page, `a\x1b[2J\u009b\u202e`)
}

func TestThePolicyAllowsThePagesOwnStyleAndScript(t *testing.T) {
	page := written(t, runWith("plain"))
	for _, tag := range []string{"style", "script"} {
		source := regexp.MustCompile(`(?s)<` + tag + `>(.*)</` + tag + `>`).FindStringSubmatch(page)[1]
		assert.Contains(t, html.UnescapeString(page), tag+"-src "+hash(source)+";")
	}
	assert.NotContains(t, page, " style=", "the policy would block it")
}

func TestAnyNumbersGiveAPage(t *testing.T) {
	for _, seconds := range []float64{0, -1, 5e-324, math.MaxFloat64, -math.MaxFloat64} {
		for _, whole := range []int64{0, -1, math.MaxInt64, math.MinInt64} {
			run := runWith("plain")
			run.Seconds, run.MemoryBytes = seconds, whole
			run.Memory = []sessionlog.Sample{{At: seconds, Bytes: whole}, {At: -seconds, Bytes: 1}}
			for _, n := range run.Nodes {
				n.Seconds, n.SpillBytes, n.Rejected = seconds, whole, whole
				n.Phases = []sessionlog.Phase{{Name: sessionlog.Filling, Start: -seconds, End: seconds}}
			}
			page := written(t, run)
			assert.NotRegexp(t, `="[^"]*(NaN|Inf\b)|(width|height)="-`, page, "%v, %v", seconds, whole)
			assert.Less(t, len(page), 50_000)
		}
	}
}

func TestTicksAreRound(t *testing.T) {
	for seconds, want := range map[axis]string{
		0.004: "0s 500µs 1ms 1.5ms 2ms 2.5ms 3ms 3.5ms", 1.3: "0s 200ms 400ms 600ms 800ms 1s 1.2s", 100: "0s 20s 40s 1m 1m20s",
		200: "0s 30s 1m 1m30s 2m 2m30s 3m", 275: "0s 1m 2m 3m 4m", 4000: "0s 10m 20m 30m 40m 50m 1h", 40000: "0s 2h 4h 6h 8h 10h",
	} {
		var labels []string
		for _, tick := range seconds.Ticks() {
			labels = append(labels, tick.Label)
		}
		assert.Equal(t, want, strings.Join(labels, " "))
	}
}

func TestASampleReachesBackToTheOneBefore(t *testing.T) {
	run := &history.Run{Memory: []sessionlog.Sample{{At: 1, Bytes: 1 << 20}, {At: 4, Bytes: 0}}}
	run.MemoryBytes = 1 << 20
	chart := newMemoryChart(run, 4)
	assert.Equal(t, "M0 100V13.04H25.00V100.00H100.00V100", chart.Line)
	assert.InDelta(t, 13.04, chart.Budget, 0.01)
	run.MemoryBytes = 1 << 30
	assert.Zero(t, newMemoryChart(run, 4).Budget)
}

func TestLongNamesKeepBothEnds(t *testing.T) {
	assert.Equal(t, "0123456789", abridge("0123456789", 10))
	assert.Equal(t, "01234…789a", abridge("0123456789a", 10))
	assert.Equal(t, "顧客…処理", abridge("顧客住所の標準化処理", 10))
}
