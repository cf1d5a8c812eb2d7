package property

import (
	"regexp"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/mapping"
)

// Use says how a parameter enters SQL and expressions.
type Use string

// The uses. Those other than AsValue are also the names of their types.
const (
	AsValue      Use = ""
	AsIdentifier Use = "identifier"
	AsSQL        Use = "sql"
	AsExpression Use = "expression"
)

// Parameter is a declared parameter with its value for this run.
type Parameter struct {
	Name string
	Use  Use
	// Value has one row, which is a placeholder while Known is false.
	Value  *column.Vector
	Known  bool
	Origin string
	Secret bool
	// Variable is the aggregation of a mapping variable, else "".
	Variable string
}

// Text returns the value in its type's standard form.
func (p *Parameter) Text() string { return p.Value.Text(0) }

// Parameters lists a mapping's parameters in the order declared.
type Parameters struct{ List []*Parameter }

// Find returns the parameter of that name, in any letter case, or nil.
func (ps *Parameters) Find(name string) *Parameter {
	for _, p := range ps.List {
		if strings.EqualFold(p.Name, name) {
			return p
		}
	}
	return nil
}

// AllKnown reports whether every parameter has a value.
func (ps *Parameters) AllKnown() bool {
	return !slices.ContainsFunc(ps.List, func(p *Parameter) bool { return !p.Known })
}

// Names lists the parameters' names.
func (ps *Parameters) Names() []string {
	names := make([]string, len(ps.List))
	for i, p := range ps.List {
		names[i] = p.Name
	}
	return names
}

const nameSyntax = `[\pL_][\pL\pN\pM_]*`

var (
	reference = regexp.MustCompile(`\$\$(?:\$\$|\{(` + nameSyntax + `)\}|(` + nameSyntax + `)|)`)
	wholeName = regexp.MustCompile(`^` + nameSyntax + `$`)
)

// IsParameterName reports whether $$name can refer to a parameter of that name.
func IsParameterName(name string) bool { return wholeName.MatchString(name) }

// A Piece is plain text, or else a reference to a parameter.
type Piece struct {
	Text      string
	Parameter *Parameter
}

// Split cuts text at its references. It reports those that are not declared,
// and returns whether all have values.
func (ps *Parameters) Split(text string, at mapping.Position, report *Report) (pieces []Piece, known bool) {
	known, end := true, 0
	for _, match := range reference.FindAllStringSubmatchIndex(text, -1) {
		pieces = append(pieces, Piece{Text: text[end:match[0]]})
		end = match[1]
		name := strings.Trim(text[match[0]:end], "${}")
		switch p := ps.Find(name); {
		case name == "":
			pieces = append(pieces, Piece{Text: "$$"})
		case p == nil:
			report.Errorf(at, "parameter %q is not declared; %s", name, ps.advice(name))
			known = false
		default:
			pieces = append(pieces, Piece{Parameter: p})
			known = known && p.Known
		}
	}
	return append(pieces, Piece{Text: text[end:]}), known
}

func (ps *Parameters) advice(name string) string {
	for _, p := range ps.List {
		if rest, ok := strings.CutPrefix(strings.ToLower(name), strings.ToLower(p.Name)+"_"); ok {
			return "to put text right after " + p.Name + ", write $${" + p.Name + "}_" + rest
		}
	}
	return suggest.Advice(name, ps.Names(), "parameters") + " (a plain $$ is written $$$$)"
}

// longestExpansion is the most bytes that parameters may put into one text.
// Defaults that use each other could otherwise double it at every step.
const longestExpansion = 1 << 20

// Expand puts each parameter's value in place of its references, once: a value
// is never searched for more. It returns whether all have values.
func (ps *Parameters) Expand(text string, at mapping.Position, report *Report) (string, bool) {
	if !strings.Contains(text, "$$") {
		return text, true
	}
	pieces, known := ps.Split(text, at, report)
	if !known {
		return "", false
	}
	var expanded strings.Builder
	for _, piece := range pieces {
		expanded.WriteString(piece.Text)
		if piece.Parameter != nil {
			expanded.WriteString(piece.Parameter.Text())
		}
		if expanded.Len() > len(text)+longestExpansion {
			report.Errorf(at, "parameters add more than %s to this text, which is the limit; read data through a source",
				Size(longestExpansion))
			return "", false
		}
	}
	return expanded.String(), true
}
