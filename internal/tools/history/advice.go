package history

import (
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/riffle/riffle/internal/sessionlog"
)

// Advice is something that was measured, and what to do about it.
type Advice struct {
	// Kind is killed, time, spill, presorted, skew, duplicates or nullMatches.
	Kind string `json:"kind"`
	// Node is empty for advice on the whole run.
	Node    string `json:"node,omitempty"`
	Finding string `json:"finding"`
	Cure    string `json:"cure,omitempty"`
}

// An adviser returns the parts of an Advice on a node, or no kind if it has none.
type adviser func(*Node) (kind, finding, cure string)

const (
	sorterMinimum = 16 << 20
	// leastWork is the seconds below which it does not matter where they went.
	leastWork = 0.001
)

// Advice returns what a run's figures suggest, the most pressing first.
func (r *Run) Advice() []Advice {
	all := []Advice{}
	if r.Status == Killed {
		all = append(all, Advice{
			Kind: "killed",
			Finding: "The log stops with no last line, so the run was killed or its machine went down. " +
				"Targets keep what was last committed.",
			Cure: "If the system killed it for want of memory, lower memory. The next run removes its scratch files.",
		})
	}
	for _, advise := range []adviser{duplicateKeys, nullMatches, r.timeAdvice(), r.spill, presorted, r.skew} {
		for _, n := range r.Nodes {
			if kind, finding, cure := advise(n); kind != "" {
				all = append(all, Advice{kind, n.Name, finding, cure})
			}
		}
	}
	return all
}

func (r *Run) timeAdvice() adviser {
	var work float64
	busiest := &Node{}
	for _, n := range r.Nodes {
		work += n.Seconds
		if n.Seconds > busiest.Seconds {
			busiest = n
		}
	}
	return func(n *Node) (kind, finding, cure string) {
		if n != busiest || work < leastWork {
			return "", "", ""
		}
		return r.time(n, work)
	}
}

func (r *Run) time(n *Node, work float64) (kind, finding, cure string) {
	finding = fmt.Sprintf("It took the most time: busy for %s, which is %.0f%% of all the work, and waiting for %s.",
		Duration(n.Seconds), 100*n.Seconds/work, Duration(n.WaitSeconds))
	switch {
	case r.Seconds < 1:
	case r.Tracing == sessionlog.VerboseData.String():
		cure = "At verboseData, writing the log takes most of the time. Give that level to one node only."
	case n.Type == "database" && n.Role == "source":
		cure = "That includes the wait for the database. Filter in its query, and read only the columns that are used."
	case n.Type == "database":
		cure = "That includes the wait for the database. Indexes and triggers slow a load, and so do upsert and dataDriven."
	case n.Role == "source":
		cure = "Declare only the fields that are used. A compressed file or a pipe is read by one core."
	case n.SpillBytes > 0:
		cure = "It spilled, so a faster workDirectory may help. So may a select or a filter before it."
	}
	return "time", finding, cure
}

func (r *Run) spill(n *Node) (kind, finding, cure string) {
	if n.SpillBytes == 0 {
		return "", "", ""
	}
	finding = fmt.Sprintf("It spilled %s from a cache of %s.", Size(n.SpillBytes), Size(n.CacheBytes))
	switch megabytes := n.CacheToAvoidSpill >> 20; {
	case megabytes == 0:
	case n.CacheSetBy == "":
		cure = fmt.Sprintf("A cache of %dMB would have avoided that. It is a share of the session's memory, so raise that.",
			megabytes)
	case n.CacheSetBy != n.Name:
		cure = fmt.Sprintf("A cacheSize of %dMB on %s would have avoided that%s.", megabytes, n.CacheSetBy, r.memoryFor(n))
	default:
		cure = fmt.Sprintf("A cacheSize of %dMB would have avoided that%s.", megabytes, r.memoryFor(n))
	}
	return "spill", finding, cure
}

// memoryFor names the budget that the advised cache needs beside the others, if the run's
// is less. Auto caches share equally, so each is left what the fullest of them held.
func (r *Run) memoryFor(n *Node) string {
	needed, share := n.CacheToAvoidSpill, int64(sorterMinimum)
	others := slices.DeleteFunc(slices.Clone(r.Nodes), func(other *Node) bool { return other == n })
	for _, other := range others {
		if other.CacheIsAuto {
			share = max(share, other.PeakBytes+other.PeakBytes/8)
		}
	}
	for _, other := range others {
		if other.CacheIsAuto {
			needed += min(other.CacheBytes, share)
		} else {
			needed += other.CacheBytes
		}
	}
	if needed <= r.MemoryBytes {
		return ""
	}
	return fmt.Sprintf(", with memory raised to %dMB", (needed+1<<20-1)>>20)
}

func presorted(n *Node) (kind, finding, cure string) {
	if n.presortedRows == 0 || n.presortedRows < n.RowsIn {
		return "", "", ""
	}
	cure = `If that always holds, give its keys "mode": "previouslySorted". ` +
		`It then checks the order as rows pass, and holds none.`
	if n.Serves != "" {
		cure = fmt.Sprintf(`If that always holds, %s can do without this sort: `+
			`promise the order with sortedInput, or set sortInsertion to check.`, n.Serves)
	}
	return "presorted", fmt.Sprintf("Its %s rows were in order already.", humanize.Comma(n.presortedRows)), cure
}

// skew is reported where the rows were divided, and not again at each node after it.
func (r *Run) skew(n *Node) (kind, finding, cure string) {
	const leastEach, tolerated = 10, 1.5
	partitions := int64(len(n.PartitionRows))
	if partitions < 2 || n.RowsIn < leastEach*partitions {
		return "", "", ""
	}
	for _, link := range n.Inputs {
		if from := r.Node(link.From); from != nil && slices.Equal(from.PartitionRows, n.PartitionRows) {
			return "", "", ""
		}
	}
	largest := slices.Max(n.PartitionRows)
	times := float64(largest*partitions) / float64(n.RowsIn)
	if times < tolerated {
		return "", "", ""
	}
	finding = fmt.Sprintf("Its partitions are skewed: partition %d of %d got %s of %s rows, %.1f times an even share.",
		slices.Index(n.PartitionRows, largest), partitions, humanize.Comma(largest), humanize.Comma(n.RowsIn), times)
	return "skew", finding, "Partition on keys with more values, or by roundRobin if rows of one key need not stay together."
}

func duplicateKeys(n *Node) (kind, finding, cure string) {
	if n.duplicateKeys == 0 || n.multipleMatch == "all" {
		return "", "", ""
	}
	if n.multipleMatch == "any" {
		cure = "The row that arrived first is used. " +
			"Add to the condition, remove the duplicates, or choose with multipleMatch: first, last, all or error."
	}
	finding = fmt.Sprintf("Duplicate lookup keys: %s of the %s rows that it looks into repeat a key.",
		humanize.Comma(n.duplicateKeys), humanize.Comma(n.lookupRows))
	return "duplicates", finding, cure
}

func nullMatches(n *Node) (kind, finding, cure string) {
	if n.nullMatches == 0 {
		return "", "", ""
	}
	finding = fmt.Sprintf("%s row(s) matched on a NULL key.", humanize.Comma(n.nullMatches))
	return "nullMatches", finding, `If NULL should match nothing, as in SQL, set "nullsMatch": false.`
}

// Duration writes seconds as briefly as a reader wants them.
func Duration(seconds float64) string {
	switch {
	case seconds < 0.01:
		return fmt.Sprintf("%.1fms", 1000*seconds)
	case seconds < 1:
		return fmt.Sprintf("%.0fms", 1000*seconds)
	case seconds < 60:
		return fmt.Sprintf("%.2fs", seconds)
	}
	return time.Duration(seconds * float64(time.Second)).Round(time.Second).String()
}
