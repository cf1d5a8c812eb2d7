package resolve

import (
	"cmp"

	"github.com/riffle/riffle/internal/config/state"
	"github.com/riffle/riffle/mapping"
)

// JobOf returns whose the variables are: the task's, or else the mapping's.
func JobOf(m *mapping.Mapping) state.Job { return state.JobIn(cmp.Or(m.Task, m.Root)) }

// mappingOf returns whose the sequences are: the mapping's, whichever task runs it.
func mappingOf(m *mapping.Mapping) state.Job { return state.JobIn(m.Root) }

func (r *resolver) openState(m *mapping.Mapping) {
	r.Resources.DefinitionFiles = []string{JobOf(m).File, mappingOf(m).File}
	if r.Options.Home != "" {
		r.Resources.State, r.Resources.MappingState = OpenState(m, r.Options.Home, !r.Options.SavesState)
	}
}

// OpenState returns the stores of a job's variables and of its sequences, which are one if a mapping runs alone.
func OpenState(m *mapping.Mapping, home string, readOnly bool) (variables, sequences *state.Store) {
	variables = state.Open(home, JobOf(m), readOnly)
	if mappingOf(m) == JobOf(m) {
		return variables, variables
	}
	return variables, variables.Sibling(mappingOf(m))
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
