package expression

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/expression/syntax"
)

func chain(n int, link, separator string) string {
	links := make([]string, n)
	for i := range links {
		links[i] = fmt.Sprintf(link, i)
	}
	return strings.Join(links, separator)
}

func TestLongExpressionsWork(t *testing.T) {
	examples{
		chain(1500, "n = %d", " OR "): "true|true|false",
		chain(300, "IIF(n = %[1]d, 'v%[1]d', ", "") + "''" + strings.Repeat(")", 300): "v299||",
		"IN(n, " + chain(40_000, "%d", ",") + ")":                                     "true|true|false",
		"DECODE(n, " + chain(5000, "%[1]d, -%[1]d", ",") + ")":                        "-299|-1499|NULL",
	}.checkIn(t, false, "n integer: 299|1499|-1")
}

func TestLongChainNeedsFewVectors(t *testing.T) {
	tb := newTable(t, false, "n integer: 1|-1")
	f := NewFrame(longestInTests)
	for _, text := range []string{chain(1500, "n = %d", " OR "), chain(1500, "n * %d", " + ")} {
		outcome(f, mustCompile(t, tb.compiler(false), text), tb.batch)
	}
	assert.Less(t, len(f.stack), 10)
}

func TestHugeExpressionsAreRefusedQuickly(t *testing.T) {
	tb := newTable(t, false, "n integer: 1")
	for text, want := range map[string]string{
		strings.Repeat("n+", 60_000) + "n":                                 "more than 100000 names",
		strings.Repeat("n+", 49_000) + "n":                                 "nested more than 2000 deep",
		strings.Repeat("n<", 49_000) + "n":                                 "nested more than 2000 deep",
		strings.Repeat("(", 40_000) + "n" + strings.Repeat(")", 40_000):    "nested more than 2000 deep",
		strings.Repeat("ABS(", 2500) + "n" + strings.Repeat(")", 2500):     "nested more than 2000 deep",
		strings.Repeat("- ", 90_000) + "n":                                 "nested more than 2000 deep",
		strings.Repeat("-+", 40) + strings.Repeat("(-+-+-+-+", 9000) + "n": "nested more than 2000 deep",
		"IN(n, " + chain(40_000, "field%d", ",") + ")":                     "unknown field",
		"IN(n, " + chain(20_000, "func%d()", ",") + ")":                    "unknown function",
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, faults := tb.compiler(false).Compile(text)
		runtime.ReadMemStats(&after)
		require.NotEmpty(t, faults, want)
		assert.ErrorContains(t, faults[0], want)
		assert.Less(t, len(faults[0].Error()), 600)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(2000*len(text)), "the work for %q outgrows the text", want)
	}
}

func TestFieldsWithReservedNamesArePrintedInBackticks(t *testing.T) {
	for name := range reserved {
		assert.Equal(t, "`"+name+"`", syntax.Field(name).String())
	}
}
