package rekey

import (
	"cmp"
	"fmt"
	"strings"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/refs"
)

// Origin is the loop that makes the keys: for KeyVar, ValVar in Coll : Old => … if Cond. Its parts
// are text, so that a splat such as values(R)[*].id can be described as a loop too.
type Origin struct {
	// Node is a map loop, or a call to toset, whose elements are the keys.
	Node *config.Node
	// Unwritten says that Node is a whole for_each instead, such as var.queues, and the loop over it is yet to be written.
	Unwritten bool
	// List, for a set, is the list loop to turn into a map. If nil, the map is written at Node.
	List *config.Node

	// IsTable says that Coll is a map from new key to old, and that the loop over it is written nowhere.
	IsTable bool
	// Object is set if Node is a map that is written out.
	Object *Object
	// IsGrouped says that the loop ends in ..., so that several elements may have one key.
	IsGrouped bool

	KeyVar, ValVar, Coll, Old, Cond string
	OldIsString                     bool
}

// Object has the keys to change in a map that is written out.
type Object struct {
	Keys []*config.Node
	New  []string // the text for each
}

func (o Origin) isSet() bool { return !o.Unwritten && refs.SetList(o.Node) != nil }

func (o Origin) isSetInLocal() bool {
	return o.isSet() && o.Node.Outer().Parent == nil && o.Node.Attr.IsLocal()
}

// loop writes a loop with the origin's header and filter.
func (o Origin) loop(c Candidate, open, body, end string) string {
	if body == o.KeyVar+" => "+o.ValVar && o.IsTable {
		return o.Coll // a loop would only copy it
	}
	if c.Coll != "" && o.Cond == "" && body == c.KeyVar+" => "+o.ValVar && o.OldIsString {
		return c.Coll
	}
	variables := o.ValVar
	if key := cmp.Or(c.KeyVar, o.KeyVar); key != "" && usesName("["+strings.Replace(body, "=>", ",", 1)+", "+cmp.Or(o.Cond, "0")+"]", key) {
		variables = key + ", " + variables
	}
	return loopText(open, variables, cmp.Or(c.Coll, o.Coll), body, o.Cond, end)
}

// oldKey is the old key as each.key had it.
func (o Origin) oldKey() string {
	if o.OldIsString {
		return o.Old
	}
	return "tostring(" + o.Old + ")"
}

// oldKeys is a map from new key to old, valid anywhere in the module.
func (o Origin) oldKeys(c Candidate) string { return o.table(c, c.Key+" => "+o.oldKey()) }

// newKeys is its inverse.
func (o Origin) newKeys(c Candidate) string { return o.table(c, o.Old+" => "+c.Key) }

// table is a map with an entry for each key that the origin makes.
func (o Origin) table(c Candidate, entry string) string {
	text, depth := o.loop(c, "{ ", entry, " }"), 0
	if o.IsGrouped {
		text = "{ for key, group in " + o.loop(c, "{ ", entry+"...", " }") + " : key => group[0] }"
	}
	for n := o.Node; n.Parent != nil; n = n.Parent {
		empty := "{}"
		if depth > 0 {
			empty = "[]"
		}
		switch p := n.Parent; {
		case isLoopValue(n):
			text, depth = around(p, text), depth+1
		case p.IsConditional():
			if text = branch(n, text, empty); p.Parent == nil {
				text = text[1 : len(text)-1]
			}
		case p.Function() == "try":
			text = fmt.Sprintf("try(%s, %s)", text, empty)
		case p.Function() == "nonsensitive":
			text = "nonsensitive(" + text + ")"
		case p.Function() == "flatten":
			text, depth = "flatten("+text+")", 1
		case p.Function() == "merge" && depth > 0:
			text, depth = "merge("+text+"...)", 0
		}
	}
	return text
}

// each is a flat list with the value of body for each key that the origin makes.
func (o Origin) each(c Candidate, body string) string {
	text := o.loop(c, "[", body, "]")
	for n := o.Node; n.Parent != nil; n = n.Parent {
		switch p := n.Parent; {
		case isLoopValue(n):
			text = "flatten(" + around(p, text) + ")"
		case p.IsConditional():
			text = ifTaken(branch(n, "[0]", "[]"), text)
		case p.Function() == "try":
			text = "try(" + text + ", [])"
		}
	}
	return text
}

func isLoopValue(n *config.Node) bool {
	loop, ok := n.Parent.Loop()
	return ok && n == loop.Value
}

// around is the header and the filter of the loop n, as a list loop with another body.
func around(n *config.Node, body string) string {
	loop, _ := n.Loop()
	cond := ""
	if loop.Cond != nil {
		cond = loop.Cond.Text()
	}
	return loopText("[", loop.Variables().Text(), loop.Coll.Text(), body, cond, "]")
}

// branch is the conditional around n, with text in n's place and empty in the other.
func branch(n *config.Node, text, empty string) string {
	choice, _ := n.Parent.Conditional()
	if n == choice.False {
		text, empty = empty, text
	}
	return fmt.Sprintf("(%s ? %s : %s)", choice.Test.Text(), text, empty)
}

// whole is the smallest expression that holds all the keys: the origin, or for one inside
// another loop the merge(...) around that. It is mixed if that merge takes other maps too.
func (o Origin) whole() (n *config.Node, mixed bool) {
	n, depth, others := o.Node, 0, false
	for at := o.Node; at.Parent != nil; at = at.Parent {
		choice, isConditional := at.Parent.Conditional()
		switch p := at.Parent; {
		case isLoopValue(at):
			depth++
		case p.Function() == "merge" && depth > 0:
			n, depth, mixed = p, 0, others || len(p.Kids) > 1
		case p.Function() == "concat" || isConditional && !refs.IsEmpty(choice.Other(at)):
			others = true
		}
	}
	return n, mixed
}

// rewrite gives the origin its new key. A set becomes a map to its old elements, so that
// each.value stays what it was.
func (o Origin) rewrite(fix *edit.Fix, c Candidate) *reason.Reason {
	fix.Claim(o.Node.Attr.Span())
	if o.Object != nil && c.Key != o.KeyVar {
		return reason.New(reason.KeyNotPlannable, "the keys are written out one by one, not made by a loop").Then(editAndAskForMoves)
	}
	if o.Object != nil {
		for i, key := range o.Object.Keys {
			fix.Replace(key.Span(), o.Object.New[i])
		}
		return nil
	}
	if o.Unwritten {
		fix.Replace(o.Node.Span(), o.loop(c, "{ ", c.Key+" => "+o.ValVar, " }"))
		return nil
	}
	if o.isSet() {
		at := cmp.Or(o.List, o.Node)
		if at.Span().HasComment() {
			return reason.New(reason.CommentWouldBeLost, "rewriting the set as a map would lose a comment in it").
				Then("move the comment above the set, then run tf-fixkeys again")
		}
		text := o.loop(c, "{ ", c.Key+" => "+o.oldKey(), " }")
		if at.Within(o.Node) {
			fix.Replace(o.Node.Span(), text)
			return nil
		}
		fix.Replace(at.Span(), text)
		fix.Replace(o.Node.Span(), o.Node.Kids[0].Text())
		return nil
	}
	loop, _ := o.Node.Loop()
	if loop.Key.Span().HasComment() {
		return reason.New(reason.CommentWouldBeLost, "rewriting the key would lose a comment in it").
			Then("move the comment above the loop, then run tf-fixkeys again")
	}
	if coll := cmp.Or(c.Coll, o.Coll); coll != loop.Coll.Text() {
		fix.Replace(loop.Coll.Span(), coll)
	}
	if o.dropIdentityLoop(fix, loop, c) {
		return nil
	}
	fix.Replace(loop.Key.Span(), c.Key)
	if c.KeyVar != "" {
		fix.Before(loop.Variables(), c.KeyVar+", ")
	} else if o.dropsKeyVar(loop, c) {
		fix.Replace(loop.Variables(), o.ValVar)
	}
	return nil
}

// dropsKeyVar reports whether the old key was the only use of the loop's key variable.
func (o Origin) dropsKeyVar(loop config.Loop, c Candidate) bool {
	uses := loop.Uses(config.LoopKey)
	for _, use := range uses {
		if !use.Within(loop.Key) {
			return false
		}
	}
	return len(uses) > 0 && !usesName(c.Key, o.KeyVar) && !loop.Variables().HasComment()
}

// mayBeConverted reports whether the loop's values may change their type before the maps of an
// outer loop are merged: w.open ? { for … } : {} turns port = 443 into "443" beside port = "any".
func (o Origin) mayBeConverted() bool {
	whole, _ := o.whole()
	for n := o.Node; n != whole; n = n.Parent {
		if n.Parent.IsConditional() || refs.UnifiesTypes.Has(n.Parent.Function()) {
			return true
		}
	}
	return false
}

// oldKeyOfValue is the old key in terms of each.value, or "" if that is not enough to make it.
func (o Origin) oldKeyOfValue() string {
	if o.isSet() || o.Unwritten && o.Old == o.ValVar {
		return "each.value"
	}
	if o.Unwritten || o.Object != nil {
		return ""
	}
	loop, _ := o.Node.Loop()
	value := loop.Value.Inner().Ref()
	isElement := value.Kind == config.LoopValue && value.Loop == o.Node && len(value.Rest) == 0
	if !isElement || o.mayBeConverted() || strings.Contains(o.Old, "\n") {
		return ""
	}
	for n := range loop.Key.All() {
		if ref := n.Ref(); ref.Loop != nil && !ref.Loop.Within(loop.Key) && (ref.Loop != o.Node || ref.Kind == config.LoopKey) {
			return ""
		}
	}
	element := "each.value"
	if o.IsGrouped {
		element += "[0]"
	}
	text := substitute(o.oldKey(), o.ValVar, element)
	if loop.Key.IsConditional() && o.OldIsString {
		return "(" + text + ")"
	}
	return text
}
