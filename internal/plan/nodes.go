package plan

import (
	"fmt"
	"strings"

	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/plan/resolve"
	"github.com/riffle/riffle/internal/sessionlog"
	"github.com/riffle/riffle/mapping"
)

type identity struct {
	Name property.Text `json:"name,required" help:"The name by which other nodes, the log and a task refer to this one."`
	Type property.Text `json:"type,required" help:"The kind of node."`
}

type commonProperties struct {
	identity
	Description property.Code   `json:"description" help:"A note for readers."`
	Tracing     string          `json:"tracing" enum:"terse,normal|standard,verboseInit|verbose,verboseData" help:"How much this node logs, in place of the session's level."`
	Select      []selected      `json:"select" help:"The fields that leave the node, in order; on a target, those that are written."`
	Drop        []property.Text `json:"drop" help:"Fields to leave out."`
	source      sourceProperties
}

type sourceProperties struct {
	CommitInterval int             `json:"commitInterval" least:"0" help:"End a transaction after every so many rows."`
	After          []property.Text `json:"after" help:"Targets to wait for. The source then sees the rows that they wrote in this run."`
}

type cacheProperties struct {
	CacheSize     property.Size `json:"cacheSize" default:"auto" help:"The memory that the node may hold rows in or, if it holds none itself, its sort. auto is a share of the session's memory."`
	WorkDirectory []string      `json:"workDirectory" help:"The folder, or folders in turn, that the node spills to, in place of the session's."`
}

// propertiesOf returns the structs that a node of some type is decoded into.
func propertiesOf(d *operator.Declaration, n *Node) []any {
	targets := []any{&n.common, n.definition}
	if d.Role != operator.Source {
		return append(targets, &n.input, &n.cache)
	}
	if d.LeastCache > 0 {
		targets = append(targets, &n.cache)
	}
	return append(targets, &n.common.source)
}

// readNodes decodes every node, in the order listed.
func (b *Builder) readNodes() {
	for _, resolved := range b.Job.Nodes {
		n := b.readNode(resolved)
		n.listed = len(b.listed)
		b.listed = append(b.listed, n)
		name := n.common.Name
		switch other := b.byName[strings.ToLower(n.Name)]; {
		case !name.Known:
		case strings.TrimSpace(n.Name) == "":
			b.Errorf(name.At, "a node's name cannot be empty")
		case other != nil:
			b.Errorf(name.At, "two nodes are named %q, and the other is on line %d; rename one",
				n.Name, other.written.Position.Line)
		default:
			b.byName[strings.ToLower(n.Name)] = n
		}
	}
}

// names lists the nodes, for advice on a name that is none of theirs.
func (b *Builder) names() (names []string) {
	for _, n := range b.listed {
		if b.byName[strings.ToLower(n.Name)] == n {
			names = append(names, n.Name)
		}
	}
	return names
}

func (b *Builder) readNode(resolved resolve.Node) *Node {
	written := resolved.Written
	n := &Node{Role: resolved.Role, written: written, declaration: resolved.Declaration}
	b.decoder.Peek(written, &n.common.identity)
	n.Name = n.common.Name.Value
	if n.declaration == nil {
		b.reportType(n)
		return n
	}
	n.Type, n.definition = n.declaration.Type, n.declaration.New()
	errorsBefore := b.Errors()
	b.decoder.Decode(written, fmt.Sprintf("%s %q", describe(n.declaration), n.Name), propertiesOf(n.declaration, n)...)
	n.hasFaults = b.Errors() > errorsBefore
	n.CommitInterval, n.Tracing = n.common.source.CommitInterval, b.Tracing
	if own, given := sessionlog.ParseTracing(n.common.Tracing); given && b.Options.Tracing == "" {
		n.Tracing = own
	}
	return n
}

// freshDefinition reads a node's properties again, since a Definition is bound only once.
func (b *Builder) freshDefinition(n *Node) operator.Definition {
	definition := n.declaration.New()
	b.decoder.Peek(n.written, definition)
	return definition
}

func describe(d *operator.Declaration) string {
	if d.Role == operator.Transformation {
		return "the " + d.Type
	}
	return fmt.Sprintf("the %s %s", d.Type, d.Role)
}

// reportType explains a node whose type is missing, unknown or in the wrong list.
func (b *Builder) reportType(n *Node) {
	var types []string
	elsewhere := ""
	for _, d := range b.Options.Declarations {
		if d.Role == n.Role {
			types = append(types, d.Type)
		} else if strings.EqualFold(d.Type, n.common.Type.Value) {
			elsewhere = d.Role.String() + "s"
		}
	}
	switch t := n.common.Type; {
	case !t.Given:
		b.Errorf(n.written.Position, `this %s needs "type"; the types are %s`, n.Role, suggest.List(types))
	case !t.Known:
		var text struct {
			Type string `json:"type" help:"The kind of node."`
		}
		alone := &mapping.Value{Kind: mapping.Object, Members: []mapping.Member{{Name: "type", Value: n.written.Get("type")}}}
		b.decoder.Decode(alone, "", &text) // It reports why that is no text.
	case elsewhere != "":
		b.Errorf(t.At, "%q is not a type of %s; move this node to %q", t.Value, n.Role, elsewhere)
	case strings.HasPrefix(strings.ToLower(t.Value), "sql") && n.Role != operator.Transformation:
		b.Errorf(t.At, `unknown %s type %q; write "type": "database", with "connection": "sqlite:FILE"`, n.Role, t.Value)
	default:
		b.Errorf(t.At, "unknown %s type %q; %s", n.Role, t.Value, suggest.Advice(t.Value, types, "types"))
	}
}
