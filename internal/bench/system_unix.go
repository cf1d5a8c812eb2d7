//go:build unix

package main

import (
	"context"
	"os"
	"os/exec"
	"runtime"
	"syscall"
)

// peakResidentBytes returns the most memory that a finished process held.
func peakResidentBytes(state *os.ProcessState) int64 {
	usage, ok := state.SysUsage().(*syscall.Rusage)
	if !ok {
		return 0
	}
	if runtime.GOOS == "darwin" {
		return int64(usage.Maxrss)
	}
	return int64(usage.Maxrss) << 10 // the other systems count KiB
}

// flushDisks writes out all dirty pages. It goes through the command because
// the system call's signature differs between systems.
func flushDisks(ctx context.Context) error { return exec.CommandContext(ctx, "sync").Run() }
