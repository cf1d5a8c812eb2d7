//go:build !linux

package main

// allowedCPUs returns none: runs are pinned only on Linux.
func allowedCPUs() []string { return nil }
