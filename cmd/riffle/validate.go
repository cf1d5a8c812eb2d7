package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/riffle/riffle/internal/base/display"
	"github.com/riffle/riffle/internal/run"
	"github.com/riffle/riffle/mapping"
)

func newValidate() *cobra.Command {
	var flags sessionFlags
	cmd := &cobra.Command{
		Use:     "validate FILE...",
		Short:   "Report everything that is wrong with mappings or tasks, without reading a row",
		Example: "  riffle validate jobs/*.json\n  riffle validate sort.json -p SortBy='amount DESC'",
		Args:    needs("a mapping or task to check"),
	}
	cmd.RunE = func(_ *cobra.Command, files []string) error {
		options, err := flags.read()
		if err != nil {
			return err
		}
		var outcome error
		for _, j := range flags.load(cmd, files, options.Given, true) {
			findings, unreadable := errors.AsType[mapping.Findings](j.Err)
			options.Parameters = j.Parameters
			if !unreadable {
				findings = run.Validate(cmd.Context(), j.Mapping, options)
			}
			if invalid := reportFindings(cmd, findings); invalid != nil {
				outcome = invalid
			} else {
				cmd.Printf("%s is valid\n", display.Line(j.Label))
			}
		}
		return outcome
	}
	flags.addTo(cmd)
	flags.engines.addTo(cmd)
	return cmd
}

func newSchema() *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of mappings and tasks, for an editor",
		Example: "  riffle schema > riffle.schema.json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			schema, err := run.Schema()
			if err == nil {
				_, err = cmd.OutOrStdout().Write(append(schema, '\n'))
			}
			return failed(err)
		},
	}
}
