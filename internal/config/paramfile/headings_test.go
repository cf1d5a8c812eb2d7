package paramfile

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAHeadingThatIsNearlyRightIsFound(t *testing.T) {
	job := Job{Name: "s_orders", Mapping: "copy_rows", Workflow: []string{"wf_load"}}
	for headings, want := range map[string]string{
		"[s_ordres]":                       "[s_orders]",
		"[s-orders]":                       "[s_orders]",
		"[s_orders.task.json]":             "[s_orders]",
		"[jobs/s_orders]":                  "[s_orders]",
		"[Sales.WF:wf_load.S:s_orders]":    "[s_orders]",
		"[Sales.WF:wf_laod.ST:s_orders]":   "[s_orders]",
		"[Sales].[Loads].[s_order]":        "[s_orders]",
		"[copy_row]":                       "[copy_rows]",
		"[Sales.WF:wf_laod]":               "[WF:wf_load]",
		"[Sales.WF.wf_load]":               "[WF:wf_load]",
		"[s_orders.]":                      "[s_orders]",
		"[Globl]":                          "[Global]",
		"[s_order]\n[s_orders]":            "",
		"[Globl]\n[Global]":                "",
		"[s_orders2]\n[m_orders]\n[items]": "",
		"[Sales.WF:wf_test.ST:s_orders]":   "",
	} {
		file, err := parse("site.par", []byte(headings))
		require.NoError(t, err)
		_, misspelt := file.SectionsFor(job)
		meant := ""
		for _, m := range misspelt {
			meant += m.Meant
		}
		assert.Equal(t, want, meant, headings)
	}
}
