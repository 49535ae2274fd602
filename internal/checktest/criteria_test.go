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
	// call as a refusalType. A function that returns an obstacle as text says so in its name, or
	// in the name of its last result.
	refusingCall     = regexp.MustCompile(`^(reason\.New|reason\.At|edit\.Refuse|refusef|unfit|err[A-Z]\w*)$`)
	refusalVariable  = regexp.MustCompile(`^(refusal|obstacle|err[A-Z]\w*)$`)
	refusalType      = regexp.MustCompile(`^(\*reason\.Reason|error)$`)
	obstacleFunction = regexp.MustCompile(`[oO]bstacle$`)

	// 2. It passes on a refusalType that the header of its if declares:
	//
	//	if err := checkState(); err != nil { return nil, err }

	// 3. It falls back to a more cautious rewrite, or makes the fix unsafe.
	cautiousCall = regexp.MustCompile(`^(guardLoop|.+\.observe)$`)
	unsafeClass  = regexp.MustCompile(`^edit\.Unsafe$`)

	// 4. It gives up a proof or a candidate: its last result is one of these.
	noAnswer = regexp.MustCompile(`^(false|""|provenShape\{\})$`)
)

func isSafetyCheck(b branch) bool {
	return slices.ContainsFunc(b.body, func(s ast.Stmt) bool {
		return refuses(b, s) || passesOnRefusal(b, s) || isCautious(s) || matches(noAnswer, lastResult(s))
	})
}

func refuses(b branch, s ast.Stmt) bool {
	result := lastResult(s)
	if calls(s, refusingCall) || matches(refusalVariable, result) {
		return true
	}
	if _, isCall := result.(*ast.CallExpr); isCall && b.function.returns(refusalType) {
		return !forwardsAllResults(b.function, s)
	}
	return result != nil && b.function.returnsObstacle()
}

func passesOnRefusal(b branch, s ast.Stmt) bool {
	header, ok := b.header.(*ast.AssignStmt)
	result := lastResult(s)
	if !ok || result == nil || !b.function.returns(refusalType) {
		return false
	}
	return types.ExprString(result) == types.ExprString(header.Lhs[len(header.Lhs)-1])
}

func isCautious(s ast.Stmt) bool {
	return calls(s, cautiousCall) || mentions(s, unsafeClass)
}
