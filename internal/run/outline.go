package run

import (
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/riffle/riffle/internal/config/compose"
	"github.com/riffle/riffle/internal/plan"
	"github.com/riffle/riffle/internal/sessionlog"
	"github.com/riffle/riffle/mapping"
)

// How the mapping itself is told in the log.

// outline gives the rows on each link too, once the engine has run.
func (r *runner) outline(n *plan.Node) sessionlog.Outline {
	o := sessionlog.Outline{Name: n.Name, Type: n.Type, Role: n.Role.String()}
	if n.Serves != nil {
		o.Serves = n.Serves.Name
	}
	for _, link := range n.Links() {
		logged := sessionlog.Link{From: link.From.Name, Label: link.Label}
		if r.engine != nil && len(link.Edges) > 0 {
			logged.Rows = new(r.engine.Rows(link))
		}
		o.Inputs = append(o.Inputs, logged)
	}
	return o
}

func (r *runner) definitions() []sessionlog.Definition {
	definitions := make([]sessionlog.Definition, len(r.plan.Nodes))
	for i, n := range r.plan.Nodes {
		definitions[i] = sessionlog.Definition{Outline: r.outline(n), Properties: r.properties(n.Properties())}
		delete(definitions[i].Properties, "name")
	}
	return definitions
}

// properties returns each member of an object, which may be nil, as JSON text.
func (r *runner) properties(object *mapping.Value) map[string]string {
	texts := map[string]string{}
	if object != nil {
		for _, m := range object.Members {
			texts[m.Name] = compose.Inline(r.masked(m.Value))
		}
	}
	return texts
}

func (r *runner) masked(v *mapping.Value) *mapping.Value {
	masked := &mapping.Value{Kind: v.Kind, Text: r.log.Redact(v.Text)}
	for _, item := range v.Items {
		masked.Items = append(masked.Items, r.masked(item))
	}
	for _, m := range v.Members {
		masked.Members = append(masked.Members, mapping.Member{Name: m.Name, Value: r.masked(m.Value)})
	}
	return masked
}

// fingerprint is of the masked text, so that it tells nothing of a password.
func fingerprint(nodes []sessionlog.Definition, settings map[string]string) string {
	var digest xxhash.Digest
	digest.Reset()
	for _, n := range nodes {
		if n.Serves == "" {
			_, _ = fmt.Fprintf(&digest, "%q %q\n", n.Name, n.Properties) // A digest takes anything.
		}
	}
	_, _ = fmt.Fprintf(&digest, "%q", settings)
	return fmt.Sprintf("%016x", digest.Sum64())
}
