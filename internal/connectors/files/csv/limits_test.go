package csv_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/testkit/filestest"
	"github.com/riffle/riffle/session"
)

// endless repeats a text for ever, so a run that reads on to the end never returns.
type endless struct {
	text string
	at   int
}

func (e *endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i], e.at = e.text[e.at], (e.at+1)%len(e.text)
	}
	return len(p), nil
}

func TestEndlessInputIsRefused(t *testing.T) {
	for name, c := range map[string]struct{ start, rest, message string }{
		"an unclosed quote": {
			"a,b\n1,2\n\"x,2\n", "1,2\n", "line 3: the row is longer than the limit of 128KB; if a quote in it is never closed",
		},
		"an unclosed quote in row 1": {
			"a,b\n\"x,2\n", "1,2\n", "line 2: the row is longer than the limit of 128KB; if a quote",
		},
		"an unclosed quote in a header": {"\"a,b\n", "1,2\n", "line 1: the row is longer than the limit of 8MB; if a quote"},
		"no line end": {
			"a,b\n1,2\n", ",", "line 3: the row is longer than the limit of 128KB; check the line ends",
		},
		"too many columns": {
			strings.Repeat("a,", 10_000) + "b\n", "1\n", "line 1: the row has more than 10000 values",
		},
	} {
		t.Run(name, func(t *testing.T) {
			stdin := io.MultiReader(strings.NewReader(c.start), &endless{text: c.rest})
			job := filestest.Copy{Source: `"path": "-"`, Session: `"memory": "1MB", "stopOnErrors": 0`, Stdin: stdin}
			require.ErrorContains(t, job.Run(t).Err, "standard input "+c.message)
		})
	}
}

func TestTheRowLimitHoldsWhereverTheRowStands(t *testing.T) {
	job := filestest.Copy{Session: `"memory": "1MB"`}
	for _, before := range []int{0, 1, 50_000} {
		text := "a\n" + strings.Repeat("1\n", before) + strings.Repeat("x", 128<<10)
		filestest.Given(t, text+"\n2\n")
		assert.True(t, text+"\n2\n" == job.Run(t).Rows(t))
		filestest.Given(t, text+"too long\n2\n")
		require.ErrorContains(t, job.Run(t).Err, fmt.Sprintf("line %d: the row is longer", before+2))
	}
}

func TestTheColumnLimit(t *testing.T) {
	row := strings.Repeat("1,", 9999) + "1"
	filestest.Given(t, row+"\n")
	job := filestest.Copy{Source: `"header": false`, Target: `"header": false`}
	assert.True(t, row+"\n" == job.Run(t).Rows(t))
	filestest.Given(t, row+",1\n")
	require.ErrorContains(t, job.Run(t).Err, "line 1: the row has more than 10000 values")
	filestest.Given(t, "1,2\n"+row+",1\n")
	require.ErrorContains(t, job.Run(t).Err, "line 2: the row has more than 10000 values")
}

func TestAStrayQuoteNeverTakesOtherRowsWithIt(t *testing.T) {
	job := filestest.Copy{Target: `"path": "out.csv"`, Session: `"stopOnErrors": 0`}
	messages := map[string]string{"3,4\n": "is never closed", "3,4\n\"y\",5\n": "the next quote, on a later line"}
	for rest, message := range messages {
		filestest.Given(t, "a,b\n1,2\n\"x,2\n"+rest)
		err := job.Run(t).Err
		require.ErrorContains(t, err, "in.csv line 3: a quote opens a value here")
		require.ErrorContains(t, err, message)
		assert.Empty(t, filestest.Written(t))
	}
	filestest.Given(t, "a,b\n\"x\"y,2\n3,4\n\"z,5\n")
	assert.Equal(t, int64(2), job.Run(t).Nodes[0].Rejected)
	assert.Equal(t, map[string]string{"out.csv": "a,b\n3,4\n"}, filestest.Written(t))
}

func TestErrorsKeepTheirLinesAndOrderWithAnyWorkers(t *testing.T) {
	var text, rejects strings.Builder
	var lines []int
	for row := range 30_000 {
		if row%7001 == 7000 {
			lines = append(lines, 2+2*row)
			bad := fmt.Sprintf("\"a\r\nb\",x%d\r\n", row)
			text.WriteString(bad)
			rejects.WriteString(bad)
		} else {
			fmt.Fprintf(&text, "\"a\r\nb\",%d\r\n", row)
		}
	}
	for _, workers := range []int{1, 2, 7} {
		filestest.Given(t, "a,b\r\n"+text.String())
		o := filestest.Copy{Source: textAndNumber, Session: `"stopOnErrors": 0`, Workers: workers}.Run(t)
		require.Equal(t, session.Rejected, o.Status)
		kept, err := os.ReadFile(filepath.Join(o.Rejects, "in.csv"))
		require.NoError(t, err)
		assert.Equal(t, "a,b\r\n"+rejects.String(), string(kept))

		filestest.Given(t, "a,b\r\n"+text.String()+"\"never\nclosed\n")
		o = filestest.Copy{Source: textAndNumber, Session: `"stopOnErrors": 4`, Workers: workers}.Run(t)
		require.ErrorContains(t, o.Err, fmt.Sprintf("in.csv line %d, field b", lines[3]))
	}
}

func TestFootersAndRowNumbersAcrossBlocks(t *testing.T) {
	var text, want strings.Builder
	for row := 1; row <= 30_000; row++ {
		fmt.Fprintf(&text, "%d\n", row)
		fmt.Fprintf(&want, "%d,%d\n", row, row)
	}
	filestest.Given(t, "a\n"+text.String()+strings.Repeat("a line of the footer\n", 3000))
	out := filestest.Copy{Source: `"skipFooterRows": 3000, "rowNumberField": "n"`, Workers: 7}.Run(t).Rows(t)
	assert.True(t, "a,n\n"+want.String() == out)
}

func TestTheFirstRowsDecideNothing(t *testing.T) {
	filestest.Given(t, "n\n"+strings.Repeat("5\n", 2000)+"5.0625\n")
	o := filestest.Run(t, `{
		"sources": [{"name": "in", "type": "csv", "path": "in.csv", "fields": [{"name": "n", "type": "decimal(9,4)"}]}],
		"transformations": [{"name": "sum", "type": "aggregator", "input": "in",
			"fields": [{"name": "n", "expression": "SUM(n)"}]}],
		"targets": [{"name": "out", "type": "csv", "input": "sum", "path": "-"}]}`, nil)
	assert.Equal(t, "n\n10005.0625\n", o.Rows(t))
}
