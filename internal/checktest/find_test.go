package checktest

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
)

type sourceFile struct {
	path        string // from the top of the repository
	packageName string
	text        string
}

// check is one reason for taking a branch: an operand of ||, or an expression of a case.
type check struct {
	file       *sourceFile
	function   string
	line       int
	start, end int // byte offsets
}

func (c check) condition() string {
	return strings.Join(strings.Fields(c.file.text[c.start:c.end]), " ")
}

func (c check) String() string {
	return fmt.Sprintf("%s:%d: %s: %s", c.file.path, c.line, c.function, c.condition())
}

// branch is an if without its else, or a case of a switch that has no tag.
type branch struct {
	function   function
	header     ast.Stmt // before the semicolon of an if; may be nil
	conditions []ast.Expr
	body       []ast.Stmt
}

// findInPackage finds nothing in a directory that does not exist.
func findInPackage(t *testing.T, dir string) []check {
	t.Helper()
	var checks []check
	for _, name := range glob(t, dir+"/*.go") {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		text, err := os.ReadFile(filepath.Join(root, dir, name))
		if err != nil {
			t.Fatal(err)
		}
		checks = append(checks, findInFile(t, path.Join(dir, name), string(text))...)
	}
	return checks
}

func findInFile(t *testing.T, name, text string) []check {
	t.Helper()
	positions := token.NewFileSet()
	syntax, err := parser.ParseFile(positions, name, text, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	file := &sourceFile{path: name, packageName: syntax.Name.Name, text: text}
	var checks []check
	for _, b := range branchesOfFile(syntax) {
		if !isSafetyCheck(b) {
			continue
		}
		for _, e := range operands(b.conditions...) {
			start, end := positions.Position(e.Pos()), positions.Position(e.End())
			checks = append(checks, check{file: file, function: b.function.name, line: start.Line, start: start.Offset, end: end.Offset})
		}
	}
	return checks
}

func branchesOfFile(file *ast.File) []branch {
	var found []branch
	for _, declaration := range file.Decls {
		if f, ok := declaration.(*ast.FuncDecl); ok && f.Body != nil {
			found = append(found, branches(function{f.Name.Name, f.Type.Results}, f.Body)...)
		}
	}
	return found
}

func branches(f function, body *ast.BlockStmt) []branch {
	var found []branch
	ast.Inspect(body, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.FuncLit:
			found = append(found, branches(function{f.name, n.Type.Results}, n.Body)...)
			return false
		case *ast.IfStmt:
			found = append(found, branch{function: f, header: n.Init, conditions: []ast.Expr{n.Cond}, body: n.Body.List})
		case *ast.SwitchStmt:
			if n.Tag != nil {
				break
			}
			for _, s := range n.Body.List {
				clause := s.(*ast.CaseClause)
				found = append(found, branch{function: f, conditions: clause.List, body: clause.Body})
			}
		}
		return true
	})
	return found
}

// operands splits conditions at their outermost ||.
func operands(conditions ...ast.Expr) []ast.Expr {
	var found []ast.Expr
	for _, e := range conditions {
		if or, ok := ast.Unparen(e).(*ast.BinaryExpr); ok && or.Op == token.LOR {
			found = append(found, operands(or.X, or.Y)...)
		} else {
			found = append(found, e)
		}
	}
	return found
}

// glob lists the base names of the repository's files that match a pattern.
func glob(t *testing.T, pattern string) []string {
	t.Helper()
	names, err := filepath.Glob(filepath.Join(root, pattern))
	if err != nil {
		t.Fatal(err)
	}
	for i, name := range names {
		names[i] = filepath.Base(name)
	}
	return names
}
