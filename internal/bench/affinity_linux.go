package main

import (
	"strconv"

	"golang.org/x/sys/unix"
)

// allowedCPUs returns the numbers of the CPUs that this process may use, which
// in a container need not start at zero.
func allowedCPUs() []string {
	var set unix.CPUSet
	if err := unix.SchedGetaffinity(0, &set); err != nil {
		return nil
	}
	var cpus []string
	for cpu := 0; len(cpus) < set.Count(); cpu++ {
		if set.IsSet(cpu) {
			cpus = append(cpus, strconv.Itoa(cpu))
		}
	}
	return cpus
}
