package powercenter

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/riffle/riffle/mapping"
	"github.com/riffle/riffle/session"
)

func TestAnExportSavedOnWindowsReadsTheSame(t *testing.T) {
	original := fixture(t, "15-encodings")
	x := try(t, original, nil)
	x.imported()
	want := x.read("jobs/m_encodings.json")
	text, err := charmap.Windows1252.NewDecoder().String(strings.ReplaceAll(original, "\n", "\r\n"))
	require.NoError(t, err)
	saved := texts{
		"CRLF":              strings.ReplaceAll(original, "\n", "\r\n"),
		"UTF-8 with a mark": "\ufeff" + text,
		"UTF-8":             strings.Replace(text, "ISO-8859-1", "utf-8", 1),
	}
	for name, order := range map[string]unicode.Endianness{"UTF-16LE": unicode.LittleEndian, "UTF-16BE": unicode.BigEndian} {
		declared := strings.Replace(text, "ISO-8859-1", "UTF-16", 1)
		saved[name], err = unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(declared)
		require.NoError(t, err)
	}
	for name, export := range saved {
		x := try(t, export, nil)
		x.imported()
		assert.Equal(t, want, x.read("jobs/m_encodings.json"), name)
	}
}

func TestFilesThatCannotBeRead(t *testing.T) {
	whole := fixture(t, "04-union.xml")
	for message, export := range (texts{
		"export.xml: this is not a PowerCenter export: it is not XML": "a,b\n1,2\n",
		"it is not XML; give a file that the Repository Manager":      "",
		"this is not a PowerCenter export: its first element is html": "<html><p></html>",
		"this is not a PowerCenter export: it has no element":         `<?xml version="1.0"?>`,
		"the file was cut short":                                      whole[:len(whole)/2],
		"keep each export in a file of its own":                       whole + whole,
		"save it in the encoding that its first line declares":        strings.Replace(whole, "Shop", "Sh\xf6p", 1),
		"check the encoding that its first line declares":             strings.Replace(whole, "UTF-8", "Klingon", 1),
		"more than 100 attributes": "<POWERMART" +
			strings.Repeat(` A="1"`, 101) + "/>",
		"nested more than 32 deep": "<POWERMART>" + strings.Repeat("<A>", 100_000),
		"export.xml:2:12: the XML is damaged: invalid character entity &secret;": "<!DOCTYPE POWERMART " +
			"[<!ENTITY secret SYSTEM \"secret.txt\">]>\n<POWERMART>&secret;</POWERMART>",
		"invalid character entity &b;; only XML's own entities are read, so wri": `<!DOCTYPE POWERMART ` +
			`[<!ENTITY a "xx"><!ENTITY b "&a;&a;">]><POWERMART A="&b;"/>`,
	}) {
		x := try(t, export, texts{"secret.txt": "hidden"})
		_, err := Import(t.Context(), x.exports, "")
		assert.ErrorContains(t, err, message)
	}
	require.NoError(t, os.Truncate("export.xml", maxExportSize+1))
	_, err := Import(t.Context(), []string{"export.xml"}, "")
	assert.ErrorContains(t, err, "larger than 256 MB")
}

func TestNamesStayPlainFileNames(t *testing.T) {
	whole := fixture(t, "04-union.xml")
	start, end := strings.Index(whole, "<MAPPING "), strings.Index(whole, "</FOLDER>")
	var mappings strings.Builder
	names := []string{"../../up", `C:\x`, "/etc/job", "..", "", "m", "M", "m", "m_2", "s.task", strings.Repeat("é/", 300)}
	for _, name := range names {
		mappings.WriteString(strings.Replace(whole[start:end], "m_union", name, 1))
	}
	x := try(t, whole[:start]+mappings.String()+whole[end:], texts{"outside.txt": "mine"})
	require.NoError(t, os.Mkdir("jobs", 0o777))
	require.NoError(t, os.Symlink("../outside.txt", "jobs/m.json"))
	project, files := x.imported(), map[string]bool{}
	for _, entry := range project.Mappings {
		assert.Equal(t, filepath.Base(entry.File), entry.File)
		assert.FileExists(t, filepath.Join("jobs", entry.File))
		files[strings.ToLower(entry.File)] = true
	}
	assert.Len(t, files, 11)
	assert.Equal(t, "mine", x.read("outside.txt"))

	require.NoError(t, project.Write("jobs", false), "what is the same is not in the way")
	x.write("jobs/m.json", "edited")
	require.ErrorContains(t, project.Write("jobs", false), "--force")
	assert.Equal(t, "edited", x.read("jobs/m.json"))
}

func TestUsesThatMultiplyAreRefused(t *testing.T) {
	const open = `<POWERMART><REPOSITORY><FOLDER NAME="f">`
	const closing = `</FOLDER></REPOSITORY></POWERMART>`
	repeated := func(count int, format string) string {
		var text strings.Builder
		for k := range count {
			fmt.Fprintf(&text, format, k)
		}
		return text.String()
	}
	mapplet := `<MAPPLET NAME="p"><TRANSFORMATION NAME="e" TYPE="Expression"/>` +
		repeated(100, `<INSTANCE NAME="e%d" TYPE="TRANSFORMATION" TRANSFORMATION_NAME="e"/>`) + `</MAPPLET>`
	uses := repeated(100, `<INSTANCE NAME="p%d" TYPE="MAPPLET" TRANSFORMATION_NAME="p"/>`)
	x := try(t, open+mapplet+`<MAPPING NAME="m">`+uses+`</MAPPING>`+closing, nil)
	assert.Contains(t, x.imported().Mappings[0].Reasons[0], "more than 2000 instances")

	x.write("export.xml", open+`<TRANSFORMATION NAME="e" TYPE="Expression" DESCRIPTION="`+strings.Repeat("x", 1<<20)+`"/>`+
		repeated(500, `<MAPPING NAME="m%d"><INSTANCE NAME="e" TYPE="TRANSFORMATION"/></MAPPING>`)+closing)
	assert.Equal(t, []string{tooExpanded}, x.imported().Mappings[499].Reasons)

	worklet := `<TASKINSTANCE NAME="Start" TASKTYPE="Start"/>` +
		repeated(9, `<TASKINSTANCE NAME="w%d" TASKNAME="w" TASKTYPE="Worklet"/>`+
			`<WORKFLOWLINK FROMTASK="Start" TOTASK="w%[1]d"/>`)
	x.write("export.xml", open+`<WORKLET NAME="w">`+worklet+`</WORKLET><WORKFLOW NAME="wf">`+worklet+`</WORKFLOW>`+closing)
	assert.Contains(t, x.imported().Workflows[0].Reasons[0], "worklets more than 8 deep")
}

// checkImport holds any text to this: it is refused, or each of its mappings has reasons or is valid as written.
func checkImport(t *testing.T, export string) {
	t.Helper()
	root, err := parseExport("export.xml", strings.NewReader(export))
	if err != nil {
		var findings mapping.Findings
		require.ErrorAs(t, err, &findings)
		return
	}
	x, project := &exports{}, &Project{}
	x.add(root)
	require.NoError(t, project.translate(t.Context(), x, "/"))
	for _, entry := range project.Mappings {
		require.Equal(t, entry.File == "", len(entry.Reasons) > 0)
	}
	for _, f := range project.files.List {
		require.True(t, filepath.IsLocal(f.Name) && filepath.Base(f.Name) == f.Name, f.Name)
		if !strings.HasSuffix(f.Name, ".task.json") {
			m, err := mapping.Parse(f.Name, f.Content)
			require.NoError(t, err)
			findings := session.Validate(t.Context(), m, session.Options{Home: t.TempDir(), Memory: 1 << 40})
			require.False(t, findings.HasErrors(), "%v", findings)
		}
	}
}

func allFixtures(t testing.TB) (exports []string) {
	t.Helper()
	entries, err := os.ReadDir(fixtures)
	require.NoError(t, err)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			exports = append(exports, fixture(t, entry.Name()))
		}
	}
	_, folder, _ := strings.Cut(fixture(t, "13-session-mapping.xml"), `<REPOSITORY NAME="Demo">`)
	return append(exports, fixture(t, "13-session-workflow.xml", "</REPOSITORY>\n</POWERMART>", folder))
}

func FuzzImport(f *testing.F) {
	for _, export := range allFixtures(f) {
		f.Add(export)
	}
	f.Fuzz(checkImport)
}
