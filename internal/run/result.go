package run

import (
	"time"

	"github.com/riffle/riffle/internal/engine"
)

// Status is how a run ended.
type Status string

// The statuses.
const (
	Succeeded Status = "succeeded"
	// Rejected is a run that finished, and left some rows in its reject files.
	Rejected    Status = "rejected"
	Failed      Status = "failed"
	Interrupted Status = "interrupted"
	// Invalid is a mapping, task or parameter with findings. Nothing was run.
	Invalid Status = "invalid"
)

// Result describes a run.
type Result struct {
	// Run is the run's id, and Name that of its task or mapping.
	Run    string `json:"run"`
	Name   string `json:"name"`
	Status Status `json:"status"`
	// Error says why the run did not finish.
	Error   string       `json:"error,omitempty"`
	Seconds float64      `json:"seconds"`
	Nodes   []NodeResult `json:"nodes"`
	// Log is the path of the session log, and Rejects that of the folder of
	// rejected rows, if there are any.
	Log      string   `json:"log,omitempty"`
	Rejects  string   `json:"rejects,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// NodeResult is one node's totals.
type NodeResult struct {
	Name string `json:"name"`
	Type string `json:"type"`
	// RowsIn is, for a source, the rows read. RowsOut is, for a target, the rows written,
	// which a run that does not finish takes back where it can.
	RowsIn  int64 `json:"rowsIn"`
	RowsOut int64 `json:"rowsOut"`
	// Filtered counts the rows that the node, by design, did not pass on: those that
	// failed a condition, were duplicates, or were folded into a group.
	Filtered int64 `json:"filtered"`
	Rejected int64 `json:"rejected"`
	// Seconds is the node's work, summed over cores.
	Seconds    float64 `json:"seconds"`
	PeakBytes  int64   `json:"peakBytes"`
	SpillBytes int64   `json:"spillBytes"`
}

func nodeResult(f engine.Figures, finished bool) NodeResult {
	result := NodeResult{
		Name: f.Name, Type: f.Type, RowsIn: f.RowsIn, RowsOut: f.RowsOut, Rejected: f.Rejected,
		Seconds: seconds(f.Busy), PeakBytes: f.Memory.Peak, SpillBytes: f.Memory.Spilled,
	}
	if finished {
		result.Filtered = max(f.RowsIn-f.RowsOut-f.Rejected, f.Dropped)
	}
	return result
}

func seconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1e6 }
