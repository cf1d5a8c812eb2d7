package mapping

import (
	"path/filepath"

	"github.com/riffle/riffle/internal/base/textfile"
)

// Mapping is a mapping as it was written, with the task that runs it, if any.
type Mapping struct {
	Root *Value
	Task *Value
}

// Load reads a mapping, or a task and the mapping that it names. Its error is
// of type Findings. If only the mapping that a task names is at fault, the result
// holds the task.
func Load(path string) (*Mapping, error) {
	data, err := readFile(path, Position{File: path})
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse is Load for text that is already in memory. The path names it in
// findings, and places the files that a task refers to. A mapping or task with no "name"
// is named after the path's file, and its saved values go by that name.
func Parse(path string, data []byte) (*Mapping, error) {
	root, err := parseObject(path, data)
	if err != nil {
		return nil, err
	}
	named := root.Get("mapping")
	if named == nil {
		return &Mapping{Root: root}, nil
	}
	if named.Kind != Text {
		return nil, errorAt(named.Position, `a task's "mapping" is the path of a mapping file, in quotes`)
	}
	if data, err = readFile(named.Path(), named.Position); err != nil {
		return &Mapping{Task: root}, err
	}
	inner, err := parseObject(named.Path(), data)
	if err != nil {
		return &Mapping{Task: root}, err
	}
	if inner.Get("mapping") != nil {
		return nil, errorAt(named.Position, "%s is a task; name the mapping that it runs", named.Path())
	}
	return &Mapping{Root: inner, Task: root}, nil
}

// Path returns a text as the path of another definition file: relative to the
// file that holds it.
func (v *Value) Path() string {
	if filepath.IsAbs(v.Text) {
		return v.Text
	}
	return filepath.Join(filepath.Dir(v.Position.File), v.Text)
}

func parseObject(path string, data []byte) (*Value, error) {
	data, fault := textfile.Decode(data)
	if fault != nil {
		return nil, errorAt(Position{path, fault.Line, fault.Column}, "%s", fault.Message)
	}
	root, err := parseJSON(path, data)
	if err == nil && root.Kind != Object {
		return nil, errorAt(root.Position, `a mapping or task is a JSON object; begin it with {`)
	}
	return root, err
}

// readFile reports a failure at the place that named the file.
func readFile(path string, namedAt Position) ([]byte, error) {
	data, err := textfile.Read(path)
	if err != nil {
		return nil, errorAt(namedAt, "%v", err)
	}
	return data, nil
}
