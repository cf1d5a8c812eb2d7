package main

import (
	"database/sql"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM ARG...")
	}
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if exited, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exited.ExitCode(), nil
	}
	if ts.Check(err); strconv.Itoa(code) != args[0] {
		ts.Fatalf("the exit code is %d, not %s", code, args[0])
	}
}

func runSQL(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 2 {
		ts.Fatalf("usage: sql FILE STATEMENTS")
	}
	db, err := sql.Open("sqlite3", ts.MkAbs(args[0]))
	ts.Check(err)
	defer func() { ts.Check(db.Close()) }()
	out := ts.Stdout()
	if !strings.HasPrefix(strings.ToUpper(args[1]), "SELECT") {
		_, err := db.Exec(args[1])
		ts.Check(err)
		return
	}
	rows, err := db.Query(args[1])
	ts.Check(err)
	columns, err := rows.Columns()
	ts.Check(err)
	values, targets, texts := make([]sql.NullString, len(columns)), make([]any, len(columns)), make([]string, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}
	for rows.Next() {
		ts.Check(rows.Scan(targets...))
		for i, value := range values {
			if texts[i] = value.String; !value.Valid {
				texts[i] = "NULL"
			}
		}
		_, err := fmt.Fprintln(out, strings.Join(texts, "|"))
		ts.Check(err)
	}
	ts.Check(rows.Err())
}
