package compose

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/mapping"
)

func TestFormatReadsBackAndFitsItsLines(t *testing.T) {
	var fields []Object
	var names []string
	for i := range 40 {
		names = append(names, fmt.Sprintf("field \"%d\" <&>", i))
		fields = append(fields, Node(names[i], "string").Set("width", Number(i)).Set("trim", Bool(true)))
	}
	source := Node("in", "csv").Objects("fields", fields...).Set("select", Texts(names...)).Text("path", "a.csv")
	root := NewObject().Text("name", "$$plain").Objects("sources", source)
	text := Format(root)
	for line := range strings.Lines(string(text)) {
		assert.LessOrEqual(t, len(line), lineWidth+len("]},\n"), line)
	}
	m, err := mapping.Parse("made.json", text)
	require.NoError(t, err)
	assert.Equal(t, Inline(root.Value), Inline(m.Root))
	assert.Equal(t, "$$$$plain", m.Root.Get("name").Text)
}
