package sessionlog

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "rewrite the table of events in docs/logs.md")

// Package session's tests hold every line that they log against Events.
func TestTheManualListsEveryEventAndItsFields(t *testing.T) {
	const path, head = "../../docs/logs.md", "| Event | From level | Fields | Meaning |\n|---|---|---|---|\n"
	table := head
	for _, e := range Events {
		var fields []string
		for _, name := range e.Fields {
			fields = append(fields, "`"+name+"`")
		}
		table += fmt.Sprintf("| `%s` | `%s` | %s | %s |\n", e.Name, e.Tracing, strings.Join(fields, ", "), e.Help)
	}
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	prose, _, _ := strings.Cut(string(page), head)
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(prose+table), 0o644))
		return
	}
	assert.Equal(t, prose+table, string(page), "run: go test ./internal/sessionlog -update")
}
