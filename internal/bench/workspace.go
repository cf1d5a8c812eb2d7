package main

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
)

// A workspace is the two folders of one benchmark, as absolute paths. They
// share a file system, so every contender reads, spills and writes on one disk.
type workspace struct {
	data    string     // generated inputs, kept for later benchmarks
	scratch string     // everything else; the caller removes it
	scale   int        // of the inputs in data
	format  fileFormat // of the output
	// flush writes their dirty pages to the disk.
	flush func(context.Context) error
}

func newWorkspace(root string, scale int) (workspace, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return workspace{}, err
	}
	if err := os.MkdirAll(root, 0o755); err != nil {
		return workspace{}, err
	}
	scratch, err := os.MkdirTemp(root, "scratch-")
	return workspace{scratch: scratch, flush: flushDisks}.atScale(scale), err
}

// atScale returns the workspace with the data folder for that number of orders.
func (s workspace) atScale(scale int) workspace {
	s.scale = scale
	s.data = filepath.Join(filepath.Dir(s.scratch), strconv.Itoa(scale))
	return s
}

// output is the file that every contender writes.
func (s workspace) output() string { return filepath.Join(s.scratch, "output"+s.format.extension()) }

// reference is the first contender's output, with which the others must agree.
func (s workspace) reference() string {
	return filepath.Join(s.scratch, "reference"+s.format.extension())
}

// addFile writes a scratch file and returns its path.
func (s workspace) addFile(name string, content []byte) (string, error) {
	path := filepath.Join(s.scratch, name)
	return path, os.WriteFile(path, content, 0o644)
}
