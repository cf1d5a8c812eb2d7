package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/riffle/riffle/internal/base/display"
	"github.com/riffle/riffle/internal/config/compose"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/tools/infer"
	"github.com/riffle/riffle/internal/tools/sortfile"
)

func newSort() *cobra.Command {
	var request sortfile.Request
	flags := newToolFlags()
	var cacheSize string
	var quiet bool
	cmd := &cobra.Command{
		Use:   "sort [FILE...] -k KEYS",
		Short: "Sort delimited files, and write each row back as it was typed",
		Long: "Sort delimited files, or standard input, and write each row back as it was typed.\n\n" +
			"A key is compared as a number or a date when the first 10,000 rows say that it is one.\n" +
			"To choose, write amount::string, amount::number, day::date or day::date(DD/MM/YYYY).",
		Example: "  riffle sort data.csv -k 'region, amount desc' -o out.csv\n" +
			"  zcat data.csv.gz | riffle sort -k 'code::string' --cache-size 16MB",
	}
	cmd.Flags().StringArrayVarP(&request.Keys, "keys", "k", nil,
		"sort by `KEYS`, as in 'region, amount desc nulls last'; a column's number will do; also spelt --key")
	cmd.Flags().StringVarP(&request.Output, "output", "o", "-", "write to `FILE`, which may be the input")
	cmd.Flags().BoolVarP(&request.Distinct, "distinct", "u", false,
		"make the other columns keys too, and keep the first of equal rows")
	cmd.Flags().StringVar(&cacheSize, "cache-size", "auto", "hold at most `SIZE` in memory, which is at least 16MB")
	cmd.Flags().BoolVarP(&quiet, "quiet", "q", false, "do not say how each key is compared")
	alias(cmd, "key", "keys")
	flags.addMemoryTo(cmd)
	request.Sorter = addPropertyFlags(cmd, operator.Transformation, "sorter",
		"caseSensitive", "nullTreatedLow", "duplicates", "collation", "utility", "keyChangeField")
	request.Source = addPropertyFlags(cmd, operator.Source, "csv", csvProperties...)
	cmd.RunE = func(_ *cobra.Command, files []string) (err error) {
		request.Files = files
		if len(files) == 0 {
			request.Files = []string{"-"}
		}
		if len(request.Keys) == 0 && !request.Distinct {
			return errors.New("name the columns to sort by, as in -k 'region, amount desc'")
		}
		for _, file := range append(slices.Clone(files), request.Output) {
			if data, err := infer.Name(file, "", request.Source); err != nil || data.Type != "csv" {
				return fmt.Errorf("riffle sort reads and writes delimited text, and %s is named as something else; "+
					"riffle init writes a mapping for it", data.Name)
			}
		}
		isOutput := func(file string) bool { return isSameFile(file, request.Output) }
		if skipsLines(request.Source) && slices.ContainsFunc(files, isOutput) {
			return fmt.Errorf("the lines that are skipped would be lost from %s; give -o another file", request.Output)
		}
		if request.Options, err = flags.read(); err != nil {
			return err
		}
		request.Sorter.Text("cacheSize", cacheSize)
		request.Remark = func(remark string) {
			if !quiet {
				cmd.PrintErrln(display.Line(remark))
			}
		}
		warnings, err := sortfile.Run(cmd.Context(), request)
		return concludeAdhoc(cmd, warnings, err, exitFailed)
	}
	return cmd
}

func skipsLines(source compose.Object) bool {
	return slices.ContainsFunc([]string{"skipRows", "skipFooterRows"}, func(name string) bool {
		return source.Get(name) != nil && source.Get(name).Text != "0"
	})
}

func isSameFile(a, b string) bool {
	first, err := os.Stat(a)
	second, otherErr := os.Stat(b)
	return err == nil && otherErr == nil && os.SameFile(first, second)
}
