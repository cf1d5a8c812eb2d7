package powercenter

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/mapping"
	"github.com/riffle/riffle/session"
)

// realFiles returns a folder of other people's exports, which are no part of the project.
func realFiles(t *testing.T, name string) string {
	t.Helper()
	if os.Getenv("RIFFLE_SHARED") == "" {
		t.Skip("RIFFLE_SHARED is not set, so there are no real exports to try")
	}
	return filepath.Join(os.Getenv("RIFFLE_SHARED"), "powercenter", name)
}

// missingSessions has the overrides that stand for the sessions which were not published.
var missingSessions = texts{
	"no-session-join-sum": `"balance_sum_output": {"path": "balance_sum_output.csv", "header": true, "headerPrefix": "#"}`,
	"no-session-fixed-width": `"rank_balance_output": {"type": "fixed", "path": "rank_balance_output.csv",
		"headerPrefix": "#", "fields": [
		{"name": "RANKINDEX", "width": 12}, {"name": "CustomerId", "width": 10},
		{"name": "Surname", "width": 17}, {"name": "CreditScore", "width": 5},
		{"name": "Gender", "width": 6}, {"name": "Age", "width": 4},
		{"name": "Tenure", "width": 4}, {"name": "NumOfProducts", "width": 3},
		{"name": "HasCrCard", "width": 3}, {"name": "EstimatedSalary", "width": 11},
		{"name": "CustomerId1", "width": 10}, {"name": "Balance", "width": 11},
		{"name": "IsActiveMember", "width": 3}]}`,
}

func TestRealRunsGiveWhatPowerCenterWrote(t *testing.T) {
	runs, err := filepath.Glob(realFiles(t, "runs/*"))
	require.NoError(t, err)
	require.NotEmpty(t, runs)
	for _, run := range runs {
		t.Run(filepath.Base(run), func(t *testing.T) {
			x := try(t, "", nil)
			x.exports = []string{filepath.Join(run, "export.xml")}
			x.SourceDirectory, x.TargetDirectory = filepath.Join(run, "input"), "out"
			if overrides := missingSessions[filepath.Base(run)]; overrides != "" {
				x.write("task.json", fmt.Sprintf(`{"mapping": %q, "overrides": {%s,
					"src_Churn_Modelling2_ff": {"path": "Churn_Modelling2.csv"},
				"src_Churn_Modelling3_ff": {"path": "Churn_Modelling3.csv"}}}`, x.exports[0], overrides))
				x.exports = []string{"task.json"}
			}
			x.run(0)
			expected, err := os.ReadDir(filepath.Join(run, "expected"))
			require.NoError(t, err)
			require.NotEmpty(t, expected)
			for _, f := range expected {
				want := lineEnds.Replace(x.read(filepath.Join(run, "expected", f.Name())))
				assert.Equal(t, want, x.read(filepath.Join("out", f.Name())), f.Name())
			}
		})
	}
}

func TestRealMappingsAreReadyAndValid(t *testing.T) {
	x := try(t, "", nil)
	x.exports = []string{realFiles(t, "exports")}
	project := x.imported()
	assert.Equal(t, Total{Mappings: 85, Ready: 61, Unsupported: 24}, project.Total)
	for _, entry := range project.Mappings {
		for _, reason := range entry.Reasons {
			assert.Regexp(t, "^(COBOL source|PowerExchange|SQL transformation|marked invalid) ", reason)
		}
	}
	for _, entry := range append(project.Mappings, project.Tasks...) {
		if entry.Status == Ready {
			m, err := mapping.Load(filepath.Join("jobs", entry.File))
			require.NoError(t, err)
			for _, f := range session.Validate(t.Context(), m, x.Options) {
				assert.True(t, f.Warning && !strings.Contains(f.Message, "nothing feeds"), f.String())
			}
		}
	}
}
