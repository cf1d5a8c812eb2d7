package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/riffle/riffle/internal/base/display"
	"github.com/riffle/riffle/internal/importer/powercenter"
	"github.com/riffle/riffle/mapping"
)

func newImport() *cobra.Command {
	var folder string
	var asJSON, force bool
	cmd := &cobra.Command{
		Use:   "import EXPORT... [-o DIR]",
		Short: "Assess PowerCenter exports, and turn them into mappings and tasks",
		Long: "Assess PowerCenter exports, and turn them into mappings and tasks.\n\n" +
			"An EXPORT is an XML file, or a folder of them; all are read together. Each mapping is listed\n" +
			"as ready, or as unsupported with its reasons. Without -o, nothing is written.",
		Example: "  riffle import exports/\n  riffle import wf_orders.xml m_orders.xml -o jobs\n" +
			"  riffle run jobs/s_orders.task.json -p Sales=sqlite:test.db",
		Args: needs("a PowerCenter export, or a folder of them"),
	}
	cmd.Flags().StringVarP(&folder, "output", "o", "", "write the mappings and tasks that are ready to `DIR`")
	cmd.Flags().BoolVar(&force, "force", false, "replace files in DIR that have other content")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the assessment as JSON")
	cmd.RunE = func(_ *cobra.Command, paths []string) error {
		project, err := powercenter.Import(cmd.Context(), paths, folder)
		if findings, isInvalid := errors.AsType[mapping.Findings](err); isInvalid {
			return reportFindings(cmd, findings)
		}
		if cmd.Context().Err() != nil {
			return &exit{exitInterrupted, errors.New("interrupted; nothing was written")}
		}
		if err == nil && folder != "" {
			err = project.Write(folder, force)
		}
		if err != nil {
			return failed(err)
		}
		if asJSON {
			err = jsonLines(cmd.OutOrStdout()).Encode(project)
		} else {
			_, err = fmt.Fprint(cmd.OutOrStdout(), assessment(project, folder))
		}
		for _, message := range project.Skipped {
			cmd.PrintErrln("warning: skipped", display.Line(message))
		}
		for _, message := range project.Damaged {
			cmd.PrintErrln(display.Line(message))
		}
		if err == nil && project.Damaged != nil {
			err = fmt.Errorf("%d export(s) could not be read, and are not in the total", len(project.Damaged))
		}
		return failed(err)
	}
	return cmd
}

func assessment(p *powercenter.Project, folder string) string {
	var text strings.Builder
	line := func(format string, args ...any) {
		text.WriteString(strings.TrimRight(display.Line(fmt.Sprintf(format, args...)), " ") + "\n")
	}
	written := func(file string) string {
		if file == "" || folder == "" {
			return ""
		}
		return " -> " + file
	}
	said := map[string][]string{} // each mapping's notes, which its sessions do not repeat
	export := ""
	entry := func(kind string, e *powercenter.Entry) {
		if e.Export != export {
			export = e.Export
			line("%s", export)
		}
		line("  %-11s  %s %s%s", e.Status, kind, e.Name, written(e.File))
		for _, note := range slices.Concat(labelled("reason: ", e.Reasons), labelled("warning: ", e.Warnings)) {
			if kind == "mapping" {
				said[e.Name] = append(said[e.Name], note)
			} else if slices.Contains(said[e.Mapping], note) {
				continue
			}
			line("               %s", note)
		}
	}
	for _, e := range p.Mappings {
		entry("mapping", e)
	}
	for _, e := range p.Tasks {
		entry("session", e)
	}
	for _, w := range p.Workflows {
		line("")
		line("workflow %s, in link order", w.Name)
		for k, s := range w.Steps {
			line("  %2d. %s %s%s", k+1, s.Type, s.Name, written(s.File))
		}
		for _, note := range slices.Concat(labelled("one session at a time: ", w.Reasons), labelled("warning: ", w.Warnings)) {
			line("  %s", note)
		}
	}
	line("")
	line("%d mapping(s): %d ready, %d unsupported", p.Total.Mappings, p.Total.Ready, p.Total.Unsupported)
	if folder == "" && p.Total.Ready > 0 {
		line("Nothing was written; -o DIR writes those that are ready.")
	}
	return text.String()
}

func labelled(label string, texts []string) (lines []string) {
	for _, text := range texts {
		lines = append(lines, label+text)
	}
	return lines
}
