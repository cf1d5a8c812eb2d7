package harness

import (
	"fmt"
	"os/exec"
	"runtime"
	"testing"

	"github.com/riffle/riffle/internal/base/host"
	"github.com/riffle/riffle/internal/run"
	"github.com/riffle/riffle/internal/testkit/sparktest"
)

// A Setting is a way of running that must never change a result. Zero is the default.
type Setting struct {
	Workers, Partitions int
	CacheBytes          int64
	// SmallTable, if set, runs it on a simulated Spark that sends tables of that size whole.
	SmallTable int64
}

// ApplyTo returns the options with this setting, on this machine.
func (s Setting) ApplyTo(o run.Options) run.Options {
	o.Host, o.Partitions = host.System(), s.Partitions
	o.Tuning = run.Tuning{Workers: s.Workers, CacheBytes: s.CacheBytes, SmallTable: s.SmallTable}
	if s.SmallTable != 0 {
		o.Spark = &run.Spark{Tasks: s.Partitions}
		o.Tuning.Drive = sparktest.Simulate
	}
	return o
}

func (s Setting) String() string {
	return fmt.Sprintf("%d workers, %d partitions, caches of %d bytes, small tables of %d",
		s.Workers, s.Partitions, s.CacheBytes, s.SmallTable)
}

// Starved is a cache that a few hundred rows overflow.
const Starved = 32 << 10

// EveryWay is the settings that most tests try.
var EveryWay = []Setting{{Workers: 1}, {Workers: 7}, {Workers: 2, CacheBytes: Starved}, {Workers: 2, Partitions: 3}}

// EachSeed runs a property for the seeds [from, to), side by side.
func EachSeed(t *testing.T, from, to int, property func(t *testing.T, seed int)) {
	for seed := from; seed < to; seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			t.Parallel()
			property(t, seed)
		})
	}
}

// InPartitions is the ways of running that must agree for one number of partitions.
func InPartitions(count int) []Setting {
	return []Setting{{Workers: 1, Partitions: count}, {Workers: 7, Partitions: count, CacheBytes: int64(count) * Starved}}
}

// HasSortProgram reports whether a Sorter can use the utility "unix".
func HasSortProgram() bool {
	_, err := exec.LookPath("sort")
	return err == nil && runtime.GOOS != "windows"
}

// OnSpark has one setting that sends tables to every task, and one that shuffles them.
var OnSpark = []Setting{{Partitions: 3, SmallTable: 1 << 30}, {Partitions: 5, SmallTable: 1}}
