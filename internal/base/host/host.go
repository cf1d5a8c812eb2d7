// Package host tells a run about the process and the machine that it is on.
package host

import (
	"cmp"
	"os"
	"runtime/debug"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// Home returns the folder of logs, rejects and saved values.
func Home() string { return cmp.Or(os.Getenv("RIFFLE_HOME"), ".riffle") }

// assumedMemory stands in on a system that does not say how much it has.
const assumedMemory = 1 << 30

// Memory returns the bytes that the process may use: the machine's memory, or
// its control group's limit if that is lower.
var Memory = sync.OnceValue(func() int64 {
	total, err := memlimit.FromSystem()
	if err != nil {
		total = assumedMemory
	}
	if limit, err := memlimit.FromCgroup(); err == nil && limit > 0 {
		total = min(total, limit)
	}
	return int64(total)
})

// Version returns the version of Riffle that was built into this program.
func Version() string {
	const module = "github.com/riffle/riffle"
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module && m.Version != "" {
				return m.Version
			}
		}
	}
	return "(devel)"
}
