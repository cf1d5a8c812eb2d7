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
	peak := int64(usage.Maxrss) //nolint:unconvert // 32 bits on some systems
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak << 10 // the other systems count KiB
}

// flushDisks writes out all dirty pages. It goes through the command because
// the system call's signature differs between systems.
func flushDisks(ctx context.Context) error { return exec.CommandContext(ctx, "sync").Run() }
