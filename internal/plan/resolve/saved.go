package resolve

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/config/state"
	"github.com/riffle/riffle/mapping"
)

// JobOf returns whose the variables are: the task's, or else the mapping's.
func JobOf(m *mapping.Mapping) state.Job { return jobIn(cmp.Or(m.Task, m.Root)) }

// MappingOf returns whose the sequences are: the mapping's, whichever task runs it.
func MappingOf(m *mapping.Mapping) state.Job { return jobIn(m.Root) }

// jobIn names a job after its file, unless it gives a name.
func jobIn(root *mapping.Value) state.Job {
	file := root.Position.File
	return state.Job{Name: cmp.Or(nameOf(root), state.NameOfFile(file)), File: file}
}

func (r *resolver) openState(m *mapping.Mapping) {
	r.Resources.DefinitionFiles = []string{JobOf(m).File, MappingOf(m).File}
	if r.Options.Home != "" {
		r.Resources.State, r.Resources.MappingState = OpenState(m, r.Options.Home, !r.Options.SavesState)
	}
}

// OpenState returns the stores of a job's variables and of its sequences, which are one if a mapping runs alone.
func OpenState(m *mapping.Mapping, home string, readOnly bool) (variables, sequences *state.Store) {
	variables = state.Open(home, JobOf(m), readOnly)
	if MappingOf(m) == JobOf(m) {
		return variables, variables
	}
	return variables, variables.Sibling(MappingOf(m))
}

// WarnOfState passes on what the stores have to say, once they have been used.
func (j *Job) WarnOfState() {
	warn := func(store *state.Store, root *mapping.Value) {
		if store != nil && store.Notice() != "" {
			j.Warnf(root.Position, "%s", store.Notice())
		}
	}
	warn(j.Resources.State, cmp.Or(j.mapping.Task, j.mapping.Root))
	if j.Resources.MappingState != j.Resources.State {
		warn(j.Resources.MappingState, j.mapping.Root)
	}
}

// Saved is a value that the runs of a job save.
type Saved struct {
	Name string
	// IsSequence is set if it belongs to the mapping, and not to the task.
	IsSequence bool
	typeName   string
}

// SavedBy lists the values that a job saves.
func SavedBy(m *mapping.Mapping) []Saved {
	var d document
	(&property.Decoder{}).Peek(m.Root, &d)
	var saved []Saved
	for _, p := range d.Parameters {
		if p.Variable != "" {
			saved = append(saved, Saved{Name: p.Name.Value, typeName: p.Type.Value})
		}
	}
	for _, written := range d.Transformations {
		var node struct {
			Type    string `json:"type" help:"The kind of node."`
			Counter string `json:"counter" help:"A counter that is saved apart."`
		}
		(&property.Decoder{}).Peek(written, &node)
		if strings.EqualFold(node.Type, "sequence") && written.Get("persist") != nil && node.Counter == "" {
			saved = append(saved, Saved{Name: nameOf(written), IsSequence: true, typeName: "bigint"})
		}
	}
	return saved
}

// FindSaved returns the value of that name among those that a job saves.
func FindSaved(m *mapping.Mapping, name string) (Saved, error) {
	var names []string
	for _, saved := range SavedBy(m) {
		if strings.EqualFold(saved.Name, name) {
			return saved, nil
		}
		names = append(names, saved.Name)
	}
	return Saved{}, fmt.Errorf("%s saves no value %q; %s", JobOf(m).Name, name, suggest.Advice(name, names, "saved values"))
}

// Normalize checks a text, and returns it as a run would write it.
func (s Saved) Normalize(text string) (string, error) {
	t, err := column.ParseType(s.typeName)
	if err != nil {
		return "", fmt.Errorf("%s: %w", s.Name, err)
	}
	value := column.NewVector(t, 1)
	if err := value.Parse(0, text, column.Rules{}, &column.Arena{}); err != nil {
		return "", fmt.Errorf("%s: %w; write it as in %s", s.Name, err, exampleOf(t))
	}
	return value.Text(0), nil
}
