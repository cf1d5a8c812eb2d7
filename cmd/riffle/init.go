package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/riffle/riffle/internal/base/display"
	"github.com/riffle/riffle/internal/config/compose"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/tools/infer"
)

func newInit() *cobra.Command {
	var table, output string
	var rows int
	cmd := &cobra.Command{
		Use:   "init DATA",
		Short: "Print a working mapping for a file or table, with the types that its values show",
		Long: "Print a working mapping for a file or table, with the types that its values show.\n\n" +
			"DATA is a delimited, .jsonl or .parquet file, or a connection or SQLite file with --table or #TABLE.",
		Example: "  riffle init orders.csv > orders.json\n  riffle init sqlite:shop.db --table customers -o customers.json",
		Args:    cobra.MatchAll(needs("a file or table"), cobra.MaximumNArgs(1)),
	}
	cmd.Flags().StringVar(&table, "table", "", "read this `TABLE` of a database")
	cmd.Flags().StringVarP(&output, "output", "o", "", "write the mapping to `FILE`, which must not exist")
	cmd.Flags().IntVar(&rows, "rows", 0, "look at only the first `NUMBER` rows; by default all are read")
	source := addPropertyFlags(cmd, operator.Source, "csv", csvProperties...)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		data, err := infer.Name(args[0], table, source)
		if err != nil {
			return err
		}
		options, err := newToolFlags().read()
		if err != nil {
			return err
		}
		starter, remarks, err := infer.Starter(cmd.Context(), data, options, rows)
		if err != nil {
			return concludeAdhoc(cmd, remarks, err, exitFailed)
		}
		for _, remark := range remarks {
			cmd.PrintErrln("note:", display.Line(remark))
		}
		if output == "" || output == "-" {
			_, err = cmd.OutOrStdout().Write(compose.Format(starter))
			return failed(err)
		}
		return failed(writeNew(output, compose.Format(starter)))
	}
	return cmd
}

func writeNew(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already; remove it, or name another file", path)
	}
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	return errors.Join(err, file.Close())
}
