package mapping

import (
	"strings"
	"unicode"
)

// ParameterFile is a parameter file in the PowerCenter or the Cloud format.
type ParameterFile struct {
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
	Position Position
}

// Setting is one line, split at its first equals sign. Name keeps its dollar
// signs and loses outer blanks. Value is exactly as written, except in a line laid
// out as "Name = value", where its outer blanks are layout too.
type Setting struct {
	Name, Value string
	Position    Position
}

// LoadParameterFile reads a parameter file. Its error is of type Findings.
func LoadParameterFile(path string) (*ParameterFile, error) {
	data, err := readFile(path, Position{File: path})
	if err != nil {
		return nil, err
	}
	return parseParameterFile(path, data)
}

func parseParameterFile(path string, data []byte) (*ParameterFile, error) {
	data, err := decodeText(path, data)
	if err != nil {
		return nil, err
	}
	file := &ParameterFile{Sections: []Section{{Position: Position{path, 1, 1}}}}
	var findings Findings
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), "\n")
	for i, line := range lines {
		at, trimmed := Position{path, i + 1, 1}, strings.TrimSpace(line)
		name, value, isSetting := strings.Cut(line, "=")
		switch {
		case trimmed == "", trimmed[0] == '#', trimmed[0] == ';', strings.HasPrefix(trimmed, "--"), strings.HasPrefix(trimmed, "//"):
		case trimmed[0] == '[' && strings.HasSuffix(trimmed, "]"):
			file.Sections = append(file.Sections, Section{Heading: trimmed, Position: at})
		case trimmed[0] == '[':
			findings = append(findings, Finding{Position: at, Message: "this heading does not end with ]; close it, and put nothing after it on the line"})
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
