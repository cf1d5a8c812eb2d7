package main

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
)

const gnuSortBuffer = "16M"

func findGNUSort(ctx context.Context, _ options) (tool, error) {
	// Where the system's sort is another one, GNU's is installed as gsort.
	for _, name := range []string{"sort", "gsort"} {
		program, banner, err := probe(ctx, name, "--version")
		_, version, isGNU := strings.Cut(banner, "(GNU coreutils) ")
		if err != nil || !isGNU {
			continue
		}
		return tool{gnuSortName, version, program, func(program string, w workload, space workspace) ([]contender, error) {
			if w.sortKeys == "" {
				return nil, nil
			}
			run := func(ctx context.Context) (sample, error) { return runGNUSort(ctx, program, w, space) }
			return []contender{{tool: gnuSortName, variant: "-S " + gnuSortBuffer, run: run}}, nil
		}}, nil
	}
	return tool{}, errors.New("no sort or gsort of GNU coreutils on PATH")
}

// runGNUSort hands sort both files positioned after the header, so that no
// shell or pipe is measured with it.
func runGNUSort(ctx context.Context, program string, w workload, space workspace) (_ sample, err error) {
	in, err := os.Open(w.inputs[0].path(space.data))
	if err != nil {
		return sample{}, err
	}
	defer func() { err = errors.Join(err, in.Close()) }()
	out, err := os.Create(space.output())
	if err != nil {
		return sample{}, err
	}
	defer func() { err = errors.Join(err, out.Close()) }()
	if err := copyHeader(out, in); err != nil {
		return sample{}, err
	}
	args := append([]string{"-t,", "-S", gnuSortBuffer}, strings.Fields(w.sortKeys)...)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdin, cmd.Stdout = in, out
	return measure(cmd, space, "LC_ALL=C")
}

// copyHeader copies the first line and leaves in at the start of the second.
func copyHeader(out io.Writer, in io.ReadSeeker) error {
	header, err := bufio.NewReader(in).ReadBytes('\n')
	if err != nil {
		return err
	}
	if _, err := in.Seek(int64(len(header)), io.SeekStart); err != nil {
		return err
	}
	_, err = out.Write(header)
	return err
}
