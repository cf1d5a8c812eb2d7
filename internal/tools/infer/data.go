// Package infer learns the fields of a file or table that no mapping describes.
// It serves commands only: a run never guesses.
package infer

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/catalog"
	"github.com/riffle/riffle/internal/config/compose"
	"github.com/riffle/riffle/internal/config/secret"
)

// Data is a file or table, as a command line names it.
type Data struct {
	// Name is what messages call it, and Stem a plain name for a node.
	Name, Stem string
	// Type is that of the source which reads it, and Properties are that source's.
	Type       string
	Properties compose.Object

	keys []jsonKey
	// connection is that of a table, as it was given.
	connection string
}

// OneColumn is the advice for a file in which a wanted column is missing, and only one is found.
const OneColumn = "the first line has only one column; give --skip-rows if it is a title above the header, or else --delimiter"

var (
	connection = regexp.MustCompile(`(?i)^(sqlite:|postgres(ql)?://|mysql://|mariadb://)`)
	compressed = regexp.MustCompile(`(?i)\.(gz|zst)$`)
)

// Name reads an argument: a file, whose format goes by its name; a connection or
// SQLite file, with #TABLE after it or else with table; or - for standard input.
// csv holds the properties for delimited text.
func Name(argument, table string, csv compose.Object) (Data, error) {
	place, own := argument, table
	if hash := tableMark(argument); hash >= 0 {
		place, own = argument[:hash], argument[hash+1:]
	}
	d := Data{Name: argument, Type: typeOf(place), Properties: compose.NewObject()}
	if d.Type != "database" {
		if _, err := os.Stat(argument); err != nil && looksLikeConnection(argument) {
			d.Name = secret.MaskConnection(argument)
			return d, fmt.Errorf("%s is no file, and no connection that Riffle knows; "+
				"write sqlite:FILE, postgres://USER:PASSWORD@HOST/DATABASE or the same with mysql://", d.Name)
		}
		base := filepath.Base(compressed.ReplaceAllString(argument, ""))
		d.Stem = strings.TrimSuffix(base, filepath.Ext(base))
		if argument == "-" {
			d.Name, d.Stem = "standard input", "input"
		}
		d.Properties.Text("path", argument)
		if d.Type == "csv" {
			d.Properties.With(csv)
		}
		return d, nil
	}
	d.Name = secret.MaskConnection(place)
	if !connection.MatchString(place) {
		place = "sqlite:" + place
	} else if at := strings.LastIndexByte(d.Name, '@'); at >= 0 && strings.Contains(place, "://") {
		d.Name = d.Name[at+1:]
	}
	d.Name, _, _ = strings.Cut(d.Name, "?")
	if own == "" {
		return d, fmt.Errorf("%s is a database; name its table with --table, or after a #", d.Name)
	}
	d.Name, d.Stem, d.connection = d.Name+"#"+own, own, place
	d.Properties.Text("connection", place).Text("table", own)
	return d, nil
}

// tableMark returns the place of the # before a table's name, or -1. One inside a password is no such mark.
func tableMark(argument string) int {
	hash := strings.LastIndexByte(argument, '#')
	if hash < 0 || typeOf(argument[:hash]) != "database" {
		return -1
	}
	if secret.HasPassword(argument) && strings.ContainsAny(argument[hash:], "@=") {
		return -1
	}
	return hash
}

// looksLikeConnection reports a text with a password, unless that is only a Windows path with an @ in it.
func looksLikeConnection(argument string) bool {
	return secret.HasPassword(strings.TrimPrefix(argument, filepath.VolumeName(argument)))
}

func typeOf(place string) string {
	if connection.MatchString(place) {
		return "database"
	}
	extension := strings.ToLower(filepath.Ext(compressed.ReplaceAllString(place, "")))
	for _, d := range catalog.All() {
		if slices.Contains(d.Extensions, extension) {
			return d.Type
		}
	}
	return "csv"
}

// Source returns a source that reads the data.
func (d Data) Source(name string) compose.Object {
	source := compose.Node(name, d.Type).With(d.Properties)
	if d.keys != nil {
		var fields []compose.Object
		for _, key := range d.keys {
			fields = append(fields, compose.Node(key.name, "string"))
		}
		source.Objects("fields", fields...)
	}
	return source
}
