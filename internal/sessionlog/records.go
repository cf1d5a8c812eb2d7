package sessionlog

// The parts of a line that are more than a number or a text. Times are seconds
// since the run started.

// Outline is a node's place in the plan.
type Outline struct {
	Name string `json:"name"`
	Type string `json:"type"`
	// Role is source, transformation or target.
	Role string `json:"role"`
	// Serves names the node for which the plan added this one, if it did.
	Serves string `json:"serves,omitempty"`
	Inputs []Link `json:"inputs,omitempty"`
}

// Link is a way in which a node depends on another.
type Link struct {
	From string `json:"from"`
	// Label is a router's group, "lookup", "call", "after", or empty.
	Label string `json:"label,omitempty"`
	// Rows is nil before the run has ended, and where no rows flow.
	Rows *int64 `json:"rows,omitempty"`
}

// Definition is a node as it was written, after a task's overrides.
type Definition struct {
	Outline
	// Properties holds each property as JSON text, with passwords masked.
	Properties map[string]string `json:"properties,omitempty"`
}

// Totals is all that was measured of a node.
type Totals struct {
	Outline
	RowsIn   int64 `json:"rowsIn"`
	RowsOut  int64 `json:"rowsOut"`
	Filtered int64 `json:"filtered"`
	Rejected int64 `json:"rejected"`
	// Seconds is the node's work, summed over cores, and WaitSeconds the time in which no core worked for it.
	Seconds     float64 `json:"seconds"`
	WaitSeconds float64 `json:"waitSeconds"`
	CacheBytes  int64   `json:"cacheBytes"`
	PeakBytes   int64   `json:"peakBytes"`
	SpillBytes  int64   `json:"spillBytes"`
	// CacheToAvoidSpill is 0 unless the node spilled, and came far enough to know.
	CacheToAvoidSpill int64 `json:"cacheToAvoidSpill,omitempty"`
	// CacheSetBy names the node whose cacheSize is this one's. It is empty if only the session's memory decides.
	CacheSetBy string `json:"cacheSetBy,omitempty"`
	// CacheIsAuto is set if the cache was a share of the session's memory.
	CacheIsAuto bool `json:"cacheIsAuto,omitempty"`
	// PartitionRows holds the rows that came into each partition, if there were several.
	PartitionRows []int64 `json:"partitionRows,omitempty"`
	Phases        []Phase `json:"phases,omitempty"`
}

// Phase is a stretch of a node's life.
type Phase struct {
	Name  string  `json:"name"`
	Start float64 `json:"start"`
	End   float64 `json:"end"`
}

// The phases.
const (
	Reading    = "reading"
	Filling    = "filling"
	Spilling   = "spilling"
	Merging    = "merging"
	Emitting   = "emitting"
	Writing    = "writing"
	Committing = "committing"
)

// Sample is the most that the caches and buffers held since the sample before.
type Sample struct {
	At    float64 `json:"at"`
	Bytes int64   `json:"bytes"`
}
