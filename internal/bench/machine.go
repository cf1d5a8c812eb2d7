package main

import (
	"cmp"
	"context"
	"os"
	"runtime"
	"strings"
)

// A machine is the hardware that the figures belong to.
type machine struct {
	cores    int // those that this process may use
	cpu      string
	platform string
}

func thisMachine(ctx context.Context) machine {
	return machine{runtime.GOMAXPROCS(0), cmp.Or(cpuModel(ctx), "unknown CPU"), runtime.GOOS + "/" + runtime.GOARCH}
}

// cpuModel returns "" if the system does not tell.
func cpuModel(ctx context.Context) string {
	switch runtime.GOOS {
	case "darwin":
		_, model, _ := probe(ctx, "sysctl", "-n", "machdep.cpu.brand_string")
		return model
	case "windows":
		return os.Getenv("PROCESSOR_IDENTIFIER")
	}
	info, _ := os.ReadFile("/proc/cpuinfo")
	for line := range strings.Lines(string(info)) {
		if key, model, _ := strings.Cut(line, ":"); strings.TrimSpace(key) == "model name" {
			return strings.TrimSpace(model)
		}
	}
	return ""
}
