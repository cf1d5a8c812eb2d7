package main

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var update = flag.Bool("update", false, "rewrite the expected files that differ")

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"riffle": main}) }

// TestScripts meets the command as a person does. Beside testscript's own
// commands, a script has:
//
//	exits CODE PROGRAM ARG...   run a program that must exit with that code
//	sql FILE STATEMENTS         run SQL on a SQLite file; rows go to stdout, as a|b
//	examples [FOLDER]           copy the mappings folder here, or there
//	stored [FOLDER]             the same for the files of format 1
//	exports [FOLDER]            the same for the PowerCenter exports
//	gather FILE GLOB            join the files that match, at least one, into FILE
//	repeat FILE COUNT TEXT      append TEXT that often; # in it is the count so far
//	windows FILE ENCODING       save FILE again with CRLF and a mark, as utf-8 or utf-16
func TestScripts(t *testing.T) {
	copying := func(folder string) func(*testscript.TestScript, bool, []string) {
		return func(ts *testscript.TestScript, _ bool, into []string) {
			ts.Check(os.CopyFS(ts.MkAbs(filepath.Join(into...)), os.DirFS(folder)))
		}
	}
	testscript.Run(t, testscript.Params{
		Dir: "../../testdata/scripts", UpdateScripts: *update, RequireUniqueNames: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("RIFFLE_SHARED", os.Getenv("RIFFLE_SHARED"))
			return nil
		},
		Condition: func(name string) (bool, error) {
			if name == "shared" {
				return os.Getenv("RIFFLE_SHARED") != "", nil
			}
			return false, os.ErrInvalid
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":    exits,
			"sql":      runSQL,
			"gather":   gather,
			"repeat":   repeat,
			"windows":  saveOnWindows,
			"examples": copying("../../mappings"),
			"stored":   copying("../../testdata/format1"),
			"exports":  copying("../../testdata/powercenter"),
		},
	})
}
