package files_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/testkit/filestest"
)

var months = folder{
	"in/0.csv": "", "in/1.csv": "k,n\na,1", "in/2.csv": "", "in/3.csv": "\ufeffN;K\r\n2;b\r\n", "in/4.csv": "k,n\n",
	"in/.hidden.csv": "k,n\nhidden,9\n", "in/folder.csv/x": "", "[x].csv": "k,n\nc,3\n", "wider.csv": "k,n,o\n",
}

func TestAListOfFiles(t *testing.T) {
	filestest.InFolder(t, months)
	for _, fields := range []string{"", ", " + keyAndNumber} {
		const source = `"path": ["in/*.csv", "[x].csv", "in/1.csv"], "rowNumberField": "row", "allowEmpty": true`
		o := filestest.Copy{Source: source + fields}.Run(t)
		assert.Equal(t, "k,n,row\na,1,1\nb,2,2\nc,3,3\na,1,4\n", o.Rows(t))
		assert.ErrorContains(t, filestest.Copy{Source: `"path": ["in/1.csv", "in/2.*"]` + fields}.Run(t).Err, "in/2.csv is empty")
	}
}

func TestAFileThatCannotBeReadFailsTheRun(t *testing.T) {
	filestest.InFolder(t, months)
	for path, message := range map[string]string{
		`["in/1.csv", "in/3.cvs"]`:  "that folder has 3.csv",
		`["in/1.csv", "in/*.txt"]`:  "no file matches in/*.txt",
		`["in/1.csv", "in"]`:        "name a file, or a glob",
		`["in/1.csv", "wider.csv"]`: "wider.csv has 3 columns, and the first file has 2",
		`""`:                        "the path is empty",
	} {
		require.ErrorContains(t, filestest.Copy{Source: `"path": ` + path, Target: `"path": "out.csv"`}.Run(t).Err, message)
		assert.NoFileExists(t, "out.csv")
	}
}

func TestASourceSeesTheTargetsThatItWaitsFor(t *testing.T) {
	for path, want := range map[string]string{"out/a.csv": "k,n\na,1\n", "./out/*.csv": "k,n\na,1\nb,0\nc,2\n"} {
		filestest.InFolder(t, folder{"in.csv": "k,n\nc,2\na,1\n", "out/a.csv": "k,n\na,0\n", "out/b.csv": "k,n\nb,0\n"})
		o := filestest.Run(t, `{
			"sources": [{"name": "in", "type": "csv", "path": "in.csv"},
				{"name": "back", "type": "csv", "path": "`+path+`", "after": ["split"], `+keyAndNumber+`}],
			"targets": [{"name": "split", "type": "csv", "input": "in", "path": "out/{k}.csv"},
				{"name": "out", "type": "csv", "input": "back", "path": "-"}]}`, nil)
		assert.Equal(t, want, o.Rows(t))
	}
}
