package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/riffle/riffle/internal/base/display"
	"github.com/riffle/riffle/internal/base/host"
	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/internal/expression"
)

// longestValue is the most bytes that an expression may give here.
const longestValue = 64 << 20

type evalCommand struct {
	*cobra.Command
	asJSON, highPrecision bool
}

func newEval() *cobra.Command {
	c := &evalCommand{Command: &cobra.Command{
		Use:     "eval EXPRESSION",
		Short:   "Try an expression",
		Example: "  riffle eval \"TO_CHAR(ADD_TO_DATE(SYSDATE, 'MM', -1), 'YYYY-MM')\"\n  riffle eval --json '1 / 3.0'",
		// An expression may begin with a minus or a comment, so flags are picked out by name.
		DisableFlagParsing: true,
	}}
	c.RunE = func(_ *cobra.Command, args []string) error { return c.run(args) }
	c.Flags().BoolVar(&c.asJSON, "json", false, `print {"type", "value"}`)
	c.Flags().BoolVar(&c.highPrecision, "high-precision", true, "false computes decimals as doubles")
	return c.Command
}

func (c *evalCommand) run(args []string) error {
	var flags, texts []string
	for _, arg := range args {
		name, _, _ := strings.Cut(arg, "=")
		if arg == "-h" || strings.HasPrefix(name, "--") && c.Flags().Lookup(name[2:]) != nil {
			flags = append(flags, arg)
		} else if arg != "--" {
			texts = append(texts, arg)
		}
	}
	if err := c.Flags().Parse(flags); err != nil {
		return err
	}
	if help, _ := c.Flags().GetBool("help"); help {
		return c.Help()
	}
	for i := 0; len(texts) > 1 && i < len(texts); i++ {
		if strings.HasPrefix(texts[i], "--") {
			return fmt.Errorf("unknown flag: %s", texts[i])
		}
	}
	if len(texts) != 1 {
		return errors.New("give one expression, in quotes; it has no fields or parameters, so write their values in")
	}
	return c.evaluate(texts[0])
}

func (c *evalCommand) evaluate(text string) error {
	now := host.System().Now
	environment := &expression.Environment{LowPrecision: !c.highPrecision, Started: now(), Now: now}
	compiler := &expression.Compiler{Environment: environment}
	e, faults := compiler.Compile(text)
	if len(faults) > 0 {
		for _, fault := range faults {
			c.PrintErrln(display.Text(fault.Error()))
		}
		return &exit{code: exitInvalid}
	}
	for _, doubt := range compiler.TakeDoubts() {
		c.PrintErrln("warning:", display.Text(doubt.Error()))
	}
	frame := expression.NewFrame(longestValue)
	frame.Begin(&column.Batch{Rows: 1})
	value := frame.Eval(e, frame.All(), "")
	if failures := frame.Failures(); failures != nil {
		return failed(failures[0].Err)
	}
	if c.asJSON {
		return failed(c.printJSON(value))
	}
	text = "NULL"
	if !value.Nulls[0] {
		text = value.Text(0)
	}
	_, err := fmt.Fprintln(c.OutOrStdout(), text)
	return failed(err)
}

func (c *evalCommand) printJSON(value *column.Vector) error {
	result := struct {
		Type  string `json:"type"`
		Value any    `json:"value"`
	}{Type: value.Type.String()}
	switch {
	case value.Nulls[0]:
	case value.Type.IsNumber() || value.Type.Kind == column.Boolean:
		result.Value = json.RawMessage(value.Text(0))
	default:
		result.Value = value.Text(0)
	}
	return jsonLines(c.OutOrStdout()).Encode(result)
}
