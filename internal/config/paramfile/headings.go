package paramfile

import (
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/base/suggest"
)

// Job has the names by which headings may call a job.
type Job struct {
	Name, Mapping string
	// Workflow holds the workflow's name and then its worklets', in lower case. It is nil if the task gives none.
	Workflow []string
}

// How narrowly a heading applies. Among headings of one reach, the one with more parts is narrower.
type reach uint8

const (
	reachNone reach = iota
	reachGlobal
	reachWorkflow
	reachMapping
	reachOwn
)

// Applying is a section whose heading applies to a job.
type Applying struct {
	Section
	parts []string
	reach reach
}

// Misspelt is a section whose heading does not apply to a job, and looks meant to.
type Misspelt struct {
	Section
	// Meant is the heading that would.
	Meant string
}

// IsOwn reports whether the heading names the job itself.
func (a Applying) IsOwn() bool { return a.reach == reachOwn }

// Outranks reports whether the heading is the narrower one.
func (a Applying) Outranks(other Applying) bool { return narrowerFirst(a, other) < 0 }

// IsSameHeading reports whether two headings of equal rank are one.
func (a Applying) IsSameHeading(other Applying) bool {
	return a.reach == reachGlobal || slices.Equal(a.parts, other.parts)
}

func narrowerFirst(a, b Applying) int {
	if a.reach != b.reach || a.reach == reachGlobal {
		return int(b.reach) - int(a.reach)
	}
	return len(b.parts) - len(a.parts)
}

// SectionsFor returns the sections that apply to a job, narrowest first, and those that look meant to.
func (f *File) SectionsFor(job Job) (applying []Applying, misspelt []Misspelt) {
	var others []Applying
	for _, section := range f.Sections {
		parts := headingParts(strings.ToLower(section.Heading))
		s := Applying{section, parts, job.reachOf(parts)}
		if s.reach == reachNone {
			others = append(others, s)
		} else {
			applying = append(applying, s)
		}
	}
	for _, s := range others {
		if slices.ContainsFunc(applying, s.isWorkflowOf) {
			s.reach = reachWorkflow
			applying = append(applying, s)
		} else if meant := job.meantBy(s, applying); meant != "" {
			misspelt = append(misspelt, Misspelt{s.Section, meant})
		}
	}
	slices.SortStableFunc(applying, narrowerFirst)
	return applying, misspelt
}

// headingParts cuts [folder.WF:x.ST:y] and [project].[folder].[task] at their dots.
func headingParts(heading string) []string {
	inner, separator := strings.Trim(heading, "[]"), "."
	if strings.Contains(inner, "].[") {
		separator = "].["
	}
	parts := strings.Split(inner, separator)
	for i, part := range parts {
		parts[i] = strings.TrimSpace(part)
	}
	return parts
}

func isWorkflowPart(part string) bool {
	return strings.HasPrefix(part, "wf:") || strings.HasPrefix(part, "wt:")
}

// workflowIn returns the names of a heading's workflow and worklets.
func workflowIn(parts []string) []string {
	var names []string
	for _, part := range parts {
		if isWorkflowPart(part) {
			names = append(names, strings.TrimSpace(part[len("wf:"):]))
		}
	}
	return names
}

func beginsWith(list, start []string) bool {
	return len(start) <= len(list) && slices.Equal(start, list[:len(start)])
}

// isWorkflowOf reports whether the heading is of a workflow or worklet that another names on its way.
func (a Applying) isWorkflowOf(inner Applying) bool {
	return isWorkflowPart(a.parts[len(a.parts)-1]) && beginsWith(inner.parts, a.parts)
}

func (j Job) reachOf(parts []string) reach {
	heading := strings.Join(parts, ".")
	// A name may itself hold dots, so it is matched against the heading's end.
	endsWith := func(name string, prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool {
			return strings.HasSuffix("."+heading, "."+prefix+strings.ToLower(name))
		})
	}
	workflow := workflowIn(parts)
	switch {
	case heading == "" || heading == "global":
		return reachGlobal
	case j.Workflow != nil && !beginsWith(j.Workflow, workflow):
		return reachNone
	case j.Workflow != nil && workflow != nil && endsWith(workflow[len(workflow)-1], "wf:", "wt:"):
		return reachWorkflow
	case endsWith(j.Name, "", "st:"):
		return reachOwn
	case endsWith(j.Mapping, "", "st:"):
		return reachMapping
	case endsWith(j.Name, "wf:", "wt:") || endsWith(j.Mapping, "wf:", "wt:"):
		return reachWorkflow
	}
	return reachNone
}

// meantBy returns the heading that one which does not apply is likely a slip for, or "".
// A name that some heading spells rightly has no slips: what is near it is another job's.
func (j Job) meantBy(s Applying, applying []Applying) string {
	has := func(r reach) bool {
		return slices.ContainsFunc(applying, func(a Applying) bool { return a.reach == r && a.Heading != "" })
	}
	workflow := workflowIn(s.parts)
	isElsewhere := j.Workflow != nil && !beginsWith(j.Workflow, workflow)
	if isElsewhere && !j.isNearWorkflow(workflow) {
		return ""
	}
	if isElsewhere && isWorkflowPart(s.parts[len(s.parts)-1]) {
		if has(reachWorkflow) {
			return ""
		}
		return "[WF:" + strings.Join(j.Workflow[:len(workflow)], ".WT:") + "]"
	}
	switch {
	case len(s.parts) == 1 && !has(reachGlobal) && endsNear(s.Heading, "Global"):
		return "[Global]"
	case j.Workflow != nil && !has(reachWorkflow) && endsNear(s.Heading, j.Workflow[0]):
		return "[WF:" + j.Workflow[0] + "]"
	case has(reachOwn):
		return ""
	case endsNear(s.Heading, j.Name):
		return "[" + j.Name + "]"
	case !has(reachMapping) && endsNear(s.Heading, j.Mapping):
		return "[" + j.Mapping + "]"
	}
	return ""
}

func (j Job) isNearWorkflow(names []string) bool {
	return len(names) <= len(j.Workflow) && slices.EqualFunc(names, j.Workflow[:len(names)], suggest.IsMisspelling)
}

// endsNear reports whether a heading ends with a name, a slip for it, or the name of its file.
func endsNear(heading, name string) bool {
	end := strings.TrimRight(strings.Join(headingParts(heading), "."), ".")
	for _, extension := range []string{".json", ".task"} {
		if strings.HasSuffix(strings.ToLower(end), extension) {
			end = end[:len(end)-len(extension)]
		}
	}
	for !suggest.IsMisspelling(end, name) {
		i := strings.IndexAny(end, `.:/\`)
		if i < 0 {
			return false
		}
		end = end[i+1:]
	}
	return true
}
