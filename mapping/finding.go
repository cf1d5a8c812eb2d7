package mapping

import (
	"fmt"
	"slices"
	"strings"
)

// Finding is something wrong, or worth a warning, at one place in a file.
type Finding struct {
	Position Position
	// Message gives the cause and the cure. Lines after its first are indented.
	Message string
	Warning bool
}

func (f Finding) String() string {
	if f.Warning {
		return f.Position.String() + ": warning: " + f.Message
	}
	return f.Position.String() + ": " + f.Message
}

// Findings is a list of findings. As an error, it means that nothing was run.
type Findings []Finding

func errorAt(at Position, format string, args ...any) error {
	return Findings{{Position: at, Message: fmt.Sprintf(format, args...)}}
}

// HasErrors reports whether any finding is more than a warning.
func (fs Findings) HasErrors() bool {
	return slices.ContainsFunc(fs, func(f Finding) bool { return !f.Warning })
}

func (fs Findings) Error() string {
	lines := make([]string, len(fs))
	for i, f := range fs {
		lines[i] = f.String()
	}
	return strings.Join(lines, "\n")
}
