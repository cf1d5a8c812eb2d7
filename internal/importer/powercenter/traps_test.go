package powercenter

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPassiveBranchesThatMeetBecomeAChain(t *testing.T) {
	x := try(t, fixture(t, "01-converging-ports.xml"),
		texts{"orders.csv": "1,7,pen\n2,8,ink\n3,9,cap\n", "customers.csv": "8,Bo\n7,Al\n"}).run(1)
	assert.Equal(t, "1,pen/PEN/Al\n2,ink/INK/Bo\n3,cap/CAP/nobody\n", x.read("labelled.out"))
	assert.Equal(t, "1\n3\n", x.read("checked.out"), "a row error in one branch is none of the others'")
	x.imported()
	assert.Equal(t, fixture(t, "01-converging-ports.json"), x.read("jobs/m_converge.json"))
}

func TestLinksRenameConvertAndCut(t *testing.T) {
	x := try(t, fixture(t, "02-links.xml"),
		texts{"items.csv": "10, 1234.5 ,notebook,01/31/2024 10:20:30,not read,extra\nx,1,a,,\n2,0.1,é\n"}).run(1)
	assert.Equal(t, "100,3.3,1234.5,1235,1235,not,01/31/2024,\n110,0.7,0.1,0,0,é,,\n", x.read("converted.out"))
	x.write("items.csv", "3\n")
	assert.Equal(t, "120,1.0,,,,,,\n", x.run(0).read("converted.out"), "the sequence goes on")
}

func TestInstancesAreNotDefinitions(t *testing.T) {
	x := try(t, fixture(t, "03-instances.xml"), nil).connect(
		"CREATE TABLE stock (sku TEXT, units INTEGER); INSERT INTO stock VALUES ('a;b', 1), ('c', 5)", "Warehouse", "Target")
	assert.Equal(t, "c=6 a;b=5 c=21", x.run(0).ask("SELECT group_concat(sku || '=' || units, ' ') FROM stock"))
}

func TestUnionPairsPortsByDependency(t *testing.T) {
	x := try(t, fixture(t, "04-union.xml"), texts{"north.csv": "1,Oslo\n", "south.csv": "Rome,2\nBari,3\n"}).run(0)
	assert.Equal(t, "1,Oslo,\n2,Rome,Rome\n3,Bari,Bari\n", x.read("everywhere.out"))
}

func TestRouterGroupsGoByTheirPorts(t *testing.T) {
	x := try(t, fixture(t, "05-router.xml"), texts{"amounts.csv": "1,10\n2,11\n3,4\n4,5\n5,\n"}).run(0)
	assert.Equal(t, []string{"1\n2\n", "1\n3\n", "4\n5\n"}, []string{x.read("large.out"), x.read("even.out"), x.read("rest.out")})
}

func TestJoinerKeepsBothSidesOfAKey(t *testing.T) {
	files := texts{"people.csv": "1,Al,20\n2,Bo,30\n", "teams.csv": "10,Red\n20,Blue\n"}
	for kind, want := range (texts{
		"Normal Join":       "Al,20,20,Blue\n",
		"Master Outer Join": "Al,20,20,Blue\nBo,30,,none\n",
		"Detail Outer Join": "Al,20,20,Blue\n,,10,Red\n",
		"Full Outer Join":   "Al,20,20,Blue\nBo,30,,none\n,,10,Red\n",
	}) {
		assert.Equal(t, want,
			try(t, fixture(t, "06-joiner.xml", "Master Outer Join", kind), files).run(0).read("joined.out"), kind)
	}
}

func TestKeysStandOnPorts(t *testing.T) {
	x := try(t, fixture(t, "07-keys.xml"), texts{"sales.csv": "al,west,5\nbo,east,2\ncy,east,7\ndi,east,7\n"}).run(0)
	assert.Equal(t, "cy,east,7\ndi,east,7\nbo,east,2\nal,west,5\n", x.read("sorted.out"))
	assert.Equal(t, "east,bo,16,0.09\nwest,al,5,-1.00\n", x.read("totals.out"))
	assert.Equal(t, "4\n", x.read("overall.out"))
	assert.Equal(t, "1,east,cy\n1,east,di\n1,west,al\n", x.read("ranks.out"))
}

func TestUnconnectedLookups(t *testing.T) {
	x := try(t, fixture(t, "08-lookup.xml"),
		texts{"parcels.csv": "a,12\nax,3\nb,1\n", "Rates.csv": "A,10,9\nA,0,4.5\nA,20,15\nB,5,7\n"}).run(0)
	assert.Equal(t, "a,9.00\nax,4.50\nb,\n", x.read("priced.out"), "idle.csv is not there, and not needed")
}

func TestVariablePortsCarryState(t *testing.T) {
	x := try(t, fixture(t, "09-variable-ports.xml"), texts{"moves.csv": "a,5\na,\na,2\nb,1\n"}).run(0)
	assert.Equal(t, "a,1,5\na,0,5\na,0,7\nb,1,1\n", x.read("balances.out"))
}

func TestExpressionsAsTheyAreWritten(t *testing.T) {
	x := try(t, fixture(t, "10-expressions.xml"), texts{"words.csv": "one,3,20240131\nthree,2,soon\n"}).run(0)
	assert.Equal(t, "0,text,1,,words m_expressions Shop,2024-01-31,run 7, not $$Other\n"+
		"1,,,,words m_expressions Shop,1999-12-31,run 7, not $$Other\n", x.read("results.out"))
}

func TestNormalizer(t *testing.T) {
	x := try(t, fixture(t, "11-normalizer.xml"), texts{"halves.csv": "a,1,10,2,20\nb,3,30,,\n"})
	x.Session = "m_normalizer"
	assert.Equal(t, "5,a,1,1,10\n5,a,2,2,20\n6,b,1,3,30\n6,b,2,,\n", x.run(0).read("long.out"))
	assert.Contains(t, x.run(0).read("long.out"), "7,a,1,1,10\n")
	x.Session = "m_cobol"
	assert.Contains(t, x.refusal(), "m_cobol is unsupported:\n  COBOL source (ledger)")
}

func TestAMappletUsedTwice(t *testing.T) {
	x := try(t, fixture(t, "12-mapplet.xml"), texts{"prices.csv": "10,20.5\n", "rates.par": "[Global]\nadd_tax.$$Rate=0.5\n"})
	assert.Equal(t, "11.00,22.55\n", x.run(0).read("taxed.out"))
	x.ParameterFiles = []string{"rates.par"}
	assert.Equal(t, "15.00,30.75\n", x.run(0).read("taxed.out"))
}

func TestTheSessionChangesTheMapping(t *testing.T) {
	x := try(t, fixture(t, "13-session-workflow.xml"), texts{"mapping.xml": fixture(t, "13-session-mapping.xml")}).
		connect("CREATE TABLE staff (id INTEGER, name TEXT, pay REAL); "+
			"INSERT INTO staff VALUES (3, NULL, 7.25), (1, 'Al', 1), (2, 'Bo', -2)", "DBConnection_HR")
	assert.Contains(t, x.refusal(), "the mapping m_staff is in none of the exports given")
	x.exports = []string{"mapping.xml", "export.xml"}
	x.TargetDirectory = "out"
	x.run(0)
	const staff, first = "#id  name  pay   \n    2Bo      -2.0\n    3??????   7.3\n", "    1Al       1.0\n"
	assert.Equal(t, []string{staff, first}, []string{x.read("out/staff.txt"), x.read("out/first.txt")})

	assert.Equal(t, 1, x.imported().Total.Ready)
	x.exports = []string{"jobs/s_staff.task.json", "jobs/s_first.task.json"}
	x.TargetDirectory = "again"
	x.run(0)
	assert.Equal(t, []string{staff, first}, []string{x.read("again/staff.txt"), x.read("again/first.txt")})
}

func TestMappingVariables(t *testing.T) {
	x := try(t, fixture(t, "14-mapping-variables.xml"), texts{"events.csv": "1\n3\n2\n"})
	assert.Contains(t, x.refusal(), `takes values from the parameter file $PMRootDir\fresh.par, which is not here`)
	x.write("fresh.par", "[Shop.WF:wf_other]\n$$WF_Batch=wrong\n[Shop.WF:wf_other.ST:s_fresh]\n$$WF_Batch=wrong\n"+
		"[Shop.WF:wf_fresh]\n$$WF_Batch=b1\n[Shop.WF:wf_fresh.ST:s_fresh]\n$OutputFile_Fresh=new.txt\n")
	assert.Equal(t, "1,b1,0\n3,b1,0\n3,b1,0\n", x.run(0).read("new.txt"))
	x.write("events.csv", "1\n3\n4\n")
	assert.Equal(t, "4,b1,3\n", x.run(0).read("new.txt"), "what is assigned wins over what was saved")
}

func TestEncodings(t *testing.T) {
	x := try(t, "", texts{"export": fixture(t, "15-encodings"), "towns.csv": "size,name\n5,K\xf6ln\n"})
	x.exports = []string{"export"}
	assert.Equal(t, "5,Köln – 5\n", x.run(0).read("labels.out"))
	x.imported()
	assert.NotContains(t, x.read("jobs/m_encodings.json"), "ï»¿")
}

func TestFlatFileOptions(t *testing.T) {
	x := try(t, fixture(t, "16-flat-files.xml"), texts{
		"tabbed.csv":  "title\n' a\tb'\t31.01.2024\t1,005\n\nlong name\t\t-3\n",
		"columns.csv": " al  x20240131  12.50\r\n*     *       *      \r\nbo\r\n",
	})
	x.Session = "m_flat"
	x.run(0)
	assert.Equal(t, " a\tb 01/31/2024 00:00:00   1.01\n*    *                  *      \nlong *                    -3.00\n",
		x.read("padded.out"))
	assert.Equal(t, "\" al\"|01/31/2024|12.50\n||\n\"bo\"||\n", x.read("quoted.out"))
	x.Session = "m_broken"
	assert.Contains(t, x.refusal(), "marked invalid")
}

func TestAWorkflowRunsInLinkOrder(t *testing.T) {
	x := try(t, fixture(t, "17-workflow.xml"),
		texts{"start.txt": "x\n", "site.par": "[Shop.WF:wf_stamp.WT:wl_middle]\n$$Fail=x s_one\n"})
	x.ParameterFiles = []string{"site.par"}
	assert.Contains(t, x.refusal(), "ABORT: told to")
	assert.FileExists(t, "one.txt")
	assert.NoFileExists(t, "three.txt")
	x.ParameterFiles = nil
	assert.Equal(t, "x s_one s_two s_three\n", x.run(0).read("three.txt"))
	assert.NoFileExists(t, "published")
	w := x.imported().Workflows[0]
	require.Empty(t, w.Reasons)
	assert.Contains(t, w.Warnings, "never run: command task publish: touch published; upload etl/***@files")
}
