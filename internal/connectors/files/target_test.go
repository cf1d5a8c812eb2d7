package files_test

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/riffle/riffle/internal/testkit/filestest"
	"github.com/riffle/riffle/session"
)

type folder = map[string]string

const keyAndNumber = `"fields": ["k", {"name": "n", "type": "integer"}]`

// numbered returns rows from..to-1 of keyAndNumber, which take turns among so many keys.
func numbered(from, to, keys int) string {
	var rows strings.Builder
	for n := from; n < to; n++ {
		fmt.Fprintf(&rows, "k%d,%d\n", n%keys, n)
	}
	return rows.String()
}

// thenEnd calls a function where the input would end.
type thenEnd func()

func (f thenEnd) Read([]byte) (int, error) {
	f()
	return 0, io.EOF
}

func TestAFailedRunChangesNothing(t *testing.T) {
	for _, target := range []string{
		`"path": "old.csv"`, `"path": "old.csv", "append": true`,
		`"path": "new.csv"`, `"path": "new.csv.gz"`, `"path": "a/b/{k}/new.csv"`,
	} {
		filestest.InFolder(t, folder{"in.csv": "k,n\n" + numbered(0, 20_000, 3) + "k,x\n", "old.csv": "k,n\nold,1\n"})
		require.ErrorContains(t, filestest.Copy{Source: keyAndNumber, Target: target}.Run(t).Err, "line 20002")
		assert.Equal(t, folder{"old.csv": "k,n\nold,1\n"}, filestest.Written(t), target)
		assert.NoDirExists(t, "a")
	}
}

func TestATargetMayBeItsOwnSource(t *testing.T) {
	rows := numbered(0, 20_000, 3)
	filestest.InFolder(t, folder{"own.csv": "k;n\n" + strings.ReplaceAll(rows, ",", ";")})
	filestest.Copy{Source: `"path": "own.csv"`, Target: `"path": "own.csv"`}.Run(t).Rows(t)
	filestest.Copy{Source: `"path": "own.csv"`, Target: `"path": "./own.csv", "append": true`}.Run(t).Rows(t)
	assert.True(t, assert.ObjectsAreEqual(folder{"own.csv": "k,n\n" + rows + rows}, filestest.Written(t)))
}

func TestAppend(t *testing.T) {
	for name, c := range map[string]struct{ old, target, want, message string }{
		"to rows":         {old: "k,n\nb,2\n", want: "k,n\nb,2\né,1\n"},
		"to nothing":      {want: "k,n\né,1\n"},
		"to a mark alone": {old: "\ufeff", want: "\ufeffk,n\né,1\n"},
		"to an open line": {old: "\ufeffK,N\r\nb,2", target: `, "lineEnd": "crlf"`, want: "\ufeffK,N\r\nb,2\r\né,1\r\n"},
		"with no header":  {old: "b,2\n", target: `, "header": false`, want: "b,2\né,1\n"},
		"in UTF-16": {
			old: "\xff\xfek\x00,\x00n\x00", target: `, "encoding": "UTF-16"`,
			want: "\xff\xfek\x00,\x00n\x00\n\x00\xe9\x00,\x001\x00\n\x00",
		},
		"to other columns":    {old: "n,k\n", message: `its header is not "k,n"`},
		"to more columns":     {old: "k,n,o\n", message: `its header is not "k,n"`},
		"UTF-8 to UTF-16":     {old: "\xff\xfek\x00,\x00n\x00", message: `set "encoding": "UTF-16LE"`},
		"a code page to UTF8": {old: "\ufeffk,n\n", target: `, "encoding": "latin1"`, message: `set "encoding": "UTF-8"`},
	} {
		t.Run(name, func(t *testing.T) {
			filestest.InFolder(t, folder{"in.csv": "k,n\né,1\n", "out.csv": c.old})
			err := filestest.Copy{Target: `"path": "out.csv", "append": true` + c.target}.Run(t).Err
			if c.message == "" {
				require.NoError(t, err)
			} else {
				require.ErrorContains(t, err, c.message)
				c.want = c.old
			}
			assert.Equal(t, folder{"out.csv": c.want}, filestest.Written(t))
		})
	}
}

func TestAppendDoesNotUndoAnotherWritersChange(t *testing.T) {
	filestest.InFolder(t, folder{"out.csv": "k,n\n"})
	// A source with many rows cannot end before the target has copied the file.
	stdin := io.MultiReader(strings.NewReader("k,n\n"+numbered(0, 300_000, 1)), thenEnd(func() {
		assert.NoError(t, os.WriteFile("out.csv", []byte("k,n\nother,1\n"), 0o666))
	}))
	err := filestest.Copy{Source: `"path": "-"`, Target: `"path": "out.csv", "append": true`, Stdin: stdin, Workers: 1}.Run(t).Err
	require.ErrorContains(t, err, "something else changed it during this run")
	assert.Equal(t, folder{"out.csv": "k,n\nother,1\n"}, filestest.Written(t))
}

func TestEachValueGetsOnePlainName(t *testing.T) {
	names := map[string]string{
		"EU": "EU", "eu": "eu", "é 漢": "é 漢", "../x": "%2E.%2Fx", ".": "%2E", "..": "%2E%2E",
		"/etc/x": "%2Fetc%2Fx", `C:\x`: "C%3A%5Cx",
		"a\x00b": "a%00b", "\"a\nb\"": "a%0Ab", `" a "`: "%20a%20", "": "%NULL", `""`: "%EMPTY",
		"%NULL": "%25NULL", "{k}": "{k}", "*": "%2A",
	}
	filestest.Given(t, "")
	if exists("IN.CSV") {
		delete(names, "eu")
	}
	text, inFolders, asFiles := "k,n\n", folder{}, folder{}
	for value, name := range names {
		text += value + ",1\n"
		inFolders["out/"+name+"/rows.csv"], asFiles["out/"+name] = "k,n\n"+value+",1\n", "k,n\n"+value+",1\n"
	}
	for path, want := range map[string]folder{"out/{k}/rows.csv": inFolders, "out/{K}": asFiles} {
		filestest.Given(t, text)
		filestest.Copy{Target: `"path": "` + path + `"`}.Run(t).Rows(t)
		assert.Equal(t, want, filestest.Written(t))
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestAFieldInThePathNeedNotBeWritten(t *testing.T) {
	filestest.InFolder(t, folder{"in.csv": "k,n\na,1\nb,2\na,3\n", "a.csv": "n\n0\n", "c.csv": "untouched"})
	filestest.Copy{Target: `"path": "{k}.csv", "fields": ["n"], "append": true`}.Run(t).Rows(t)
	assert.Equal(t, folder{"a.csv": "n\n0\n1\n3\n", "b.csv": "n\n2\n", "c.csv": "untouched"}, filestest.Written(t))
}

func TestPathsThatCannotBeWritten(t *testing.T) {
	for path, message := range map[string]string{
		"{k}_{n}.csv": "different values both give the file a_b_c.csv",
		"out/{long}":  "most disks allow 255 bytes in a name",
		"{long}/a":    "most disks allow 255 bytes in a name",
		"no/out.csv":  "create its folder",
		".":           "name a file inside it",
	} {
		filestest.Given(t, "k,n,long\na_b,c,x\na,b_c,"+strings.Repeat("x", 100_000)+"\n")
		err := filestest.Copy{Target: `"path": "` + path + `"`}.Run(t).Err
		require.ErrorContains(t, err, message)
		assert.Less(t, len(err.Error()), 500)
		assert.Empty(t, filestest.Written(t))
	}
}

func TestTwoTargetsCannotShareAFile(t *testing.T) {
	for path, status := range map[string]session.Status{"./a.csv": session.Invalid, "{k}.csv": session.Failed} {
		filestest.Given(t, "k\na\n")
		o := filestest.Run(t, `{"sources": [{"name": "in", "type": "csv", "path": "in.csv"}], "targets": [
			{"name": "one", "type": "csv", "input": "in", "path": "a.csv"},
			{"name": "two", "type": "csv", "input": "in", "path": "`+path+`"}]}`, nil)
		require.ErrorContains(t, o.Err, "give each its own")
		assert.Equal(t, status, o.Status)
		assert.Empty(t, filestest.Written(t))
	}
}

func TestCompleteTransactionsOutliveAFailure(t *testing.T) {
	for _, name := range []string{"k0.csv", "k0.csv.gz", "k0.csv.zst"} {
		for _, path := range []string{name, "{k}" + name[2:]} {
			filestest.Given(t, "k,n\n"+numbered(0, 5, 1))
			job := filestest.Copy{
				Source:  keyAndNumber + `, "commitInterval": 4000`,
				Target:  `"append": true, "path": "` + path + `"`,
				Session: `"commit": "transaction"`,
			}
			job.Run(t).Rows(t)
			require.NoError(t, os.WriteFile("in.csv", []byte("k,n\n"+numbered(5, 11_000, 1)+"k1,1\nk0,x\n"), 0o666))
			require.Error(t, job.Run(t).Err)
			written := filestest.Written(t)
			require.Len(t, written, 1, path)
			assert.True(t, "k,n\n"+numbered(0, 8005, 1) == filestest.Copy{Source: `"path": "` + name + `"`}.Run(t).Rows(t), path)
		}
	}
}
