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

	"github.com/riffle/riffle/internal/base/display"
	"github.com/riffle/riffle/internal/catalog"
	"github.com/riffle/riffle/internal/config/compose"
	"github.com/riffle/riffle/internal/config/property"
	"github.com/riffle/riffle/internal/operator"
	"github.com/riffle/riffle/mapping"
)

var csvProperties = []string{
	"delimiter", "header", "quote", "escape", "encoding", "skipRows", "skipFooterRows", "skipBlankRows", "raggedRows",
	"nullValues", "decimalSeparator", "thousandsSeparator", "allowEmpty",
}

var propertyUsage = map[string]string{
	"delimiter":          "values are separated by `TEXT`; by default the comma, semicolon, tab or bar that the header uses",
	"header":             "the first line names the columns, unless this is --header=false",
	"quote":              "values may be enclosed in `CHARACTER`, or in none if that is empty; by default a double quote",
	"escape":             "`CHARACTER` makes a following delimiter, quote or line break part of the value",
	"encoding":           "text is in `ENCODING`, such as windows-1252; by default UTF-8",
	"skipRows":           "skip this `NUMBER` of lines above the header",
	"skipFooterRows":     "skip this `NUMBER` of lines at the end of each file, such as a row of totals",
	"skipBlankRows":      "skip rows with no value at all, unless this is --skip-blank-rows=false",
	"raggedRows":         "`ACTION` for a row with too few values: error (the default), pad, or fit, which also cuts long rows",
	"nullValues":         "`TEXT` means NULL, as an empty value does; may be repeated",
	"decimalSeparator":   "`CHARACTER` stands before a number's decimals",
	"thousandsSeparator": "`CHARACTER` stands between a number's groups of digits",
	"allowEmpty":         "read a file that lacks even its header as no rows",
	"caseSensitive":      "order text by code point; --case-sensitive=false lowers each character first",
	"nullTreatedLow":     "make NULL the lowest value, and not the highest",
	"duplicates":         "`WHICH` rows of one key to keep: first, last, or keep (the default) for all",
	"collation":          "order text by `COLLATION`: binary (the default), ebcdic, or a language tag such as de",
	"utility":            "sort with `PROGRAM`: builtin (the default), or unix for the system's sort",
	"keyChangeField":     "add a column `NAME`, with 1 on the first row of each key and else 0",
}

// addPropertyFlags returns the properties that flags of the same names, with hyphens, give a node which the command makes.
func addPropertyFlags(cmd *cobra.Command, role operator.Role, nodeType string, names ...string) compose.Object {
	all := catalog.All()
	declaration := all[slices.IndexFunc(all, func(d operator.Declaration) bool { return d.Role == role && d.Type == nodeType })]
	node := compose.NewObject()
	for _, name := range names {
		kind := property.KindOf(declaration.New(), name)
		set := func(text string) error { return setProperty(node, name, kind, text) }
		if kind == reflect.Bool {
			cmd.Flags().BoolFunc(flagName(name), propertyUsage[name], set)
		} else {
			cmd.Flags().Func(flagName(name), propertyUsage[name], set)
		}
	}
	return node
}

func setProperty(node compose.Object, name string, kind reflect.Kind, text string) error {
	switch kind {
	case reflect.Bool:
		truth, err := strconv.ParseBool(text)
		if err != nil {
			return errors.New("give true or false")
		}
		node.Set(name, compose.Bool(truth))
	case reflect.Int:
		n, err := strconv.Atoi(text)
		if err != nil {
			return errors.New("give a whole number")
		}
		node.Set(name, compose.Number(n))
	case reflect.Slice:
		node.Set(name, compose.List(append(cmp.Or(node.Get(name), compose.List()).Items, compose.Text(text))...))
	default:
		node.Text(name, text)
	}
	return nil
}

var capital = regexp.MustCompile(`[A-Z]`)

func flagName(name string) string { return strings.ToLower(capital.ReplaceAllString(name, "-$0")) }

// spellAsFlag is the operator.Spelling of the commands that have flags, and no mapping.
func spellAsFlag(property, value string) string {
	switch {
	case !slices.Contains(csvProperties, property):
		return ""
	case value == "":
		return "--" + flagName(property)
	}
	return "--" + flagName(property) + "=" + value
}

// concludeAdhoc shows the warnings of a mapping that a command made, and returns its exit.
func concludeAdhoc(cmd *cobra.Command, warnings []string, err error, failure int) error {
	printWarnings(cmd, warnings)
	findings, isInvalid := errors.AsType[mapping.Findings](err)
	switch {
	case err == nil:
		return nil
	case isInvalid:
		for _, f := range findings {
			cmd.PrintErrln("riffle:", display.Text(f.Message))
		}
		return &exit{code: exitInvalid}
	case cmd.Context().Err() != nil:
		return &exit{exitInterrupted, err}
	}
	return &exit{failure, err}
}
