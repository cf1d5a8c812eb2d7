package main

import (
	"cmp"
	"errors"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/riffle/riffle/internal/catalog"
	"github.com/riffle/riffle/internal/compose"
	"github.com/riffle/riffle/internal/display"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/internal/property"
	"github.com/riffle/riffle/mapping"
)

// propertyFlags are flags that set the properties of a node which a command makes.
// Each has its property's name, with hyphens, and its help.
type propertyFlags struct{ compose.Object }

var (
	layoutProperties = []string{"delimiter", "header", "quote", "escape", "encoding", "skipRows", "skipFooterRows", "skipBlankRows", "raggedRows", "nullValues"}
	csvProperties    = append(slices.Clone(layoutProperties), "decimalSeparator", "thousandsSeparator")
)

func addPropertyFlags(cmd *cobra.Command, role operator.Role, nodeType string, names ...string) propertyFlags {
	all := catalog.All()
	declaration := all[slices.IndexFunc(all, func(d operator.Declaration) bool { return d.Role == role && d.Type == nodeType })]
	f := propertyFlags{compose.NewObject()}
	for _, name := range names {
		kind, help := property.Lookup(declaration.New(), name)
		set := func(text string) error { return f.set(name, kind, text) }
		if kind == reflect.Bool {
			cmd.Flags().BoolFunc(flagName(name), help+" To turn it off, write =false.", set)
		} else {
			cmd.Flags().Func(flagName(name), help, set)
		}
	}
	return f
}

func (f propertyFlags) set(name string, kind reflect.Kind, text string) error {
	switch kind {
	case reflect.Bool:
		truth, err := strconv.ParseBool(text)
		if f.Set(name, compose.Bool(truth)); err != nil {
			return errors.New("give true or false")
		}
	case reflect.Int:
		n, err := strconv.Atoi(text)
		if f.Set(name, compose.Number(n)); err != nil {
			return errors.New("give a whole number")
		}
	case reflect.Slice:
		f.Set(name, compose.List(append(cmp.Or(f.Get(name), compose.List()).Items, compose.Text(text))...))
	default:
		f.Text(name, text)
	}
	return nil
}

var (
	capital = regexp.MustCompile(`[A-Z]`)
	setting = regexp.MustCompile(`"(` + strings.Join(csvProperties, "|") + `)"(?:: \[?("(?:[^"\\]|\\.)*"|\w+)\]?)?`)
	// madeNode is how a message begins that names a node which the command made.
	madeNode = regexp.MustCompile(`^(input|keys|sort|output|data|diff|A|B): `)
)

func flagName(name string) string { return strings.ToLower(capital.ReplaceAllString(name, "-$0")) }

// inFlags words a message for someone who has flags, and no mapping.
func inFlags(message string) string {
	return display.Text(setting.ReplaceAllStringFunc(strings.TrimSuffix(madeNode.ReplaceAllString(message, ""), "; declare fields"), func(found string) string {
		parts := setting.FindStringSubmatch(found)
		return strings.TrimSuffix("--"+flagName(parts[1])+"="+parts[2], "=")
	}))
}

// concludeAdhoc shows the warnings of a mapping that a command made, and returns its exit.
func concludeAdhoc(cmd *cobra.Command, warnings []string, err error, failure int) error {
	for _, warning := range warnings {
		cmd.PrintErrln("warning:", inFlags(warning))
	}
	findings, isInvalid := errors.AsType[mapping.Findings](err)
	switch {
	case err == nil:
		return nil
	case isInvalid:
		for _, f := range findings {
			cmd.PrintErrln("riffle:", inFlags(f.Message))
		}
		return &exit{code: exitInvalid}
	case cmd.Context().Err() != nil:
		return &exit{exitInterrupted, err}
	}
	return &exit{failure, errors.New(inFlags(err.Error()))}
}
