// Package explain describes a plan: its nodes, what was inserted or dropped and
// why, and where each target's fields come from.
package explain

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/plan"
	"github.com/riffle/riffle/internal/plan/stages"
)

// Formats lists the forms in which a plan can be written.
var Formats = []string{"text", "mermaid", "json"}

type description struct {
	Name        string   `json:"name"`
	MemoryBytes int64    `json:"memoryBytes"`
	Partitions  int      `json:"partitions"`
	Notes       []string `json:"notes,omitempty"`
	Nodes       []node   `json:"nodes"`
	// Stages is set for a cluster.
	Stages []stage `json:"stages,omitempty"`
}

type stage struct {
	How      string   `json:"how"`
	IsSingle bool     `json:"singleTask"`
	Nodes    []string `json:"nodes"`
	Notes    []string `json:"notes,omitempty"`
}

type node struct {
	Name string `json:"name"`
	Role string `json:"role" mask:"no"`
	Type string `json:"type"`
	// Serves is set on a node that the plan added.
	Serves     string    `json:"serves,omitempty"`
	Inputs     []input   `json:"inputs,omitempty"`
	Partitions int       `json:"partitions"`
	CacheBytes int64     `json:"cacheBytes,omitempty"`
	Notes      []string  `json:"notes,omitempty"`
	Outputs    []output  `json:"outputs,omitempty"`
	Lineage    []lineage `json:"lineage,omitempty"`
}

type input struct {
	Node string `json:"node"`
	// Label names a router's group, or says "lookup", "call" or "after".
	Label string `json:"label,omitempty"`
	// index is the node's place in the description. Masked names may be alike.
	index int
}

type output struct {
	Name          string  `json:"name"`
	Fields        []field `json:"fields"`
	Order         string  `json:"order,omitempty"`
	PartitionedBy string  `json:"partitionedBy,omitempty"`
}

type field struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// Write describes a plan that has no errors, in one of Formats. cut is nil for the local engine.
func Write(w io.Writer, p *plan.Plan, cut *stages.Cut, format string) error {
	d := describe(p, cut)
	mask(reflect.ValueOf(&d).Elem(), p.Masker().Text)
	switch format {
	case "json":
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		return encoder.Encode(d)
	case "mermaid":
		return d.writeMermaid(w)
	}
	return d.writeText(w)
}

// mask hides secrets in every text of a description, since a parameter may stand in any name.
func mask(v reflect.Value, redact func(string) string) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(redact(v.String()))
	case reflect.Slice:
		for i := range v.Len() {
			mask(v.Index(i), redact)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if v.Type().Field(i).Tag.Get("mask") != "no" {
				mask(v.Field(i), redact)
			}
		}
	}
}

func describe(p *plan.Plan, cut *stages.Cut) description {
	d := description{Name: p.Name, MemoryBytes: p.Memory, Partitions: p.Settings.Partitions}
	for _, s := range p.FromEnvironment {
		d.Notes = append(d.Notes, s.String())
	}
	indexes := map[*plan.Node]int{}
	for i, n := range p.Nodes {
		indexes[n] = i
	}
	for _, n := range p.Nodes {
		d.Nodes = append(d.Nodes, describeNode(n, indexes))
	}
	isDivided := func(n node) bool { return n.Partitions > 1 || n.Type == "partitioner" }
	if cut != nil {
		d.Stages = describeStages(cut)
	} else if p.Settings.Partitions > 1 && !slices.ContainsFunc(d.Nodes, isDivided) {
		d.Notes = append(d.Notes, "no node has an explicit partition, so the rows stay one stream that runs on every core, "+
			"and no hash partitioner or collector is needed")
	}
	return d
}

func describeStages(cut *stages.Cut) (all []stage) {
	for _, s := range cut.Stages {
		d := stage{How: s.How, IsSingle: s.IsSingle(), Nodes: append([]string{}, s.Nodes...)}
		for _, target := range slices.Sorted(maps.Keys(s.PartFiles)) {
			d.Notes = append(d.Notes, fmt.Sprintf("each task writes a part of %s, in the folder %s", target, s.PartFiles[target]))
		}
		all = append(all, d)
	}
	for _, x := range cut.Crossings {
		note := fmt.Sprintf("%s is shuffled from stage %d", x.Stream.Name, x.From+1)
		if x.IsWhole {
			note = fmt.Sprintf("%s comes whole from stage %d", x.Stream.Name, x.From+1)
		}
		if notes := &all[x.To].Notes; !slices.Contains(*notes, note) {
			*notes = append(*notes, note)
		}
	}
	return all
}

func describeNode(n *plan.Node, indexes map[*plan.Node]int) node {
	d := node{
		Name: n.Name, Role: n.Role.String(), Type: n.Type,
		Partitions: len(n.Parts), CacheBytes: n.CacheBytes, Notes: slices.Clone(n.Notes),
	}
	if n.Serves != nil {
		d.Serves = n.Serves.Name
	}
	for _, link := range n.Links() {
		d.Inputs = append(d.Inputs, input{link.From.Name, link.Label, indexes[link.From]})
	}
	if len(n.Parts) == 0 {
		return d
	}
	for _, out := range n.Parts[0].Leaving {
		d.Outputs = append(d.Outputs, describeOutput(out.Stream))
		if n.Serves != nil {
			break
		}
	}
	for _, c := range n.Parts[0].Written {
		l := lineage{field: field{c.Name, c.Type.String()}, Sources: []string{}}
		if c.From >= 0 {
			l.trace(n.Parts[0].Inputs[0].Schema[c.From].Origin)
		}
		d.Lineage = append(d.Lineage, l)
	}
	return d
}

func describeOutput(s operator.Stream) output {
	out := output{Name: s.Name, Order: column.DescribeKeys(s.Schema, s.Order)}
	for _, f := range column.Pick(s.Schema, s.Schema.Visible()) {
		out.Fields = append(out.Fields, field{f.Name, f.Type.String()})
	}
	if out.Order != "" && s.OrderRestarts && s.HasCommits {
		out.Order += ", in each transaction"
	}
	if len(s.Partitioning.Keys) > 0 {
		out.PartitionedBy = s.Partitioning.Method + " on " + column.DescribeKeys(s.Schema, s.Partitioning.Keys)
	}
	return out
}

// A lineage says where one column of a target comes from.
type lineage struct {
	field
	// Steps lists the fields that are computed on the way, the last first.
	Steps []step `json:"steps,omitempty"`
	// Sources lists the fields that are read or generated, as node.field.
	Sources []string `json:"sources"`
}

type step struct {
	Field      string `json:"field"`
	Expression string `json:"expression"`
}

// trace visits each origin once, since a variable may use itself.
func (l *lineage) trace(last *column.Origin) {
	seen := map[*column.Origin]bool{nil: true}
	var visit func(*column.Origin)
	visit = func(o *column.Origin) {
		if seen[o] {
			return
		}
		seen[o] = true
		name := o.Node + "." + o.Field
		if o.How != "" {
			l.Steps = append(l.Steps, step{name, o.How})
		} else if len(o.From) == 0 && !slices.Contains(l.Sources, name) {
			l.Sources = append(l.Sources, name)
		}
		for _, from := range o.From {
			visit(from)
		}
	}
	visit(last)
}
