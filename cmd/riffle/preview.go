package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/riffle/riffle/internal/base/display"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/tools/adhoc"
	"github.com/riffle/riffle/mapping"
)

func newPreview() *cobra.Command {
	var flags sessionFlags
	var node string
	var rows uint
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "preview FILE --at NODE",
		Short:   "Show a node's first rows; no target is written and nothing is saved",
		Example: "  riffle preview mapping.json --at totals\n  riffle preview mapping.json --at split.default --rows 5",
		Args:    needs("a mapping or task"),
	}
	flags.addTo(cmd)
	cmd.Flags().StringVar(&node, "at", "", "show the rows that leave `NODE`, or that a target is given")
	cmd.Flags().UintVarP(&rows, "rows", "n", 20, "show this `NUMBER` of rows")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print each row as a line of JSON, with whole values")
	cobra.CheckErr(cmd.MarkFlagRequired("at"))
	cmd.RunE = func(_ *cobra.Command, files []string) error {
		options, err := flags.read()
		if err != nil {
			return err
		}
		table := &adhoc.Table{}
		var warnings []string
		m, err := flags.loadOne(cmd, files)
		if err == nil {
			table, warnings, err = adhoc.Preview(cmd.Context(), m, options, node, int(rows))
		}
		if findings, isInvalid := errors.AsType[mapping.Findings](err); isInvalid {
			return reportFindings(cmd, findings)
		}
		if asJSON {
			err = cmp.Or(err, printRows(cmd.OutOrStdout(), table))
		} else if err == nil || table.Rows != nil {
			err = cmp.Or(err, printTable(cmd, table))
		}
		printWarnings(cmd, warnings)
		if err != nil && cmd.Context().Err() != nil {
			return &exit{exitInterrupted, err}
		}
		return failed(err)
	}
	return cmd
}

// printRows keeps the fields in their order, and numbers exact.
func printRows(w io.Writer, table *adhoc.Table) error {
	for _, row := range table.Rows {
		members := make([]string, len(row))
		for c, f := range table.Fields {
			name, _ := json.Marshal(f.Name) // Text always encodes.
			value, _ := json.Marshal(row[c])
			if row[c] != nil && (f.Type.IsNumber() || f.Type.Kind == column.Boolean) && json.Valid([]byte(*row[c])) {
				value = []byte(*row[c])
			}
			members[c] = string(name) + ":" + string(value)
		}
		if err := jsonLines(w).Encode(json.RawMessage("{" + strings.Join(members, ",") + "}")); err != nil {
			return err
		}
	}
	return nil
}

func printTable(cmd *cobra.Command, table *adhoc.Table) error {
	const widest = 60
	lines := [][]string{table.Fields.Names(), nil}
	for _, f := range table.Fields {
		lines[1] = append(lines[1], f.Type.String())
	}
	for _, row := range table.Rows {
		cells := make([]string, len(row))
		for c, value := range row {
			switch {
			case value == nil:
				cells[c] = "NULL"
			case *value == "" || *value == "NULL" || strings.TrimSpace(*value) != *value:
				cells[c] = `"` + *value + `"`
			default:
				cells[c] = *value
			}
			if short := column.Truncate(cells[c], widest); short != cells[c] {
				cells[c] = short + "…"
			}
		}
		lines = append(lines, cells)
	}
	err := display.Table(cmd.OutOrStdout(), lines, func(c int) bool { return table.Fields[c].Type.IsNumber() })
	if table.HasMore {
		cmd.PrintErrf("these are the first %d rows; --rows shows more\n", len(table.Rows))
	}
	return err
}
