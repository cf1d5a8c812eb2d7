package main

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
)

var errNoPinning = errors.New("the cores of a run cannot be chosen")

// pinnedTo returns the start of a command line that keeps a program on that
// many cores. taskset becomes the program, so the peak memory is the program's.
func pinnedTo(cores int) ([]string, error) {
	taskset, err := exec.LookPath("taskset")
	allowed := allowedCPUs()
	switch {
	case err != nil || len(allowed) == 0:
		return nil, fmt.Errorf("%w: that takes Linux, with taskset on PATH", errNoPinning)
	case len(allowed) < cores:
		return nil, fmt.Errorf("%w: it needs %d, and this process may use %d", errNoPinning, cores, len(allowed))
	}
	return []string{taskset, "-c", strings.Join(allowed[:cores], ",")}, nil
}
