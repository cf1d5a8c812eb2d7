package plan

import (
	"errors"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/paramfile"
	"github.com/riffle/riffle/internal/property"
	"github.com/riffle/riffle/internal/suggest"
	"github.com/riffle/riffle/mapping"
)

// How narrowly a heading applies. Among headings of one reach, the one with more
// parts is narrower.
const (
	reachNone = iota
	reachGlobal
	reachWorkflow
	reachMapping
	reachOwn
)

type section struct {
	paramfile.Section
	parts []string
	reach int
}

// headingParts cuts [folder.WF:x.ST:y] and [project].[folder].[task] at their dots.
func headingParts(heading string) []string {
	inner, separator := strings.ToLower(strings.Trim(heading, "[]")), "."
	if strings.Contains(inner, "].[") {
		separator = "].["
	}
	parts := strings.Split(inner, separator)
	for i, part := range parts {
		parts[i] = strings.TrimSpace(part)
	}
	return parts
}

func (b *builder) reachOf(parts []string) int {
	heading := strings.Join(parts, ".")
	// A name may itself hold dots, so it is matched against the heading's end.
	endsWith := func(prefix, name string) bool {
		return strings.HasSuffix("."+heading, "."+prefix+strings.ToLower(name))
	}
	// A heading's workflow and worklets must be the task's, if it names its own.
	var named []string
	for _, part := range parts {
		if strings.HasPrefix(part, "wf:") || strings.HasPrefix(part, "wt:") {
			named = append(named, strings.TrimSpace(part[len("wf:"):]))
		}
	}
	own := b.workflow()
	encloses := len(named) <= len(own) && slices.Equal(named, own[:len(named)])
	switch {
	case heading == "" || heading == "global":
		return reachGlobal
	case own != nil && !encloses:
		return reachNone
	case own != nil && named != nil && (endsWith("wf:", named[len(named)-1]) || endsWith("wt:", named[len(named)-1])):
		return reachWorkflow
	case endsWith("", b.Name) || endsWith("st:", b.Name):
		return reachOwn
	case endsWith("", b.document.Name) || endsWith("st:", b.document.Name):
		return reachMapping
	case endsWith("wf:", b.Name) || endsWith("wt:", b.Name) || endsWith("wf:", b.document.Name) || endsWith("wt:", b.document.Name):
		return reachWorkflow
	}
	return reachNone
}

func (b *builder) loadParameterFile() *paramfile.File {
	path := b.options.ParameterFile
	if named := b.task.ParameterFile; path == "" && named != nil {
		if path = named.Path(); named.Kind != mapping.Text {
			b.Errorf(named.Position, `"parameterFile" must be a path, in quotes`)
			return nil
		}
	}
	if path == "" {
		return nil
	}
	file, err := paramfile.Load(path)
	if findings, ok := errors.AsType[mapping.Findings](err); ok {
		b.Add(findings...)
	}
	return file
}

// fileOffers gives each parameter its value from the narrowest heading that applies.
func (b *builder) fileOffers(file *paramfile.File) offers {
	layer := offers{}
	if file == nil {
		return layer
	}
	for _, line := range file.Ignored {
		b.Warnf(line.Position, "this line is skipped, since it sets nothing; write $$Name=value, or begin a comment with #")
	}
	if !slices.ContainsFunc(file.Sections, func(s paramfile.Section) bool { return len(s.Settings) > 0 }) {
		b.Warnf(file.Sections[0].Position, "the parameter file sets nothing; check that it was written in full")
	}
	var applying, others []section
	for _, s := range file.Sections {
		parts := headingParts(s.Heading)
		if s := (section{s, parts, b.reachOf(parts)}); s.reach == reachNone {
			others = append(others, s)
		} else {
			applying = append(applying, s)
		}
	}
	slices.SortStableFunc(applying, compareReach)
	from := map[*property.Parameter]section{}
	for _, s := range applying {
		for _, setting := range s.Settings {
			b.applySetting(layer, from, s, setting)
		}
	}
	b.warnOfOthers(applying, others, from)
	return layer
}

// compareReach puts the narrower section first.
func compareReach(a, b section) int {
	if a.reach != b.reach || a.reach == reachGlobal {
		return b.reach - a.reach
	}
	return len(b.parts) - len(a.parts)
}

func (b *builder) applySetting(layer offers, from map[*property.Parameter]section, s section, setting paramfile.Setting) {
	report := b.Warnf
	if s.reach == reachOwn && !strings.HasPrefix(strings.ToUpper(setting.Name), "$PM") {
		report = b.Errorf
	}
	o := offer{text: setting.Value, origin: strings.TrimSpace("parameter file " + setting.Position.File + " " + s.Heading), at: setting.Position, fromFile: true}
	setting.Name = strings.Replace(setting.Name, ".$$", "_", 1) // A mapplet's parameter is written mapplet.$$Name.
	p := b.Parameters.Find(strings.TrimLeft(setting.Name, "$"))
	trimmed := strings.TrimSpace(o.text)
	first, taken := from[p]
	switch {
	case p == nil:
		b.offerTo(layer, setting.Name, o, report)
	case o.text == "" || strings.EqualFold(trimmed, "<null>") || trimmed == "" && p.Value.Type.Kind != column.String:
		// The vendor's way to say: take the value from the next place.
	case !taken:
		layer[p], from[p] = o, s
		if around := wrapping(o.text); around != "" && p.Value.Type.Kind == column.String && (p.Use == property.AsValue || p.Use == property.AsIdentifier) {
			b.Warnf(o.at, "the value of %s has %s around it, which are kept; remove them if they are not meant", p.Name, around)
		}
	case compareReach(first, s) != 0 || layer[p].text == o.text:
	case s.reach == reachGlobal || slices.Equal(first.parts, s.parts):
		b.Warnf(o.at, "%s was given another value on line %d, which is the one used; remove one", p.Name, layer[p].at.Line)
	default:
		b.Errorf(o.at, "%s and %s both apply to %s, and give %s different values; remove one, or give the tasks different names", first.Heading, s.Heading, b.Name, p.Name)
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

// warnOfOthers speaks up where a heading that does not apply may have been meant to.
func (b *builder) warnOfOthers(applying, others []section, from map[*property.Parameter]section) {
	if len(others) > 0 && applying[0].reach == reachGlobal {
		headings := make([]string, len(others))
		for i, s := range others {
			headings[i] = s.Heading
		}
		b.Warnf(others[0].Position, "no heading ends with the name %s, so nothing under these is used: %s; rename the heading, or the task", b.Name, suggest.List(headings))
	}
	for _, s := range others {
		encloses := func(own section) bool {
			return len(own.parts) > len(s.parts) && slices.Equal(own.parts[:len(s.parts)], s.parts)
		}
		if !slices.ContainsFunc(applying, encloses) {
			continue
		}
		for _, setting := range s.Settings {
			if p := b.Parameters.Find(strings.TrimLeft(setting.Name, "$")); p != nil && from[p].reach <= reachGlobal {
				b.Warnf(setting.Position, "this value of %s is not used, since %s does not end with the name %s; move it under the task's own heading or [Global]", p.Name, s.Heading, b.Name)
			}
		}
	}
}
