package property

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/mapping"
)

// parametersOf takes names and values by turns, and adds Later, which has no value.
func parametersOf(pairs ...string) *Parameters {
	ps := &Parameters{List: []*Parameter{{Name: "Later"}}}
	for i := 0; i < len(pairs); i += 2 {
		value := column.NewVector(column.Of(column.String), 1)
		value.Strings[0] = pairs[i+1]
		ps.List = append(ps.List, &Parameter{Name: pairs[i], Value: value, Known: true})
	}
	return ps
}

var expansions = map[string]string{
	"$$A": "1", "$$a/$$AB.csv": "1/$$A.csv", "$${A}B": "1B", "$$Année!": "2024!", "$$A$$A": "11", "$A": "$A",
	"$$$$A": "$$A", "$$$$$$A": "$$1", "5$$": "5$$", "$$ A": "$$ A", "$$1": "$$1", "$${}": "$${}", "$${A": "$${A",
}

func TestParametersAreExpandedOnce(t *testing.T) {
	ps := parametersOf("A", "1", "AB", "$$A", "année", "2024")
	for text, want := range expansions {
		var report Report
		got, known := ps.Expand(text, mapping.Position{}, &report)
		assert.True(t, known, text)
		assert.Equal(t, want, got, text)
		assert.Empty(t, report.Findings(), text)
	}
}

func TestATextIsUnknownWithoutAllItsParameters(t *testing.T) {
	ps := parametersOf("Day", "1", "Half", strings.Repeat("x", longestExpansion/2))
	for text, want := range map[string]string{
		"$$Later":            `\A\z`,
		"$$Dy":               `did you mean "Day"`,
		"$$Day_2.csv":        `write \$\$\{Day\}_2`,
		"$$Half$$Half$$Half": "more than 1MB",
	} {
		var report Report
		_, known := ps.Expand(text, mapping.Position{}, &report)
		assert.False(t, known, text)
		assert.Regexp(t, want, report.Findings().Error())
	}
}

func FuzzExpand(f *testing.F) {
	for text := range expansions {
		f.Add(text)
	}
	ps := parametersOf("A", "1")
	f.Fuzz(func(t *testing.T, text string) {
		ps.Expand(text, mapping.Position{}, &Report{})
		got, known := ps.Expand(strings.ReplaceAll(text, "$$", "$$$$"), mapping.Position{}, &Report{})
		require.True(t, known)
		require.Equal(t, text, got)
	})
}
