package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/riffle/riffle/internal/base/wholefile"
	"github.com/riffle/riffle/internal/tools/history"
	"github.com/riffle/riffle/internal/tools/report"
)

func newLogReport() *cobra.Command {
	var output string
	cmd := newLogReader("report [RUN] -o FILE",
		"Write a run as one HTML page: graph, timeline, memory, advice, rejects and events",
		"The page needs no other file and no network.\n")
	cmd.Example = "  riffle log report -o run.html\n  riffle log report nightly -o - | gzip > nightly.html.gz"
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		if output == "" {
			return &exit{exitInvalid, errors.New("say where the page goes: -o run.html, or -o - for standard output")}
		}
		run, err := loadLog(args)
		switch {
		case err != nil:
			return err
		case output == "-":
			return printed(report.Write(cmd.OutOrStdout(), run))
		case isOtherThanPage(output):
			return &exit{exitInvalid, fmt.Errorf("%s is not an HTML page, and would be replaced by one; "+
				"give -o another name, such as run.html", output)}
		}
		if err := saveReport(output, run); err != nil {
			return failed(fmt.Errorf("cannot write %s: %w; "+
				"give -o a file in a folder that can be written, or - for standard output",
				output, wholefile.Cause(err)))
		}
		notef(cmd, "Wrote the report of %s, run %s, to %s.", run.Name, run.ID, output)
		return nil
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "write the page to this `FILE`, or to standard output for -")
	return cmd
}

// isOtherThanPage goes by the content, so it knows a log or a mapping under any name.
func isOtherThanPage(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return true
	}
	defer func() { _ = file.Close() }() // It was only read.
	start, _ := io.ReadAll(io.LimitReader(file, 256))
	return !bytes.HasPrefix(bytes.TrimSpace(start), []byte("<")) || !bytes.Contains(bytes.ToLower(start), []byte("html"))
}

func saveReport(path string, run *history.Run) (err error) {
	set := wholefile.NewSet(nil)
	defer func() { err = errors.Join(err, set.Close()) }()
	file, err := set.Create(path)
	if err != nil {
		return err
	}
	if err := report.Write(file, run); err != nil {
		return err
	}
	if err := file.Prepare(); err != nil {
		return err
	}
	return file.Commit()
}
