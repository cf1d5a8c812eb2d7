package main

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/riffle/riffle/"

// A layer is one row of the table in docs/architecture.md.
type layer struct{ packages []string }

var inBackticks = regexp.MustCompile("`([^`]+)`")

func readLayers(t *testing.T) (layers []layer) {
	page, err := os.ReadFile("../../docs/architecture.md")
	require.NoError(t, err)
	_, table, _ := strings.Cut(string(page), "| Layer |")
	table, _, _ = strings.Cut(table, "\n\n")
	names := func(cell string) (all []string) {
		for _, match := range inBackticks.FindAllStringSubmatch(cell, -1) {
			all = append(all, match[1])
		}
		return all
	}
	for _, row := range strings.Split(table, "\n")[2:] {
		cells := strings.Split(row, "|")
		layers = append(layers, layer{names(cells[2])})
	}
	return layers
}

// place returns a package's layer, and the entry that covers it there.
func place(t *testing.T, layers []layer, path string) (int, string) {
	for i, l := range layers {
		for _, entry := range l.packages {
			if root, isTree := strings.CutSuffix(entry, "/..."); path == root || isTree && strings.HasPrefix(path, root+"/") {
				return i, entry
			}
		}
	}
	require.FailNow(t, path+" is in no layer of docs/architecture.md")
	return 0, ""
}

func TestImportsFollowTheLayers(t *testing.T) {
	layers := readLayers(t)
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	require.NoError(t, err)
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		importer := strings.TrimPrefix(paths[0], module)
		if strings.HasPrefix(importer, "internal/testkit") {
			continue
		}
		own, entry := place(t, layers, importer)
		for _, path := range paths[1:] {
			if imported, isOurs := strings.CutPrefix(path, module); isOurs {
				theirs, theirEntry := place(t, layers, imported)
				assert.True(t, theirs < own || theirEntry == entry, "%s may not import %s", importer, imported)
			}
		}
	}
}
