//go:build slow

package powercenter

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/column"
	"github.com/riffle/riffle/mapping"
	"github.com/riffle/riffle/session"
)

// A sample gives each column a value by its type alone. Mappings check their data, so several are tried.
type sample struct{ text, number, flag string }

var samples = []sample{
	{"1", "1", "Y"}, {"1", "1", "1"}, {"1", "0", "Y"}, {"20240131", "1", "Y"}, {"2024/01/31 10:00:00", "1", "Y"},
	{"02", "1", "Y"}, {"12", "1", "Y"}, {"", "1", "Y"},
}

func (s sample) of(typ column.Type, format string) string {
	switch {
	case typ.IsTime():
		layout, _ := column.CompileLayout(cmp.Or(format, "YYYY-MM-DD HH24:MI:SS"), 2000)
		return string(layout.Append(nil, column.Midnight(738_000-719_163)))
	case typ.Kind == column.Decimal && typ.Size == typ.Scale:
		return "0"
	case typ.IsNumber():
		return s.number
	case typ.Size == 1:
		return s.flag
	}
	return column.Truncate(s.text, cmp.Or(typ.Size, 100))
}

// tablesOf declares every table that an export defines or looks into, with one row in those that are not only written.
func (s sample) tablesOf(root *element) string {
	columns, isRead := map[string]map[string]column.Type{}, map[string]bool{}
	var visit func(e *element)
	visit = func(e *element) {
		table := e.name()
		fields := append(e.all("SOURCEFIELD"), e.all("TARGETFIELD")...)
		if e.is("TYPE", kindLookup) {
			table = byName(e.all("TABLEATTRIBUTE"))["lookup table name"].get("VALUE")
			fields = e.all("TRANSFORMFIELD")
		} else if e.tag != "SOURCE" && e.tag != "TARGET" || e.first("FLATFILE") != nil {
			fields = nil
		}
		for _, f := range fields {
			table = strings.ToLower(table)
			if columns[table] == nil {
				columns[table] = map[string]column.Type{}
			}
			name := strings.ToLower(f.name())
			columns[table][name] = cmp.Or(columns[table][name], declaredType(f, e.get("DATABASETYPE")))
			isRead[table] = isRead[table] || e.tag != "TARGET"
		}
		for _, child := range e.children {
			visit(child)
		}
	}
	visit(root)
	statements := "BEGIN;"
	for table, types := range columns {
		var declared, values []string
		for _, name := range slices.Sorted(maps.Keys(types)) {
			storage := map[bool]string{true: "NUMERIC", false: "TEXT"}[types[name].IsNumber()]
			declared = append(declared, fmt.Sprintf("%q %s", name, storage))
			values = append(values, "nullif('"+s.of(types[name], "")+"', '')")
		}
		statements += fmt.Sprintf("CREATE TABLE %q (%s);", table, strings.Join(declared, ", "))
		if isRead[table] {
			statements += fmt.Sprintf("INSERT INTO %q VALUES (%s);", table, strings.Join(values, ", "))
		}
	}
	return statements + "COMMIT"
}

// lineOf returns one record for a file source.
func (s sample) lineOf(source *mapping.Value) string {
	text := func(v *mapping.Value, name string) string { return cmp.Or(v.Get(name), &mapping.Value{}).Text }
	var values []string
	for _, f := range source.Get("fields").Items {
		typ, _ := column.ParseType(cmp.Or(text(f, "type"), "string"))
		width, _ := strconv.Atoi(text(f, "width"))
		value := s.of(typ, text(f, "format"))
		values = append(values, fmt.Sprintf("%-*s", width, column.Truncate(value, cmp.Or(width, 100))))
	}
	skipped, _ := strconv.Atoi(text(source, "skipRows"))
	return strings.Repeat("title\n", skipped) + strings.Join(values, text(source, "delimiter")) + "\n"
}

var (
	unknownToSQLite = regexp.MustCompile(`no such function|syntax error|no such column: SYSDATE`)
	truncation      = regexp.MustCompile(`TRUNCATE TABLE (\w+\.)?`)
	oracleFunctions = strings.NewReplacer("TO_NUMBER(", "abs(", "TRUNC(", "date(", "SYSDATE", "CURRENT_TIMESTAMP")
)

// forSQLite rewrites Oracle's SQL, as a user would.
func forSQLite(m *mapping.Mapping) {
	for _, n := range append(m.Root.Get("sources").Items, m.Root.Get("targets").Items...) {
		for _, name := range []string{"query", "preSql"} {
			if sql := n.Get(name); sql != nil {
				sql.Text = oracleFunctions.Replace(truncation.ReplaceAllString(sql.Text, "DELETE FROM "))
			}
		}
	}
}

// runOn runs a mapping on generated data.
func (s sample) runOn(t *testing.T, root *element, file string, rewrites bool) (result *session.Result, wrote bool, err error) {
	m, err := mapping.Load(file)
	require.NoError(t, err)
	if rewrites {
		forSQLite(m)
	}
	x := try(t, "", nil).connect(s.tablesOf(root))
	x.SourceDirectory, x.TargetDirectory = ".", "out"
	for _, p := range m.Root.Get("parameters").Items {
		name := p.Get("name").Text
		description := cmp.Or(p.Get("description"), &mapping.Value{}).Text
		switch {
		case strings.HasPrefix(description, "A connection"):
			x.Parameters[name] = "sqlite:test.db"
		case p.Get("default") == nil:
			x.Parameters[name] = name
		case p.Get("default").Text == "" || p.Get("default").Text == "0":
			x.Parameters[name] = s.number
		}
	}
	for _, source := range m.Root.Get("sources").Items {
		if path := source.Get("path"); path != nil {
			name := strings.ReplaceAll(filepath.Base(path.Text), "$$", "")
			if source.Get("fileList") != nil {
				x.write(name, name+".txt")
				name += ".txt"
			}
			x.write(name, s.lineOf(source))
		}
	}
	result, err = session.Run(t.Context(), m, x.Options)
	for _, target := range m.Root.Get("targets").Items {
		wrote = wrote || slices.ContainsFunc(result.Nodes, func(n session.NodeResult) bool {
			return n.Name == target.Get("name").Text && n.RowsOut > 0
		})
	}
	return result, wrote, err
}

func TestSlowRealMappingsRunOnGeneratedData(t *testing.T) {
	x := try(t, "", nil)
	x.exports = []string{realFiles(t, "exports")}
	jobs, _ := os.Getwd()
	roots, outcomes := map[string]*element{}, map[string][]string{}
	for _, entry := range x.imported().Mappings {
		if entry.Status != Ready {
			continue
		}
		if roots[entry.Export] == nil {
			roots[entry.Export], _ = readExport(entry.Export)
		}
		t.Run(entry.File, func(t *testing.T) {
			ranking := []string{"wrote rows", "wrote no row", "rejected rows", "stopped by its own ABORT",
				"needs the vendor's database", "failed"}
			best, cause := len(ranking)-1, error(nil)
			for k := 0; k < len(samples) && best > 0; k++ {
				result, wrote, err := samples[k].runOn(t, roots[entry.Export], filepath.Join(jobs, "jobs", entry.File), false)
				needsVendor := slices.ContainsFunc(entry.Warnings, func(warning string) bool {
					return strings.Contains(warning, "a vendor's own syntax")
				})
				outcome := slices.Index([]bool{
					result.Status == session.Succeeded && wrote, result.Status == session.Succeeded,
					err == nil, strings.Contains(result.Error, "ABORT: "),
					needsVendor && unknownToSQLite.MatchString(result.Error), true,
				}, true)
				best = min(best, outcome)
				cause = cmp.Or(cause, err)
			}
			if ranking[best] == "needs the vendor's database" {
				// All but that SQL can still be tried.
				assert.True(t, slices.ContainsFunc(samples, func(s sample) bool {
					_, _, cause = s.runOn(t, roots[entry.Export], filepath.Join(jobs, "jobs", entry.File), true)
					return cause == nil || strings.Contains(cause.Error(), "ABORT: ")
				}), "%v", cause)
			}
			outcomes[ranking[best]] = append(outcomes[ranking[best]], entry.Name)
			assert.NotEqual(t, "failed", ranking[best], "%v", cause)
		})
	}
	for outcome, mappings := range outcomes {
		t.Logf("%d %s: %v", len(mappings), outcome, mappings)
	}
}
