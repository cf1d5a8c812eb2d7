package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/riffle/riffle/internal/base/suggest"
	"github.com/riffle/riffle/internal/plan/explain"
	"github.com/riffle/riffle/internal/run"
	"github.com/riffle/riffle/mapping"
)

func newExplain() *cobra.Command {
	var flags sessionFlags
	var format string
	cmd := &cobra.Command{
		Use:     "explain FILE",
		Short:   "Show the plan: fields, order, inserted sorts and partitioners, caches, and each target field's origin",
		Example: "  riffle explain mapping.json --partitions 4\n  riffle explain mapping.json --format mermaid",
		Args:    needs("a mapping or task to explain"),
	}
	cmd.RunE = func(_ *cobra.Command, files []string) error {
		options, err := flags.read()
		if err != nil {
			return err
		}
		format = strings.ToLower(format)
		if !slices.Contains(explain.Formats, format) {
			return fmt.Errorf("--format cannot be %q; %s", format, suggest.Advice(format, explain.Formats, "formats"))
		}
		m, err := flags.loadOne(cmd, files)
		findings, unreadable := errors.AsType[mapping.Findings](err)
		if !unreadable {
			findings, err = run.Explain(cmd.Context(), m, options, cmd.OutOrStdout(), format)
		}
		if invalid := reportFindings(cmd, findings); invalid != nil {
			return invalid
		}
		return failed(err)
	}
	flags.addTo(cmd)
	flags.engines.addTo(cmd)
	cmd.Flags().StringVar(&format, "format", "text", "write the plan as `FORMAT`: "+strings.Join(explain.Formats, ", "))
	cmd.Flags().BoolFunc("json", "the same as --format json", func(text string) error {
		wanted, err := strconv.ParseBool(text)
		if wanted {
			format = "json"
		}
		return err
	})
	completeWith(cmd, "format", explain.Formats)
	return cmd
}
