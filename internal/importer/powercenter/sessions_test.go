package powercenter

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/riffle/riffle/internal/jobfile"
	"github.com/riffle/riffle/internal/plan/resolve"
)

func TestWithoutCommitsTheFirstRowNamesTheFile(t *testing.T) {
	const condition = "IIF(amount &lt; 0, TC_ROLLBACK_AFTER, TC_COMMIT_AFTER)"
	for _, changes := range [][]string{
		{condition, "TC_CONTINUE_TRANSACTION"},
		{condition, "TRUE", `TYPE="Transaction Control"`, `TYPE="Filter"`, "Transaction Control Condition", "Filter Condition"},
	} {
		x := try(t, fixture(t, "transactions.xml", changes...), texts{"entries.csv": "a,1\nb,2\n"}).run(0)
		assert.Equal(t, "2,3,1\n3,4,2\n", x.read("a"))
		assert.NoFileExists(t, "b")
	}
}

func TestTheSessionsOfAMappingShareItsSequence(t *testing.T) {
	const sessions = `<SESSION NAME="s_a" MAPPINGNAME="m_links"/><SESSION NAME="s_b" MAPPINGNAME="m_links"/></FOLDER>`
	x := try(t, fixture(t, "02-links.xml", "</FOLDER>", sessions), texts{"items.csv": "3,1,pen,,\n"})
	var numbers []string
	for _, x.Session = range []string{"s_a", "s_b", "s_a"} {
		number, _, _ := strings.Cut(x.run(0).read("converted.out"), ",")
		numbers = append(numbers, number)
	}
	assert.Equal(t, []string{"100", "110", "120"}, numbers)
}

func TestRarerFormsOfAnExport(t *testing.T) {
	x := try(t, fixture(t, "02-links.xml",
		`EXPRESSION="as_number / 3"`, `EXPRESSION="IIF(ISNULL(SYSTIMESTAMP), 0, 5)" EXPRESSION_DESCRIPTION="Always five"`,
		`<FLATFILE `, `<FLATFILE FILENAME="old.csv" `, ` TYPE="SOURCE"`, "", ` TYPE="TRANSFORMATION"`, "",
		`</TRANSFORMATION>`, `<TABLEATTRIBUTE NAME="Number Of Sorted Ports" VALUE="1"/></TRANSFORMATION>`),
		texts{"items.csv": "3,1,pen,,\n"})
	assert.Equal(t, "100,5.0,1,1,1,pen,,\n", x.run(0).read("converted.out"))
	assert.Contains(t, x.read("jobs/"+x.imported().Mappings[0].File), `"description": "Always five"`)
}

func TestACalledLookupReturnsItsOnlyOutput(t *testing.T) {
	export := fixture(t, "08-lookup.xml", "LOOKUP/RETURN/OUTPUT", "LOOKUP/OUTPUT",
		`<TARGETFIELD NAME="price"`, `<TARGETFIELD PICTURETEXT="9(3).99" NAME="price"`)
	assert.Equal(t, "a,2.50\n", try(t, export, texts{"parcels.csv": "a,3\n", "Rates.csv": "A,1,2.5\n"}).run(0).read("priced.out"))
}

func TestTwoFoldersWouldPartAFileThatSessionsPassOn(t *testing.T) {
	x := try(t, fixture(t, "17-workflow.xml",
		`"Source file directory" VALUE="$PMSourceFileDir`, `"Source file directory" VALUE="$PMTargetFileDir`), nil)
	jobs := x.load(jobfile.Selection{Given: resolve.Given{SourceDirectory: "in", TargetDirectory: "out"}})
	assert.Contains(t, strings.Join(jobs[1].Warnings, "\n"),
		"s_two in export.xml reads $$PMTargetFileDir/one.txt, which this run writes first, but to another folder")
	assert.Empty(t, jobs[2].Warnings)
	assert.Empty(t, x.load(jobfile.Selection{Given: resolve.Given{SourceDirectory: "in", TargetDirectory: "in/"}})[1].Warnings)
}

func TestATaskInstanceSwitchesACommandOff(t *testing.T) {
	const open = `<SESSION NAME="s_one" MAPPINGNAME="m_stamp" ISVALID="YES" SORTORDER="Binary">`
	const instance = `TASKNAME="s_one" TASKTYPE="Session" ISENABLED="YES"`
	changes := []string{open, open + `<TASK NAME="tidy"><VALUEPAIR VALUE="rm old"/></TASK>` +
		`<SESSIONCOMPONENT TYPE="Pre-session command" REFOBJECTNAME="tidy"/>`}
	assert.Contains(t, try(t, fixture(t, "17-workflow.xml", changes...), texts{"start.txt": "x\n"}).refusal(), "rm old")
	changes = append(changes, instance+"/>",
		instance+`><SESSIONCOMPONENT TYPE="Pre-session command" ISNONE="YES"/></TASKINSTANCE>`)
	try(t, fixture(t, "17-workflow.xml", changes...), texts{"start.txt": "x\n"}).run(0)
}

func TestAParameterFileMaySetWhatOnlyACommandUses(t *testing.T) {
	const more = `<SESSIONCOMPONENT TYPE="Post-session success command">
		<TASK><VALUEPAIR VALUE="mv * $ParamArchive"/></TASK></SESSIONCOMPONENT>
		<ATTRIBUTE NAME="Error Log DB Connection" VALUE="$DBConnection_Log"/>
		<ATTRIBUTE NAME="Parameter Filename" VALUE="own.par"/></SESSION>`
	x := try(t, fixture(t, "14-mapping-variables.xml", "</SESSION>", more), texts{
		"events.csv": "1\n",
		"fresh.par":  "[Shop.WF:wf_fresh.ST:s_fresh]\n$OutputFile_Fresh=new.txt\n$ParamArchive=old\n$DBConnection_Log=Logs\n",
	}).run(0)
	assert.FileExists(t, "new.txt")
	assert.Contains(t, strings.Join(x.imported().Tasks[0].Warnings, "\n"), "the session's, own.par, is not")
}

func TestASessionIsToldOfAValueThatAnAssignmentWouldGive(t *testing.T) {
	x := try(t, fixture(t, "14-mapping-variables.xml", `<WORKFLOWLINK FROMTASK="Start"`, `
		<TASK NAME="today" TYPE="Assignment"><VALUEPAIR NAME="$$WF_Batch" VALUE="TO_CHAR(SYSDATE)"/></TASK>
		<TASKINSTANCE NAME="today" TASKTYPE="Assignment"/>
		<WORKFLOWLINK FROMTASK="Start" TOTASK="today"/><WORKFLOWLINK FROMTASK="today"`), nil)
	assert.Contains(t, x.imported().Tasks[0].Warnings,
		`$$WF_Batch is passed on from today; give its value with -p WF_Batch=VALUE, or it starts at "none"`)
}
