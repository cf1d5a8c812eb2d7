package resolve

import (
	"errors"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/paramfile"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/mapping"
)

// parameterFilesGiven leaves out empty paths, which an unset variable of a script gives.
func (r *resolver) parameterFilesGiven() []string {
	return slices.DeleteFunc(slices.Clone(r.Options.ParameterFiles), func(path string) bool { return path == "" })
}

// loadParameterFiles reads those that are given, or else the task's own.
func (r *resolver) loadParameterFiles() []*paramfile.File {
	paths := r.parameterFilesGiven()
	if named := r.task.ParameterFile; len(paths) == 0 && named != nil {
		if named.Kind != mapping.Text {
			r.Errorf(named.Position, `"parameterFile" must be a path, in quotes`)
			return nil
		}
		paths = []string{named.Path()}
	}
	r.Resources.DefinitionFiles = append(r.Resources.DefinitionFiles, paths...)
	var files []*paramfile.File
	for _, path := range paths {
		file, err := paramfile.Load(path)
		if findings, ok := errors.AsType[mapping.Findings](err); ok {
			r.Add(findings...)
			continue
		}
		files = append(files, file)
	}
	return files
}

// fileOffers gives each parameter its value from the narrowest heading that applies.
func (r *resolver) fileOffers(file *paramfile.File) offers {
	layer := offers{}
	for _, line := range file.Ignored {
		r.Warnf(line.Position, "this line is skipped, since it sets nothing; write $$Name=value, or begin a comment with #")
	}
	if !slices.ContainsFunc(file.Sections, func(s paramfile.Section) bool { return len(s.Settings) > 0 }) {
		r.Warnf(file.Sections[0].Position, "the parameter file sets nothing; check that it was written in full")
	}
	job := paramfile.Job{Name: r.Name, Mapping: r.document.Name, Workflow: r.workflow()}
	applying, misspelt := file.SectionsFor(job)
	from := map[*property.Parameter]paramfile.Applying{}
	for _, s := range applying {
		for _, setting := range s.Settings {
			r.applySetting(layer, from, s, setting)
		}
	}
	r.checkNames(applying, layer)
	r.checkHeadings(misspelt)
	return layer
}

// parameterOf returns the parameter that a line sets, or nil.
func (r *resolver) parameterOf(setting paramfile.Setting) *property.Parameter {
	return r.Parameters.Find(setting.ParameterName())
}

// checkNames reports the names that the mapping does not declare. Under a heading that
// other jobs share they may be theirs, unless they look like a slip for one that is left unset.
func (r *resolver) checkNames(applying []paramfile.Applying, layer offers) {
	for _, s := range applying {
		for _, setting := range s.Settings {
			if r.parameterOf(setting) != nil {
				continue
			}
			isMeant := func(p *property.Parameter) bool {
				_, isSet := layer[p]
				return !isSet && suggest.IsMisspelling(setting.ParameterName(), p.Name)
			}
			report := r.Warnf
			isService := strings.HasPrefix(strings.ToUpper(setting.Name), "$PM")
			if !isService && (s.IsOwn() || slices.ContainsFunc(r.Parameters.List, isMeant)) {
				report = r.Errorf
			}
			r.offerTo(layer, setting.ParameterName(), offer{at: setting.Position}, report)
		}
	}
}

// checkHeadings refuses a heading that looks meant for this job, if it has a value for it.
func (r *resolver) checkHeadings(misspelt []paramfile.Misspelt) {
	isDeclared := func(setting paramfile.Setting) bool { return r.parameterOf(setting) != nil }
	for _, s := range misspelt {
		if slices.ContainsFunc(s.Settings, isDeclared) {
			r.Errorf(s.Position, "%s looks like a slip for %s, so its values would not be used; correct it, "+
				"or if it is another job's, add the heading %[2]s with nothing under it", s.Heading, s.Meant)
		}
	}
}

func (r *resolver) applySetting(
	layer offers, from map[*property.Parameter]paramfile.Applying, s paramfile.Applying, setting paramfile.Setting,
) {
	origin := strings.TrimSpace("parameter file " + setting.Position.File + " " + s.Heading)
	o := offer{text: setting.Value, origin: origin, at: setting.Position, fromFile: true}
	p := r.parameterOf(setting)
	trimmed := strings.TrimSpace(o.text)
	first, taken := from[p]
	switch {
	case p == nil:
	case o.text == "" || strings.EqualFold(trimmed, "<null>") || trimmed == "" && p.Value.Type.Kind != column.String:
		// The vendor's way to say: take the value from the next place.
	case !taken:
		layer[p], from[p] = o, s
		isText := p.Value.Type.Kind == column.String && (p.Use == property.AsValue || p.Use == property.AsIdentifier)
		if around := wrapping(o.text); around != "" && isText {
			r.Warnf(o.at, "the value of %s has %s around it, which are kept; remove them if they are not meant", p.Name, around)
		}
	case first.Outranks(s) || layer[p].text == o.text:
	case first.IsSameHeading(s):
		r.Warnf(o.at, "%s was given another value on line %d, which is the one used; remove one", p.Name, layer[p].at.Line)
	default:
		r.Errorf(o.at, "%s and %s both apply to %s, and give %s different values; "+
			"remove one, or give the tasks different names", first.Heading, s.Heading, r.Name, p.Name)
	}
}

// wrapping names what stands around a value, and may not be meant as part of it.
func wrapping(text string) string {
	switch last := len(text) - 1; {
	case strings.TrimSpace(text) != text:
		return "blanks"
	case last > 0 && text[0] == text[last] && (text[0] == '"' || text[0] == '\''):
		return "quotes"
	}
	return ""
}
