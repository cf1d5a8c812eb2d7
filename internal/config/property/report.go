package property

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/riffle/riffle/mapping"
)

// mostFindings is how many errors are kept, and as many warnings.
const mostFindings = 1000

// Report gathers findings, so that a user learns of all at once.
type Report struct {
	findings         mapping.Findings
	errors, warnings int
}

// Errorf adds a finding that stops the run.
func (r *Report) Errorf(at mapping.Position, format string, args ...any) {
	r.Add(mapping.Finding{Position: at, Message: fmt.Sprintf(format, args...)})
}

// Warnf adds a finding that does not.
func (r *Report) Warnf(at mapping.Position, format string, args ...any) {
	r.Add(mapping.Finding{Position: at, Message: fmt.Sprintf(format, args...), Warning: true})
}

// Add adds findings.
func (r *Report) Add(findings ...mapping.Finding) {
	for _, f := range findings {
		count, kind := &r.errors, "errors"
		if f.Warning {
			count, kind = &r.warnings, "warnings"
		}
		*count++
		if *count == mostFindings+1 {
			f.Message = fmt.Sprintf("there are more than %d %s, and the rest are not shown; mend these first",
				mostFindings, kind)
		}
		if *count <= mostFindings+1 {
			r.findings = append(r.findings, f)
		}
	}
}

// Errors returns how many findings so far stop the run.
func (r *Report) Errors() int { return r.errors }

// Findings returns each finding once, in the order of the files.
func (r *Report) Findings() mapping.Findings {
	seen := map[mapping.Finding]bool{}
	findings := slices.DeleteFunc(slices.Clone(r.findings), func(f mapping.Finding) bool {
		repeated := seen[f]
		seen[f] = true
		return repeated
	})
	slices.SortStableFunc(findings, func(a, b mapping.Finding) int {
		p, q := a.Position, b.Position
		return cmp.Or(cmp.Compare(p.File, q.File), cmp.Compare(p.Line, q.Line), cmp.Compare(p.Column, q.Column))
	})
	return findings
}
