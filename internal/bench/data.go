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
func prepareInputs(ctx context.Context, inputs []table, space workspace) error {
	if err := os.MkdirAll(space.data, 0o755); err != nil {
		return err
	}
	for _, t := range inputs {
		path := t.path(space.data)
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			log.Printf("generating %s", path)
			if err := generateFile(ctx, t, space); err != nil {
				return fmt.Errorf("generating %s: %w", path, err)
			}
		}
		if err := copyFile(io.Discard, path); err != nil {
			return err
		}
	}
	return nil
}

// generateFile puts a complete table in the data folder, or nothing. The
// generator's shuffled ids are large, so it runs in a process of its own.
func generateFile(ctx context.Context, t table, space workspace) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	staged, err := os.Create(t.path(space.scratch))
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, self, "-generate", t.file(), "-rows", strconv.Itoa(space.scale))
	cmd.Env = append(os.Environ(), "TMPDIR="+space.scratch)
	cmd.Stdout, cmd.Stderr = staged, os.Stderr
	if err := errors.Join(cmd.Run(), staged.Sync(), staged.Close()); err != nil {
		return err
	}
	return os.Rename(staged.Name(), t.path(space.data))
}

func copyFile(w io.Writer, path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(w, f)
	return errors.Join(err, f.Close())
}
