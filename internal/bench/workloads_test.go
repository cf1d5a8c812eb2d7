package main

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestMappingsReadTheirWorkloadsInputs(t *testing.T) {
	for _, w := range workloads {
		text, err := mappings.ReadFile("mappings/" + w.mapping())
		require.NoError(t, err)
		var mapping struct {
			Sources []struct {
				Path   string
				Fields []struct{ Name string }
			}
		}
		require.NoError(t, json.Unmarshal(text, &mapping), w.mapping())
		require.Len(t, mapping.Sources, len(w.inputs), w.mapping())
		for i, source := range mapping.Sources {
			require.Equal(t, "$$Data/"+w.inputs[i].file(), source.Path)
			require.Len(t, source.Fields, len(w.inputs[i].columns), w.mapping())
			for j, field := range source.Fields {
				require.Equal(t, w.inputs[i].columns[j].name, field.Name, w.mapping())
			}
		}
	}
}
