package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"time"
)

// A sample is the cost of one run of a whole process.
type sample struct {
	wall      time.Duration
	peakBytes int64 // resident; 0 where the system does not tell
}

// measure runs cmd in the scratch folder, which also takes its temporary
// files, with env added to the environment.
func measure(cmd *exec.Cmd, space workspace, env ...string) (sample, error) {
	var complaints bytes.Buffer
	cmd.Stderr = &complaints
	cmd.Dir = space.scratch
	cmd.Env = append(append(os.Environ(), "TMPDIR="+space.scratch), env...)

	start := time.Now()
	err := cmd.Run()
	wall := time.Since(start)
	if err != nil {
		return sample{}, fmt.Errorf("%w\n%s", err, bytes.TrimSpace(complaints.Bytes()))
	}
	return sample{wall, peakResidentBytes(cmd.ProcessState)}, nil
}
