package aptconfig

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/riffle/riffle/mapping"
)

const sample = `{ /* two nodes,
     one host each */
  node "n1" {
    fastname "localhost"
    pools "" "sort"
    resource disk "/data" {pools ""}
    resource scratchdisk "/spare" {}
    resource scratchdisk "/fast" {pools "sort"}
    resource scratchdisk "/buffers" {pools "buffer"}
  }
  node n2 { fastname "etl2.example.com" pool "" resource scratchdisk "D:\new\tmp" {"sort" ""} resource DB2 "0" }
}`

func TestDisksComeBySortPoolThenDefaultPool(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	require.NoError(t, err)
	for _, text := range []string{sample, "\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n"), utf16} {
		path := filepath.Join(t.TempDir(), "two.apt")
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		nodes, fault := Load(path)
		require.Nil(t, fault)
		var paths []string
		for _, disk := range SortDisks(nodes) {
			paths = append(paths, disk.Path)
		}
		assert.Len(t, nodes, 2)
		assert.Equal(t, []string{"/fast", `D:\new\tmp`, "/spare", `D:\new\tmp`}, paths)
		assert.Equal(t, []string{"etl2.example.com"}, OtherHosts(nodes))
	}
}

func TestFaultsHaveTheirPlace(t *testing.T) {
	for text, want := range map[string]string{
		"":                                  "f:1:1: expected the { that opens the file, and found the end of the file",
		"{}":                                "f:1:2: expected a node",
		"{\n node \"a {\n}}":                "f:2:7: this quote is not closed",
		"{ /* node a {} }":                  "f:1:3: this comment is not closed",
		"{ node a {\r\n  fastnme \"h\" } }": "f:2:3: expected fastname, pools, resource",
		"{ node a {} ":                      "f:1:13: expected another node",
		"{ node a {} } }":                   "f:1:15: expected nothing after",
		"{ node “a” {} }":                   "f:1:8: '“' has no meaning here",
		`{ node a { resource scratchdsk "/x" } }`: "f:1:32: there is no resource",
	} {
		_, fault := parse("f", text)
		require.NotNil(t, fault, text)
		assert.Contains(t, mapping.Findings{*fault}.Error(), want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add(`{ node a { resource`)
	f.Fuzz(func(t *testing.T, text string) {
		nodes, fault := parse("f", text)
		assert.True(t, fault != nil || len(nodes) > 0)
	})
}
