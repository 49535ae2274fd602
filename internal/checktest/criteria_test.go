package checktest

import (
	"go/ast"
	"go/types"
	"regexp"
	"slices"
)

// A condition is a safety check if a statement directly in its branch does one of four things.
// Each pattern is matched against source text.
var (
	// 1. It refuses: it calls one of these, returns one of these, or returns the result of any
	// call as a refusalType.
	refusingCall    = regexp.MustCompile(`^(reason\.New|edit\.Refuse|refuse[A-Z]\w*|.+\.rejection)$`)
	refusalVariable = regexp.MustCompile(`^(refusal|advice)$`)
	refusalType     = regexp.MustCompile(`^\*reason\.Reason$`)

	// 2. It passes on a refusalType that the header of its if declares:
	//
	//	if why := checkState(); why != nil { return nil, why }

	// 3. It falls back to a more cautious rewrite, or makes the fix unsafe.
	cautiousCall = regexp.MustCompile(`^(guardLoop|.+\.observe)$`)
	unsafeClass  = regexp.MustCompile(`^edit\.Unsafe$`)

	// 4. It gives up a proof or a candidate: its last result is one of these, or nil as an
	// optionalType. So does "ok = false".
	optionalType = regexp.MustCompile(`^(\*config\.Node|\[\]rekey\.Candidate)$`)
	noAnswer     = regexp.MustCompile(`^(false|""|provenShape\{\}|anyShape|(rekey\.)?Candidate\{\})$`)
)

func isSafetyCheck(b branch) bool {
	return slices.ContainsFunc(b.body, func(s ast.Stmt) bool {
		return refuses(b, s) || passesOnRefusal(b, s) || isCautious(s) || givesUp(b, s)
	})
}

func refuses(b branch, s ast.Stmt) bool {
	result := lastResult(s)
	if calls(s, refusingCall) || matches(refusalVariable, result) {
		return true
	}
	_, isCall := result.(*ast.CallExpr)
	return isCall && b.function.returns(refusalType) && !forwardsAllResults(b.function, s)
}

func passesOnRefusal(b branch, s ast.Stmt) bool {
	header, ok := b.header.(*ast.AssignStmt)
	result := lastResult(s)
	if !ok || result == nil || !b.function.returns(refusalType) {
		return false
	}
	return types.ExprString(result) == types.ExprString(header.Lhs[len(header.Lhs)-1])
}

func givesUp(b branch, s ast.Stmt) bool {
	if assignment, ok := s.(*ast.AssignStmt); ok {
		return types.ExprString(assignment.Lhs[0]) == "ok" && matches(noAnswer, assignment.Rhs[0])
	}
	result := lastResult(s)
	return matches(noAnswer, result) || result != nil && types.ExprString(result) == "nil" && b.function.returns(optionalType)
}

func isCautious(s ast.Stmt) bool {
	return calls(s, cautiousCall) || mentions(s, unsafeClass)
}
