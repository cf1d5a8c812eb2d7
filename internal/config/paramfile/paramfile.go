// Package paramfile reads parameter files in the PowerCenter and Cloud formats.
// It knows their syntax, and which headings apply to a job.
package paramfile

import (
	"strings"
	"unicode"

	"github.com/riffle/riffle/internal/base/textfile"
	"github.com/riffle/riffle/mapping"
)

// File is one parameter file.
type File struct {
	// Sections are in file order. Lines above the first heading form a section
	// whose Heading is empty.
	Sections []Section
	// Ignored lists the lines that are neither a heading, a setting nor marked as
	// a comment. The vendor's tools skip them in silence.
	Ignored []Setting
}

// Section is a heading, as written with its brackets, and the lines under it.
type Section struct {
	Heading  string
	Settings []Setting
	Position mapping.Position
}

// Setting is one line, split at its first equals sign. Name keeps its dollar
// signs and loses outer blanks. Value is exactly as written, except in a line laid
// out as "Name = value", where its outer blanks are layout too.
type Setting struct {
	Name, Value string
	Position    mapping.Position
}

// ParameterName returns the name without its dollar signs. A mapplet's parameter,
// which is written mapplet.$$Name, is mapplet_Name.
func (s Setting) ParameterName() string {
	return strings.TrimLeft(strings.Replace(s.Name, ".$$", "_", 1), "$")
}

// Load reads a parameter file. Its error is of type mapping.Findings.
func Load(path string) (*File, error) {
	data, err := textfile.Read(path)
	if err != nil {
		return nil, mapping.Findings{{Position: mapping.Position{File: path}, Message: err.Error()}}
	}
	return parse(path, data)
}

func isComment(line string) bool {
	return line[0] == '#' || line[0] == ';' || strings.HasPrefix(line, "--") || strings.HasPrefix(line, "//")
}

func parse(path string, data []byte) (*File, error) {
	data, fault := textfile.Decode(data)
	if fault != nil {
		at := mapping.Position{File: path, Line: fault.Line, Column: fault.Column}
		return nil, mapping.Findings{{Position: at, Message: fault.Message}}
	}
	file := &File{Sections: []Section{{Position: mapping.Position{File: path, Line: 1, Column: 1}}}}
	var findings mapping.Findings
	for i, line := range textfile.Lines(data) {
		at := mapping.Position{File: path, Line: i + 1, Column: 1}
		trimmed := strings.TrimSpace(line)
		name, value, isSetting := strings.Cut(line, "=")
		switch {
		case trimmed == "", isComment(trimmed):
		case trimmed[0] == '[' && strings.HasSuffix(trimmed, "]"):
			file.Sections = append(file.Sections, Section{Heading: trimmed, Position: at})
		case trimmed[0] == '[':
			const message = "this heading does not end with ]; close it, and put nothing after it on the line"
			findings = append(findings, mapping.Finding{Position: at, Message: message})
		case !isSetting && strings.HasSuffix(trimmed, "]") && !strings.ContainsAny(trimmed, " ["):
			findings = append(findings, mapping.Finding{Position: at, Message: "this heading does not begin with [; open it"})
		case isSetting && trimmed[0] != '=':
			if strings.TrimRightFunc(name, unicode.IsSpace) != name {
				value = strings.TrimSpace(value)
			}
			section := &file.Sections[len(file.Sections)-1]
			section.Settings = append(section.Settings, Setting{Name: strings.TrimSpace(name), Value: value, Position: at})
		default:
			file.Ignored = append(file.Ignored, Setting{Name: trimmed, Position: at})
		}
	}
	if findings != nil {
		return nil, findings
	}
	return file, nil
}
