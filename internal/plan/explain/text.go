package explain

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/riffle/riffle/internal/base/display"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/operator"
)

var lineBreak = regexp.MustCompile(`\s*\n\s*`)

func (d description) writeText(w io.Writer) error {
	var text strings.Builder
	line := func(format string, args ...any) { text.WriteString(display.Line(fmt.Sprintf(format, args...)) + "\n") }
	line("%s: memory %s, %s", d.Name, property.Size(d.MemoryBytes), english.Plural(d.Partitions, "partition", ""))
	for _, note := range d.Notes {
		line("  note:    %s", note)
	}
	for _, n := range d.Nodes {
		line("")
		line("%s: %s", n.Name, n.heading())
		for _, note := range n.Notes {
			line("  note:    %s", note)
		}
		for _, out := range n.Outputs {
			if len(n.Outputs) > 1 {
				line("  output:  %s", out.Name)
			}
			if n.Serves == "" {
				line("  fields:  %s", out.describeFields())
			}
			if out.Order != "" {
				line("  order:   %s", out.Order)
			}
			if out.PartitionedBy != "" {
				line("  divided: %s", out.PartitionedBy)
			}
		}
		for _, l := range n.Lineage {
			line("  %s %s ← %s", l.Name, l.Type, l.describeSources())
			for _, s := range l.Steps {
				line("      %s = %s", s.Field, lineBreak.ReplaceAllString(strings.TrimSpace(s.Expression), " "))
			}
		}
	}
	for i, s := range d.Stages {
		line("")
		line("stage %d: %s", i+1, s.How)
		if len(s.Nodes) > 0 {
			line("  nodes:   %s", strings.Join(s.Nodes, ", "))
		}
		for _, note := range s.Notes {
			line("  note:    %s", note)
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func (n node) kind() string {
	if n.Role == operator.Transformation.String() {
		return n.Type
	}
	return n.Type + " " + n.Role
}

func (n node) heading() string {
	heading := n.kind()
	for i, in := range n.Inputs {
		word := " and "
		if i == 0 {
			word = " of "
		}
		heading += word + in.Node
		if in.Label != "" {
			heading += " [" + in.Label + "]"
		}
	}
	if n.Partitions > 1 {
		heading += fmt.Sprintf(", in %d partitions", n.Partitions)
	}
	if n.CacheBytes > 0 {
		heading += fmt.Sprintf(", cache %s", property.Size(n.CacheBytes))
	}
	return heading
}

func (o output) describeFields() string {
	fields := make([]string, len(o.Fields))
	for i, f := range o.Fields {
		fields[i] = f.Name + " " + f.Type
	}
	return strings.Join(fields, ", ")
}

func (l lineage) describeSources() string {
	switch {
	case len(l.Sources) > 0:
		return strings.Join(l.Sources, ", ")
	case len(l.Steps) > 0:
		return "computed from no field"
	}
	return "nothing"
}
