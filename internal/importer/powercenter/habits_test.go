package powercenter

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/jobfile"
	"github.com/riffle/riffle/session"
)

func attribute(name, value string) string { return `NAME="` + name + `" VALUE="` + value + `"` }

// setting returns the change that gives an attribute another value.
func setting(name, old, value string) []string {
	return []string{attribute(name, old), attribute(name, value)}
}

func loading(t *testing.T, changes ...string) *trial {
	t.Helper()
	files := texts{"changes.csv": "0,3,cap\n1,1,quill\n1,4,mug\n2,2,\n3,5,bad\n"}
	return try(t, fixture(t, "load-strategy.xml", changes...), files).connect(`
		CREATE TABLE products (id INTEGER, name TEXT, changed DATETIME);
		INSERT INTO products (id, name) VALUES (1, 'pen'), (2, 'ink');
		CREATE TABLE reviews (product INTEGER, stars INTEGER);
		INSERT INTO reviews VALUES (1, 5), (1, 5), (1, 1), (2, 4), (3, 3)`, "Shop")
}

func TestWhatATargetDoesWithEachKindOfRow(t *testing.T) {
	for _, c := range []struct {
		changes []string
		rejects int64
		want    string
	}{
		{nil, 1, "1quill 3cap"},
		{setting("Forward Rejected Rows", "YES", "NO"), 0, "1quill 3cap"},
		{setting("Update else Insert", "NO", "YES"), 1, "1quill 3cap 4mug"},
		{setting("Update as Insert", "NO", "YES"), 1, "1pen 1quill 3cap 4mug"},
		{setting("Update as Update", "YES", "NO"), 3, "1pen 3cap"},
		{setting("Insert", "YES", "NO"), 2, "1quill"},
		{setting("Delete", "YES", "NO"), 2, "1quill 2ink 3cap"},
		{setting("Truncate target table option", "NO", "YES"), 1, "3cap"},
		{setting("Treat source rows as", "Data driven", "Insert"), 0, "1pen 1quill 2 2ink 3cap 4mug 5bad"},
		{setting("Treat source rows as", "Data driven", "Update"), 0, "1quill 2"},
		{append(setting("Treat source rows as", "Data driven", "Update"), setting("Update else Insert", "NO", "YES")...),
			0, "1quill 2 3cap 4mug 5bad"},
		{setting("Treat source rows as", "Data driven", "Delete"), 0, ""},
	} {
		x := loading(t, c.changes...).run(c.rejects)
		const rows = "SELECT ifnull(group_concat(id || ifnull(name, ''), ' ' ORDER BY id, name), '') FROM products"
		assert.Equal(t, c.want, x.ask(rows), c.changes)
		assert.Equal(t, "0", x.ask("SELECT count(*) FROM products WHERE length(changed) > 19"),
			"a date column keeps whole seconds")
	}
}

func TestSourceQualifierSQL(t *testing.T) {
	for _, c := range []struct {
		changes    []string
		more, want string
	}{
		{nil, "", "cap,3\nquill,5\n"},
		{nil, "AND name <> 'cap'", "quill,5\n"},
		{setting("Select Distinct", "YES", "NO"), "", "cap,3\nquill,5\nquill,5\n"},
		{setting("User Defined Join", "", "products.id = reviews.product + 1"), "", "cap,4\n"},
		{setting("User Defined Join", "", "{ reviews LEFT OUTER JOIN products ON products.id = reviews.product }"),
			"", ",4\ncap,3\nquill,5\n"},
		{setting("Sql Query", "", "SELECT upper(name), id * $$Least FROM products ORDER BY id"), "", "QUILL,2\nCAP,6\n"},
	} {
		x := loading(t, c.changes...)
		x.Parameters["More"] = c.more
		assert.Equal(t, c.want, x.run(1).read("report.out"), "the second load order group sees the first's rows: %v", c.changes)
	}
	override := setting("Sql Query", "", "SELECT NVL(name, 'to_date('), id FROM products WHERE ROWNUM = 1")
	warnings := loading(t, override...).imported().Mappings[0].Warnings
	assert.Contains(t, warnings, "the SQL of reviewed uses a vendor's own syntax, which another database may lack: NVL, ROWNUM")
}

func TestTransactionsFileNamesAndACyclingSequence(t *testing.T) {
	files := texts{"entries.csv": "a,1\nb,2\na,-1\n../c,3\na,4\n"}
	x := try(t, fixture(t, "transactions.xml"), files).run(0)
	assert.Equal(t, []string{"2,3,1\n3,4,4\n", "3,4,2\n", "2,3,3\n"}, []string{x.read("a"), x.read("b"), x.read("%2E.%2Fc")})
	x = try(t, fixture(t, "transactions.xml", setting("Cycle", "YES", "NO")...), files)
	assert.Contains(t, x.refusal(), "the sequence has passed its end value, 3")
}

func TestHighPrecisionIsTheSessions(t *testing.T) {
	const open = `<SESSION NAME="s" MAPPINGNAME="m_mapplet"><ATTRIBUTE NAME="Enable high precision" VALUE="YES"/>` +
		`</SESSION></FOLDER>`
	files := texts{"prices.csv": "12345678901234567.89,0\n"}
	assert.Equal(t, "13580246791358024.68,0.00\n",
		try(t, fixture(t, "12-mapplet.xml", "</FOLDER>", open), files).run(0).read("taxed.out"))
	assert.Equal(t, "13580246791358000.00,0.00\n", try(t, fixture(t, "12-mapplet.xml"), files).run(0).read("taxed.out"))
}

func TestShortcutsLeadToAnotherFolder(t *testing.T) {
	export := fixture(t, "02-links.xml", "<TARGET ",
		`</FOLDER><FOLDER NAME="Other">`+
			`<SHORTCUT NAME="sc_items" OBJECTTYPE="SOURCE" FOLDERNAME="Shop" REFOBJECTNAME="items"/><TARGET `,
		`TRANSFORMATION_NAME="items"`, `TRANSFORMATION_NAME="sc_items"`)
	assert.Equal(t, "100,1.0,,,,,,\n", try(t, export, texts{"items.csv": "3\n"}).run(0).read("converted.out"))
}

func TestWhatIsNotHonouredIsAReason(t *testing.T) {
	const sorter, session, lookup, files = "07-keys.xml", "13-session-workflow.xml", "08-lookup.xml", "16-flat-files.xml"
	for _, c := range []struct {
		fixture string
		changes []string
		reason  string
	}{
		{sorter, []string{attribute("Sorter Cache Size", "Auto"), attribute("Merge Only", "YES")},
			`Merge Only = "YES" is not honoured (sort)`},
		{sorter, []string{attribute("Sorter Cache Size", "Auto"), attribute("From a later version", "7")},
			`From a later version = "7"`},
		{sorter, setting("Distinct", "NO", "$$Unique"), `Distinct = "$$Unique"`},
		{sorter, []string{`ISSORTKEY="NO"`, `NULLS="FIRST"`}, `NULLS = "FIRST" is not honoured (sort.seller)`},
		{sorter, []string{`TYPE="Sorter"`, `TYPE="Stored Procedure"`}, "stored procedure (sort)"},
		{sorter, []string{`TYPE="Sorter"`, `TYPE="XML Generator"`}, "XML (sort)"},
		{sorter, []string{`TYPE="Sorter"`, `TYPE="Custom Transformation" TEMPLATENAME="Java Transformation"`},
			"Java transformation (sort)"},
		{sorter, []string{`TYPE="Sorter"`, `TYPE="Custom Transformation" TEMPLATENAME="HTTP"`}, "HTTP transformation (sort)"},
		{sorter, []string{`TYPE="Sorter"`, `TYPE="Custom Transformation" TEMPLATENAME="SQL Transform"`},
			"SQL transformation (sort)"},
		{sorter, []string{`DATABASETYPE="Flat File"`, `DATABASETYPE="PWX_SEQ_NRDB2"`}, "PowerExchange (sales)"},
		{sorter, []string{"COUNT(*)", "COMPRESS(seller)"}, "expression of all.count: "},
		{sorter, []string{"COUNT(*)", ":UDF.tally(seller)"}, "user-defined function :UDF.tally (all.count)"},
		{sorter, []string{"COUNT(*)", "MAX(amount)"}, `unknown field "amount"`},
		{sorter, []string{`DATATYPE="integer"`, `DATATYPE="timestamp with time zone"`},
			`data type "timestamp with time zone" (all.count)`},
		{sorter, []string{`FROMINSTANCE="sum"`, `FROMINSTANCE="sort"`}, "totals takes ports from two active transformations"},
		{sorter, []string{`FROMINSTANCE="sum"`, `FROMINSTANCE="gone"`}, "broken link: there is no port gone.region"},
		{sorter, []string{`FROMINSTANCE="SQ"`, `FROMINSTANCE="sum"`}, "feeds itself"},
		{lookup, setting("Dynamic Lookup Cache", "NO", "YES"), "Dynamic Lookup Cache"},
		{lookup, setting("Lookup cache persistent", "NO", "YES"), "Lookup cache persistent"},
		{lookup, []string{`NAME="unused"`, `NAME="unused" DEFAULTVALUE="x"`, "UPPER(zone))", "UPPER(zone), 4)"},
			"RATES takes 3 argument(s), not 4"},
		{files, []string{`DELIMITERS="\011"`, `DELIMITERS=",;"`}, `DELIMITERS = ",;"`},
		{files, []string{`SKIPROWS="1"`, `CONSECDELIMITERSASONE="YES"`}, "CONSECDELIMITERSASONE"},
		{lookup, []string{`<TARGETFIELD NAME="price"`, `<TARGETFIELD PICTURETEXT="A  7 .," NAME="price"`},
			`PICTURETEXT = "A  7 .," is not honoured (priced.price)`},
		{lookup, []string{"LOOKUP/RETURN/OUTPUT", "LOOKUP/OUTPUT", `PORTTYPE="LOOKUP"`, `PORTTYPE="LOOKUP/OUTPUT"`},
			"Rates is called, and has no return port"},
		{files, []string{`CODEPAGE="UTF-8"`, `CODEPAGE="JEF"`}, `CODEPAGE = "JEF"`},
		{"03-instances.xml", []string{`NAME="Table Name Prefix"`, `NAME="Update Override"`}, "Update Override"},
		{"11-normalizer.xml", []string{`NAME="units" OCCURS="0"`, `NAME="units" OCCURS="2"`}, "OCCURS inside OCCURS"},
		{session, setting("Incremental Aggregation", "NO", "YES"), "Incremental Aggregation"},
		{session, setting("Pushdown Optimization", "None", "Full"), "Pushdown Optimization"},
		{session, setting("Commit On End Of File", "YES", "NO"), "Commit On End Of File"},
		{session, setting("Constraint based load ordering", "NO", "YES"), "Constraint based load ordering"},
		{session, []string{`SORTORDER="Binary"`, `SORTORDER="German"`}, `SORTORDER = "German"`},
		{session, []string{`<PARTITION `, `<PARTITION/><PARTITION `}, "several partitions"},
		{session, []string{`SUBTYPE="File Writer"`, `SUBTYPE="Oracle External Loader"`}, "Oracle External Loader (staff_copy)"},
	} {
		x := try(t, fixture(t, c.fixture, c.changes...), texts{"mapping.xml": fixture(t, "13-session-mapping.xml")})
		if c.fixture == session {
			x.exports = append(x.exports, "mapping.xml")
		}
		entry := x.imported().Mappings[0]
		assert.Equal(t, Unsupported, entry.Status, c.reason)
		assert.Contains(t, strings.Join(entry.Reasons, "\n"), c.reason)
		assert.Empty(t, entry.File)
	}
}

func TestNoAttributeIsBothHonouredAndHarmless(t *testing.T) {
	for kind, known := range knownAttributes {
		for name := range strings.SplitSeq(known.harmless, "|") {
			assert.False(t, name != "" && lists(known.honoured, name), "%s of %s", name, kind)
		}
	}
}

func TestWorkflowsThatNeedAScheduler(t *testing.T) {
	const assign = `<SESSIONCOMPONENT TYPE="%s variable assignment"><VALUEPAIR NAME="$$%s" VALUE="$$%s"/></SESSIONCOMPONENT>`
	with := func(name string, words ...string) []string {
		open := `<SESSION NAME="` + name + `" MAPPINGNAME="m_stamp" ISVALID="YES" SORTORDER="Binary">`
		component := assign
		for _, word := range words {
			component = strings.Replace(component, "%s", word, 1)
		}
		return []string{open, open + component}
	}
	for reason, changes := range map[string][]string{
		`has the condition "$s_one.TgtSuccessRows > 0"`: {"$s_one.Status = Succeeded", "$s_one.TgtSuccessRows &gt; 0"},
		"the decision task tell": {
			`TASKTYPE="Email"`, `TASKTYPE="Decision"`, `FROMTASK="s_three" TOTASK="publish"`, `FROMTASK="tell" TOTASK="s_three"`,
		},
		"the variable $$wf is passed from s_one to s_three": append(
			with("s_one", "Post-session success", "WF", "Fail"), with("s_three", "Pre-session", "Fail", "WF")...),
		"form a loop": {`TOTASK="publish"`, `TOTASK="s_one"`},
	} {
		x := try(t, fixture(t, "17-workflow.xml", changes...), texts{"start.txt": "x\n"})
		refusal := x.refusal()
		assert.Contains(t, refusal, "runs only one session at a time")
		assert.Contains(t, refusal, reason)
		x.Session = "S_ONE"
		assert.Equal(t, "x s_one\n", x.run(0).read("one.txt"))
		assert.NoFileExists(t, "two.txt")
	}
}

func TestACommandBeforeASessionMustBeSkippedInSoManyWords(t *testing.T) {
	const open = `<SESSION NAME="s_one" MAPPINGNAME="m_stamp" ISVALID="YES" SORTORDER="Binary">`
	const command = `<TASK TYPE="Command"><VALUEPAIR VALUE="touch published"/></TASK></SESSIONCOMPONENT>`
	for name, changes := range map[string][]string{
		"s_one": {open, open + `<SESSIONCOMPONENT TYPE="Pre-session command">` + command},
		"s_two": {open, open + `<SESSIONCOMPONENT TYPE="Post-session success command">` + command},
		"s_three": {
			`FROMTASK="s_three" TOTASK="publish"`, `FROMTASK="publish" TOTASK="s_three"`,
			`FROMTASK="wl_middle" TOTASK="s_three"`, `FROMTASK="wl_middle" TOTASK="publish"`,
		},
	} {
		x := try(t, fixture(t, "17-workflow.xml", changes...), texts{"start.txt": "x\n"})
		assert.Regexp(t, name+" relies on a shell command, which Riffle never runs: .*touch published", x.refusal())
		x.SkipCommands = true
		for _, j := range x.load(jobfile.Selection{}) {
			_, err := session.Run(t.Context(), j.Mapping, x.Options)
			require.NoError(t, err)
		}
		assert.Equal(t, "x s_one s_two s_three\n", x.read("three.txt"))
		assert.NoFileExists(t, "published")
	}
}

func TestAFileListFromACommandMustBeSupplied(t *testing.T) {
	command := attribute("Input Type", "Command") + `/><ATTRIBUTE ` +
		attribute("Command Type", "Command Generating File List") + `/><ATTRIBUTE ` +
		attribute("Command", "touch ran; ls")
	x := try(t, fixture(t, "17-workflow.xml", attribute("Input Type", "File"), command),
		texts{"in/list": "b\n\na\n", "in/a": "1\n", "in/b": "2\n"})
	x.Session = "s_two"
	assert.Contains(t, x.refusal(), "parameter lines_FileList has no value")
	x.Parameters = texts{"lines_FileList": "in/list"}
	assert.Equal(t, "2 s_two\n1 s_two\n", x.run(0).read("two.txt"))
	assert.NoFileExists(t, "ran")
}
