package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"strconv"
)

// prepareInputs generates the missing tables and reads all of them once, so
// that the first contender finds them in the page cache as the others do.
func prepareInputs(ctx context.Context, inputs []table, scale int, space workspace) error {
	for _, t := range inputs {
		path := t.path(space.data)
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			log.Printf("generating %s", path)
			if err := generateFile(ctx, t, scale, space); err != nil {
				return fmt.Errorf("generating %s: %w", path, err)
			}
		}
		if err := readThrough(path); err != nil {
			return err
		}
	}
	return nil
}

// generateFile puts a complete table in the data folder, or nothing. The
// generator's shuffled ids are large, so it runs in a process of its own.
func generateFile(ctx context.Context, t table, scale int, space workspace) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	staged, err := os.Create(t.path(space.scratch))
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, self, "-generate", t.name, "-rows", strconv.Itoa(scale))
	cmd.Stdout, cmd.Stderr = staged, os.Stderr
	if err := errors.Join(cmd.Run(), staged.Sync(), staged.Close()); err != nil {
		return err
	}
	return os.Rename(staged.Name(), t.path(space.data))
}

func readThrough(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, f)
	return errors.Join(err, f.Close())
}
