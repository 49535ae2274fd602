package checktest

import (
	"go/ast"
	"go/types"
	"regexp"
	"slices"
)

// function is a declared function, or a literal under the name of the declaration that holds it.
type function struct {
	name    string
	results *ast.FieldList
}

// returns goes by the last result.
func (f function) returns(resultType *regexp.Regexp) bool {
	return f.results.NumFields() > 0 && matches(resultType, f.results.List[len(f.results.List)-1].Type)
}

// lastResult is nil unless s returns something.
func lastResult(s ast.Stmt) ast.Expr {
	if r, ok := s.(*ast.ReturnStmt); ok && len(r.Results) > 0 {
		return r.Results[len(r.Results)-1]
	}
	return nil
}

// forwardsAllResults recognises "return g()" in a function with several results.
func forwardsAllResults(f function, s ast.Stmt) bool {
	r, ok := s.(*ast.ReturnStmt)
	return ok && len(r.Results) < f.results.NumFields()
}

func matches(pattern *regexp.Regexp, e ast.Expr) bool {
	return e != nil && pattern.MatchString(types.ExprString(e))
}

func calls(s ast.Stmt, callee *regexp.Regexp) bool {
	return slices.ContainsFunc(expressions(s), func(e ast.Expr) bool {
		call, ok := e.(*ast.CallExpr)
		return ok && matches(callee, call.Fun)
	})
}

func mentions(s ast.Stmt, name *regexp.Regexp) bool {
	return slices.ContainsFunc(expressions(s), func(e ast.Expr) bool { return matches(name, e) })
}

// expressions leaves out nested blocks, which have conditions of their own.
func expressions(s ast.Stmt) []ast.Expr {
	var found []ast.Expr
	ast.Inspect(s, func(n ast.Node) bool {
		if e, ok := n.(ast.Expr); ok {
			found = append(found, e)
		}
		_, isBlock := n.(*ast.BlockStmt)
		return !isBlock
	})
	return found
}
