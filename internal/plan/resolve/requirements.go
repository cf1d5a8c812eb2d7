package resolve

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

func (r *resolver) checkRequirements() {
	required, report := r.task.Requires, r.Errorf
	if required == nil {
		return
	}
	if r.Options.Validating {
		report = r.Warnf
	}
	if file := required.ParameterFile; file.Given && len(r.parameterFilesGiven()) == 0 && r.task.ParameterFile == nil {
		report(file.At, `%s takes values from the parameter file %s, which is not here; `+
			`give it with --param-file, or as a task's "parameterFile"`, r.Name, file.Value)
	}
	if r.Options.SkipCommands {
		return
	}
	for _, command := range required.Commands {
		report(command.At, "%s relies on a shell command, which Riffle never runs: %s; "+
			"do its work first, then give --skip-commands", r.Name, command.Value)
	}
}

// workflow returns the names of the job's workflow and worklets, in lower case.
func (r *resolver) workflow() []string {
	if r.task.Workflow.Value == "" {
		return nil
	}
	return strings.Split(strings.ToLower(r.task.Workflow.Value), ".")
}

func (r *resolver) workflowName() string {
	name, _, _ := strings.Cut(r.task.Workflow.Value, ".")
	return cmp.Or(name, r.Name)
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
func (r *resolver) overriddenAway() map[*property.Parameter]bool {
	if r.task.Overrides == nil {
		return nil
	}
	before, after := map[*property.Parameter]bool{}, map[*property.Parameter]bool{}
	quiet := newResolver(r.mapping, r.Options)
	quiet.task = r.task
	for role, list := range r.document.nodes() {
		for _, node := range list {
			r.findUses(node, before)
			r.findUses(quiet.overridden(node, operator.Role(role)), after)
		}
	}
	for _, v := range []*mapping.Value{r.document.Session, r.task.Session} {
		r.findUses(v, after)
	}
	for _, d := range r.document.Parameters {
		r.findUses(&mapping.Value{Text: d.Default.Value}, after)
	}
	maps.DeleteFunc(before, func(p *property.Parameter, _ bool) bool { return after[p] })
	return before
}

func (r *resolver) findUses(v *mapping.Value, used map[*property.Parameter]bool) {
	if v == nil {
		return
	}
	pieces, _ := r.Parameters.Split(v.Text, v.Position, &property.Report{})
	for _, piece := range pieces {
		used[piece.Parameter] = true
	}
	for _, item := range v.Items {
		r.findUses(item, used)
	}
	for _, m := range v.Members {
		r.findUses(m.Value, used)
	}
}
