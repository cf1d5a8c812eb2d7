// Package host tells a run about the process and the machine that it is on.
package host

import (
	"cmp"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// Environment is what a run may know of the world around it. The front doors make one, and
// nothing below them asks the system itself.
type Environment struct {
	Getenv func(name string) string
	// Now is the clock that a job sees. Stopwatches and a log's timestamps use the system's.
	Now     func() time.Time
	TempDir string
	// Memory is the bytes that the process may use.
	Memory int64
	Cores  int
}

// System returns this process's environment.
func System() Environment {
	return Environment{Getenv: os.Getenv, Now: time.Now, TempDir: os.TempDir(), Memory: memory(), Cores: runtime.GOMAXPROCS(0)}
}

// Nowhere returns an environment with no variables and no limits, for findings that must hold on any machine.
func Nowhere() Environment {
	return Environment{Getenv: func(string) string { return "" }, Now: time.Now, Memory: math.MaxInt64, Cores: 1}
}

// Without returns the environment with no variable whose name begins with prefix.
func (e Environment) Without(prefix string) Environment {
	getenv := e.Getenv
	e.Getenv = func(name string) string {
		if strings.HasPrefix(name, prefix) {
			return ""
		}
		return getenv(name)
	}
	return e
}

// Home returns the folder of logs, rejects and saved values.
func Home() string { return cmp.Or(os.Getenv("RIFFLE_HOME"), ".riffle") }

// assumedMemory stands in on a system that does not say how much it has.
const assumedMemory = 1 << 30

// memory returns the bytes that the process may use: the machine's memory, or
// its control group's limit if that is lower.
var memory = sync.OnceValue(func() int64 {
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
