//go:build !unix

package main

import (
	"context"
	"os"
)

// peakResidentBytes returns 0: a finished process's state has no such figure here.
func peakResidentBytes(*os.ProcessState) int64 { return 0 }

// flushDisks does nothing: flushing a volume takes an administrator's rights here.
func flushDisks(context.Context) error { return nil }
