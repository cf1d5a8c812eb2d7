package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/mapping"
)

// requirements are what a job had elsewhere, and must not go without unawares.
type requirements struct {
	ParameterFile property.Code   `json:"parameterFile" help:"The parameter file that the job had elsewhere. It does not run until it is given one."`
	Commands      []property.Code `json:"commands" help:"Shell commands that the job relied on. They are never run, and neither is the job, until they are removed or --skip-commands is given."`
}

func (b *builder) checkRequirements() {
	required, report := b.task.Requires, b.Errorf
	if required == nil || b.options.stager != nil { // A stage belongs to a plan that has met them.
		return
	}
	if b.Validating {
		report = b.Warnf
	}
	if file := required.ParameterFile; file.Given && len(b.parameterFilesGiven()) == 0 && b.task.ParameterFile == nil {
		report(file.At, `%s takes values from the parameter file %s, which is not here; give it with --param-file, or as a task's "parameterFile"`, b.Name, file.Value)
	}
	if b.options.SkipCommands {
		return
	}
	for _, command := range required.Commands {
		report(command.At, "%s relies on a shell command, which Riffle never runs: %s; do its work first, then give --skip-commands", b.Name, command.Value)
	}
}

// workflow returns the names of the job's workflow and worklets, in lower case.
func (b *builder) workflow() []string {
	if b.task.Workflow.Value == "" {
		return nil
	}
	return strings.Split(strings.ToLower(b.task.Workflow.Value), ".")
}

func (b *builder) workflowName() string {
	name, _, _ := strings.Cut(b.task.Workflow.Value, ".")
	return cmp.Or(name, b.Name)
}

// Declares reports whether a mapping has a parameter of that name.
func Declares(m *mapping.Mapping, name string) bool {
	var d document
	(&property.Decoder{}).Peek(m.Root, &d)
	return slices.ContainsFunc(d.Parameters, func(p parameterDeclaration) bool {
		return strings.EqualFold(strings.TrimLeft(p.Name.Value, "$"), strings.TrimLeft(name, "$"))
	})
}

// overriddenAway returns the parameters that only the properties which a task replaces have used.
func (b *builder) overriddenAway() map[*property.Parameter]bool {
	if b.task.Overrides == nil {
		return nil
	}
	before, after := map[*property.Parameter]bool{}, map[*property.Parameter]bool{}
	quiet := &builder{Plan: &Plan{Session: &operator.Session{Report: &property.Report{}}}, options: b.options, task: b.task}
	quiet.decoder = &property.Decoder{Report: quiet.Report}
	for role, list := range b.document.nodes() {
		for _, node := range list {
			b.findUses(node, before)
			b.findUses(quiet.overridden(node, operator.Role(role)), after)
		}
	}
	for _, v := range []*mapping.Value{b.document.Session, b.task.Session} {
		b.findUses(v, after)
	}
	for _, d := range b.document.Parameters {
		b.findUses(&mapping.Value{Text: d.Default.Value}, after)
	}
	maps.DeleteFunc(before, func(p *property.Parameter, _ bool) bool { return after[p] })
	return before
}

func (b *builder) findUses(v *mapping.Value, used map[*property.Parameter]bool) {
	if v == nil {
		return
	}
	pieces, _ := b.Parameters.Split(v.Text, v.Position, &property.Report{})
	for _, piece := range pieces {
		used[piece.Parameter] = true
	}
	for _, item := range v.Items {
		b.findUses(item, used)
	}
	for _, m := range v.Members {
		b.findUses(m.Value, used)
	}
}
