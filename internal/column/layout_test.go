package column

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func mustLayout(t *testing.T, format string) *Layout {
	layout, err := CompileLayout(format, 2026)
	require.NoError(t, err)
	return layout
}

func TestLayoutsAgreeWithTime(t *testing.T) {
	instants := randomVector(seeded(1), Of(Datetime), 1000).Wides
	for format, reference := range map[string]string{
		"YYYYMMDDHH24MISS.NS":                "20060102150405.000000000",
		"yyyy-mm-ddThh24:mi:ss.ms":           "2006-01-02T15:04:05.000",
		"DAY, MONTH DD YYYY HH:MI:SS.US AM":  "Monday, January 02 2006 03:04:05.000000 PM",
		`DY DD MON YYYY "at" HH12 PM, 年 DDD`: "Mon 02 Jan 2006 at 03 PM, 年 002",
		"YYYY DDD":                           "2006 002",
	} {
		layout := mustLayout(t, format)
		for _, instant := range instants {
			text := Time(instant).Format(reference)
			require.Equal(t, text, string(layout.Append(nil, instant)))
			parsed, ok := layout.Parse(text)
			require.True(t, ok, text)
			require.Equal(t, text, Time(parsed).Format(reference))
		}
	}
}

// layoutCases want nothing where the text is to be refused.
var layoutCases = []struct{ format, text, want string }{
	{"DD.MM.YYYY", "5.1.2024", "2024-01-05 00:00:00"},
	{"J SSSSS", "2451545 43200", "2000-01-01 12:00:00"},
	{"YYYY HH:MI:SS.US A.M.", "2024 12:00:00.5 a.m.", "2024-01-01 00:00:00.5"},
	{"YYYY-MM-DD D Q W WW", "2024-05-15 4 2 3 20", "2024-05-15 00:00:00"},
	{"YYYY MM MON", "2024 02 Feb", "2024-02-01 00:00:00"},
	{"YYYY MM MON", "2024 02 Mar", ""},
	{"YYYY-MM-DD (YY)", "1999-05-15 (98)", ""},
	{"DD.MM.YYYY", "5.1.24", ""},
	{"DD.MM.YYYY", "00.01.2024", ""},
	{"DD.MM.YYYY", "05.01.2024 ", ""},
	{"YYYYMMDD", "2024115", ""},
	{"YYYY DDD", "2023 366", ""},
	{"YYYY HH24:MI", "2024 10:60", ""},
	{"YYYY HH", "2024 13", ""},
	{"DY YYYY-MM-DD", "Tue 2024-05-15", ""},
	{"J", "9999999", ""},
}

func TestLayoutParse(t *testing.T) {
	for _, c := range layoutCases {
		got := ""
		if instant, ok := mustLayout(t, c.format).Parse(c.text); ok {
			got = string(appendDatetime(nil, instant))
		}
		assert.Equal(t, c.want, got, "%q in %q", c.text, c.format)
	}
}

func TestShortYearsAreCompleted(t *testing.T) {
	assert.Equal(t, 2099, completeYear(99, 100, false, 2026))
	assert.Equal(t, 2049, completeYear(49, 100, true, 2026))
	assert.Equal(t, 1950, completeYear(50, 100, true, 2026))
	assert.Equal(t, 2101, completeYear(1, 100, true, 2050))
}

func TestBadLayoutsAreExplained(t *testing.T) {
	_, err := CompileLayout(`YYYY "at`, 0)
	assert.ErrorContains(t, err, "not closed")
	_, err = CompileLayout("YYYY-XX", 0)
	assert.ErrorContains(t, err, `no token at "XX"`)
}

func FuzzLayout(f *testing.F) {
	for _, c := range layoutCases {
		f.Add(c.format, c.text)
	}
	f.Fuzz(func(t *testing.T, format, text string) {
		layout, err := CompileLayout(format, 2026)
		if err != nil {
			return
		}
		layout.Append(nil, Midnight(firstDay))
		if instant, ok := layout.Parse(text); ok {
			same, inRange := Instant(Time(instant))
			require.True(t, inRange)
			require.Equal(t, same, instant)
			layout.Append(nil, instant)
		}
	})
}
