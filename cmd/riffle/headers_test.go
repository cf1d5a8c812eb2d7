package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// header returns the statement before the semicolon of an if or switch, and what that goes on to test.
func header(node ast.Node) (init ast.Stmt, tested []ast.Expr) {
	switch s := node.(type) {
	case *ast.IfStmt:
		return s.Init, []ast.Expr{s.Cond}
	case *ast.SwitchStmt:
		if s.Tag != nil {
			tested = append(tested, s.Tag)
		}
		for _, clause := range s.Body.List {
			tested = append(tested, clause.(*ast.CaseClause).List...)
		}
		return s.Init, tested
	}
	return nil, nil
}

func mentions(expressions []ast.Expr, name string) bool {
	for _, e := range expressions {
		for node := range ast.Preorder(e) {
			if id, isName := node.(*ast.Ident); isName && id.Name == name {
				return true
			}
		}
	}
	return false
}

// declaresWhatItTests allows one value that is declared, or given to err.
func declaresWhatItTests(init ast.Stmt, tested []ast.Expr) bool {
	assignment, isAssignment := init.(*ast.AssignStmt)
	return isAssignment && len(assignment.Rhs) == 1 && slices.ContainsFunc(assignment.Lhs, func(e ast.Expr) bool {
		id, isName := e.(*ast.Ident)
		return isName && (assignment.Tok == token.DEFINE || id.Name == "err") && mentions(tested, id.Name)
	})
}

func TestAHeaderDeclaresOnlyWhatItsConditionTests(t *testing.T) {
	positions := token.NewFileSet()
	require.NoError(t, filepath.WalkDir("../..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") {
			return err
		}
		file, err := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
		require.NoError(t, err)
		for node := range ast.Preorder(file) {
			if init, tested := header(node); init != nil {
				assert.True(t, declaresWhatItTests(init, tested),
					"%s: give the statement a line of its own", positions.Position(init.Pos()))
			}
		}
		return nil
	}))
}
