package rewrite

import (
	"fmt"
	"slices"
	"strings"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/hclgen"
	"tf-fixkeys/internal/keys"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/patterns"
)

// guardLoop makes a loop skip the keys that state does not have yet:
//
//	{ for k, v in var.queues : k => [aws_sqs_queue.this[k].arn, v] }
//	{ for k, v in var.queues : k => [aws_sqs_queue.this[k].arn, v] if contains(keys(aws_sqs_queue.this), k) }
//
// The matcher has proved that every key is an instance, so the guard is true in a normal plan and
// can hide no typo.
func guardLoop(solver *keys.Solver, m patterns.ConfigIndex) edit.Fix {
	if m.InBody {
		return edit.Refuse(reason.New(reason.CommentWouldBeLost, "iterating the resource would lose a comment").
			Then("move the comment out of the loop"))
	}
	var guards, guarded []string
	early, total := false, true
	for _, l := range m.Lookups {
		guard, ok := lookupGuard(m.Loop, l)
		if !ok {
			return edit.Refuse(reason.New(reason.NestedConditions, "%s is indexed under conditions that the loop's filter cannot repeat", l.Address).
				Then("wrap the index in try()"))
		}
		guards = appendNew(guards, guard)
		guarded = appendNew(guarded, l.Address)
		early = early || filterIndexes(solver, m.Loop, l)
		total = total && l.KeyIsTotal && !l.Conditional
	}
	fix := loopFix(m, reason.New(reason.GuardLoop, "skip the keys that %s does not have yet", strings.Join(guarded, " and ")), true)
	test := strings.Join(guards, " && ")
	if len(guards) == 1 && m.Loop.Cond == nil && strings.HasPrefix(test, "(") {
		test = test[1 : len(test)-1]
	}
	// Older engines evaluate both sides of &&, but only one branch of a conditional.
	switch cond := m.Loop.Cond; {
	case m.Loop.IsDirective():
		return guardDirective(fix, m.Loop, m.HasStringKeys, test)
	case cond == nil:
		addFilter(&fix, m.Loop, test)
	case early && total:
		fix.Before(cond.Span(), test+" ? ")
		parenthesise(&fix, cond, cond.IsConditional())
		fix.After(cond.Span(), " : false")
	case early:
		return edit.Refuse(reason.New(reason.FilterIndexes, "the loop's filter both decides the keys and indexes by them").
			Then("split it into two loops"))
	case total:
		parenthesise(&fix, cond, hclgen.BindsLooserThanAnd(cond))
		fix.After(cond.Span(), " && "+test)
	default:
		parenthesise(&fix, cond, cond.IsConditional())
		fix.After(cond.Span(), " ? "+test+" : false")
	}
	return fix
}

// filterIndexes reports whether the loop's filter has the index too, so that a guard must precede it.
// The lookup's repeats lack an index that is valid only thanks to &&, as in
//
//	if q.alarm && aws_cloudwatch_metric_alarm.this[k].actions_enabled
func filterIndexes(solver *keys.Solver, loop config.Loop, l patterns.Lookup) bool {
	if loop.Cond == nil {
		return false
	}
	for n := range loop.Cond.All() {
		if key := patterns.RequiredKey(n); key != nil && n.Ref().Address == l.Address && !n.Tolerated() && solver.Same(key, l.Key) {
			return true
		}
	}
	return false
}

// lookupGuard repeats the condition that an index stands under, if there is just one.
// It must test only what the collection's own filters do. Anything more may be sensitive or
// apply-time, and in a filter that would spread from one value to the keys of the result.
func lookupGuard(loop config.Loop, l patterns.Lookup) (string, bool) {
	guard := hclgen.Guard(l.Address, l.Key.Text(), l.KeyIsString)
	if !l.Conditional {
		return guard, true
	}
	var choices []config.Conditional
	for n := l.Node; n.Parent != loop.Node; n = n.Parent {
		if _, inner := n.Parent.Loop(); inner {
			return "", false
		}
		if choice, ok := n.Parent.Conditional(); ok && n != choice.Test {
			choices = append(choices, choice)
		}
	}
	if len(choices) != 1 || slices.Contains(l.Surplus, choices[0].Test) {
		return "", false
	}
	if l.Node.Within(choices[0].True) {
		return fmt.Sprintf("(%s ? %s : true)", choices[0].Test.Text(), guard), true
	}
	return fmt.Sprintf("(%s ? true : %s)", choices[0].Test.Text(), guard), true
}

func parenthesise(fix *edit.Fix, n *config.Node, needed bool) {
	if needed {
		fix.Before(n.Span(), "(")
		fix.After(n.Span(), ")")
	}
}

// addFilter gives the filter a line of its own where the loop's closing bracket has one.
func addFilter(fix *edit.Fix, loop config.Loop, test string) {
	filter := loop.Filter()
	rest := filter.Between(filter.End, loop.Span().End)
	lineEnd := strings.IndexAny(rest.Text(), "\r\n")
	if lineEnd < 0 || strings.Contains(rest.Text()[:lineEnd], "/*") {
		fix.After(filter, " if "+test)
		return
	}
	indent := hclgen.Indent(loop.Variables())
	if loop.Variables().LineStart() == loop.Span().LineStart() {
		indent = hclgen.Indent(filter.Between(filter.Start, filter.Start))
	}
	at := rest.Between(rest.Start+lineEnd, rest.Start+lineEnd)
	fix.Before(at, "\n"+indent+"if "+test)
}

// guardDirective filters the collection, since %{ for } has no filter and an %{ if } inside it
// would change what the strip markers strip.
func guardDirective(fix edit.Fix, loop config.Loop, keyIsString bool, test string) edit.Fix {
	key, value := loop.For.KeyVar, loop.For.ValVar
	switch {
	case len(loop.Uses(config.LoopKey)) == 0:
		fix.Before(loop.Coll.Span(), fmt.Sprintf("[for %s in ", value))
		fix.After(loop.Coll.Span(), fmt.Sprintf(" : %s if %s]", value, test))
	case keyIsString:
		fix.Before(loop.Coll.Span(), fmt.Sprintf("{ for %s, %s in ", key, value))
		fix.After(loop.Coll.Span(), fmt.Sprintf(" : %s => %s if %s }", key, value, test))
	default:
		return edit.Refuse(reason.New(reason.PositionsInTemplate, "filtering the collection would renumber the positions that the template uses").
			Then("wrap the index in try()"))
	}
	return fix
}
