// Package infer learns the fields of a file or table that no mapping describes.
// It serves commands only: a run never guesses.
package infer

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/riffle/riffle/internal/catalog"
	"github.com/riffle/riffle/internal/compose"
)

// Data is a file or table, as a command line names it.
type Data struct {
	// Name is what messages call it, and Stem a plain name for a node.
	Name, Stem string
	// Type is that of the source which reads it, and Properties are that source's.
	Type       string
	Properties compose.Object

	keys []jsonKey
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
	if hash := strings.LastIndexByte(argument, '#'); hash >= 0 && typeOf(argument[:hash]) == "database" {
		place, own = argument[:hash], argument[hash+1:]
	}
	d := Data{Name: argument, Type: typeOf(place), Properties: compose.NewObject()}
	if d.Type != "database" {
		base := filepath.Base(compressed.ReplaceAllString(argument, ""))
		if d.Stem = strings.TrimSuffix(base, filepath.Ext(base)); argument == "-" {
			d.Name, d.Stem = "standard input", "input"
		}
		if d.Properties.Text("path", argument); d.Type == "csv" {
			d.Properties.With(csv)
		}
		return d, nil
	}
	if d.Name = place; !connection.MatchString(place) {
		place = "sqlite:" + place
	} else if at := strings.LastIndexByte(place, '@'); at >= 0 && strings.Contains(place, "://") {
		d.Name = place[at+1:] // What comes before may hold a password.
	}
	if d.Name, _, _ = strings.Cut(d.Name, "?"); own == "" {
		return d, fmt.Errorf("%s is a database; name its table with --table, or after a #", d.Name)
	}
	d.Name, d.Stem = d.Name+"#"+own, own
	d.Properties.Text("connection", place).Text("table", own)
	return d, nil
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
