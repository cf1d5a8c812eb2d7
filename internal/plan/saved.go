package plan

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/property"
	"github.com/riffle/riffle/internal/suggest"
	"github.com/riffle/riffle/mapping"
)

// Name returns the name of a job: its task's or else its mapping's, which is the
// file's unless it gives one.
func Name(m *mapping.Mapping) string {
	root := cmp.Or(m.Task, m.Root)
	return cmp.Or(nameOf(root), stem(root.Position.File))
}

// CheckSaved checks a value that is to be saved for a job, and returns its name
// and text as a run would write them.
func CheckSaved(m *mapping.Mapping, name, text string) (string, string, error) {
	var d document
	(&property.Decoder{}).Peek(m.Root, &d)
	types := map[string]string{}
	var names []string
	for _, p := range d.Parameters {
		if p.Variable != "" {
			names, types[p.Name.Value] = append(names, p.Name.Value), p.Type.Value
		}
	}
	for _, written := range d.Transformations {
		var node struct {
			Type    string `json:"type" help:"The kind of node."`
			Counter string `json:"counter" help:"A counter that is saved apart."`
		}
		if (&property.Decoder{}).Peek(written, &node); strings.EqualFold(node.Type, "sequence") && written.Get("persist") != nil && node.Counter == "" {
			names, types[nameOf(written)] = append(names, nameOf(written)), "bigint"
		}
	}
	for _, declared := range names {
		if !strings.EqualFold(declared, name) {
			continue
		}
		t, err := column.ParseType(types[declared])
		if err != nil {
			return "", "", fmt.Errorf("%s: %w", declared, err)
		}
		value := column.NewVector(t, 1)
		if err := value.Parse(0, text, column.Rules{}, &column.Arena{}); err != nil {
			return "", "", fmt.Errorf("%s: %w; write it as in %s", declared, err, exampleOf(t))
		}
		return declared, value.Text(0), nil
	}
	return "", "", fmt.Errorf("%s saves no value %q; %s", Name(m), name, suggest.Advice(name, names, "saved values"))
}
