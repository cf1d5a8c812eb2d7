package main

import (
	"fmt"
	"strings"

	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/plan/resolve"
	"github.com/riffle/riffle/mapping"
)

// A savedValue is one that the runs of a job save.
type savedValue struct {
	name, typeName string
	// isSequence is set if it belongs to the mapping, and not to the task.
	isSequence bool
}

// savedBy lists the variables and the persistent sequences of a job's mapping.
func savedBy(m *mapping.Mapping) []savedValue {
	type item struct {
		Name     string `json:"name"`
		Type     string `json:"type" default:"string"`
		Variable string `json:"variable"`
		Persist  string `json:"persist" default:"false"`
		Counter  string `json:"counter"`
	}
	var declared struct {
		Parameters      []item `json:"parameters"`
		Transformations []item `json:"transformations"`
	}
	(&property.Decoder{}).Peek(m.Root, &declared)
	var saved []savedValue
	for _, p := range declared.Parameters {
		if p.Variable != "" {
			saved = append(saved, savedValue{name: p.Name, typeName: p.Type})
		}
	}
	for _, node := range declared.Transformations {
		if strings.EqualFold(node.Type, "sequence") && node.Persist != "false" && node.Counter == "" {
			saved = append(saved, savedValue{name: node.Name, typeName: "bigint", isSequence: true})
		}
	}
	return saved
}

func findSaved(m *mapping.Mapping, name string) (savedValue, error) {
	var names []string
	for _, saved := range savedBy(m) {
		if strings.EqualFold(saved.name, name) {
			return saved, nil
		}
		names = append(names, saved.name)
	}
	advice := suggest.Advice(name, names, "saved values")
	return savedValue{}, fmt.Errorf("%s saves no value %q; %s", resolve.JobOf(m).Name, name, advice)
}

// checkSaved returns a name and value as a run would write them.
func checkSaved(m *mapping.Mapping, name, text string) (string, string, error) {
	saved, err := findSaved(m, name)
	if err != nil {
		return "", "", err
	}
	t, err := column.ParseType(saved.typeName)
	if err != nil {
		return "", "", fmt.Errorf("%s: %w", saved.name, err)
	}
	value := column.NewVector(t, 1)
	if err := value.Parse(0, text, column.Rules{}, &column.Arena{}); err != nil {
		return "", "", fmt.Errorf("%s: %w; write it as in %s", saved.name, err, t.Example())
	}
	return saved.name, value.Text(0), nil
}
