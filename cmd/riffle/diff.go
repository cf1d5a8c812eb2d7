package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/tools/differ"
	"github.com/riffle/riffle/internal/tools/infer"
)

// exitDiffers is the exit of a diff that found something. Any trouble is exitInvalid.
const exitDiffers = 1

func newDiff() *cobra.Command {
	var request differ.Request
	flags := newToolFlags()
	var table string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "diff A B --key KEYS",
		Short: "Compare two files or tables by key: rows missing, extra and changed",
		Long: "Compare two files or tables by key, in any order and of any size.\n\n" +
			"A and B are delimited, .jsonl or .parquet files, or connections or SQLite files with --table or #TABLE.\n" +
			"Numbers and dates compare by value. Exit codes: 0 the same; 1 different; 2 trouble.",
		Example: "  riffle diff old.csv new.csv --key order_id\n" +
			"  riffle diff expected.csv 'sqlite:shop.db#totals' --key 'region, day' --ignore loaded_at",
		Args: cobra.ExactArgs(2),
	}
	cmd.Flags().StringArrayVarP(&request.Keys, "key", "k", nil,
		"match rows by these `KEYS`, which are columns; also spelt --keys")
	cmd.Flags().StringArrayVar(&request.Ignored, "ignore", nil, "leave out these `COLUMNS`")
	cmd.Flags().BoolVar(&request.Exact, "exact", false, "compare values as they are written, so that 1.5 differs from 1.50")
	cmd.Flags().IntVar(&request.Examples, "examples", 5, "show this `NUMBER` of differences for each column")
	cmd.Flags().StringVar(&table, "table", "", "read this `TABLE` of a database that names none")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the report as JSON")
	alias(cmd, "keys", "key")
	flags.addMemoryTo(cmd)
	source := addPropertyFlags(cmd, operator.Source, "csv", csvProperties...)
	cmd.RunE = func(_ *cobra.Command, args []string) (err error) {
		if strings.Trim(strings.Join(request.Keys, ""), " ,") == "" {
			return errors.New("name the columns that identify a row, as in --key order_id")
		}
		if request.A, err = infer.Name(args[0], table, source); err != nil {
			return err
		}
		if request.B, err = infer.Name(args[1], table, source); err != nil {
			return err
		}
		if request.Options, err = flags.read(); err != nil {
			return err
		}
		report, warnings, err := differ.Run(cmd.Context(), request)
		if err == nil && asJSON {
			err = jsonLines(cmd.OutOrStdout()).Encode(report)
		} else if err == nil {
			err = report.WriteText(cmd.OutOrStdout())
		}
		if err := concludeAdhoc(cmd, warnings, err, exitInvalid); err != nil || !report.Differs() {
			return err
		}
		return &exit{code: exitDiffers}
	}
	return cmd
}
