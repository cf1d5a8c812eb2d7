package explain

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/riffle/riffle/internal/base/display"
	"github.com/riffle/riffle/internal/operator"
)

// writeMermaid draws the plan as a flowchart, with the nodes that the plan added dashed.
func (d description) writeMermaid(w io.Writer) error {
	var chart strings.Builder
	chart.WriteString("flowchart LR\n")
	for i, n := range d.Nodes {
		shape, kind := `("%s<br/>%s")`, n.kind()
		if n.Role != operator.Transformation.String() {
			shape = `[("%s<br/>%s")]`
		} else if n.Serves != "" {
			shape += ":::added"
		}
		if n.Partitions > 1 {
			kind += fmt.Sprintf(" × %d", n.Partitions)
		}
		fmt.Fprintf(&chart, "  n%d"+shape+"\n", i, mermaidText(n.Name), kind)
		for _, in := range n.Inputs {
			label := ""
			if in.Label != "" {
				label = `|"` + mermaidText(in.Label) + `"|`
			}
			fmt.Fprintf(&chart, "  n%d -->%s n%d\n", in.index, label, i)
		}
	}
	chart.WriteString("  classDef added stroke-dasharray: 4 3\n")
	_, err := io.WriteString(w, chart.String())
	return err
}

// mermaidText writes as entity codes whatever Mermaid, Markdown or HTML could act on.
func mermaidText(text string) string {
	var safe strings.Builder
	runes := []rune(display.Line(text))
	isPlain := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	for i, r := range runes {
		isBracket := r == '(' || r == ')' && slices.Contains(runes[:i], '(')
		isInsideWord := strings.ContainsRune("_-", r) && isPlain(i-1) && isPlain(i+1)
		if isPlain(i) || r == ' ' || isBracket || isInsideWord {
			safe.WriteRune(r)
		} else {
			fmt.Fprintf(&safe, "#%d;", r)
		}
	}
	return safe.String()
}
