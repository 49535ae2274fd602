package keys

import (
	"slices"
	"strconv"

	"tf-fixkeys/internal/refs"
)

func (s *Solver) call(function string, args []*term) *term {
	switch {
	case refs.Impure.Has(function):
		return s.unique()
	case function == "tostring" && len(args) == 1:
		return s.make(opString, "", args...)
	case function == "try" && len(args) == 2 && args[0].op == opRef:
		return args[0] // a bare reference cannot fail
	case function == "try" && len(args) == 2 && args[1].empty():
		if args[0].calls("toset", 1) && s.shapeOf(args[0].args[0]).makesSet() {
			return s.make(opCall, "toset", s.call("try", []*term{args[0].args[0], args[1]}))
		}
		// Without elements, {} and [] are the same source.
		return s.make(opCall, "try", args[0], s.make(opTuple, ""))
	}
	return s.make(opCall, function, args...)
}

// unary expands a call with one argument, or returns nil.
func (s *Solver) unary(t *term, r expansion) []row {
	arg := t.args[0]
	switch t.text {
	case "flatten":
		if arg.op != opFor {
			return nil
		}
		return s.leaves(s.expand(arg, r), r)
	case "merge...":
		return s.mergedList(t, r)
	case "merge":
		return s.expand(arg, r)
	case "tomap", "toset", "tolist", "distinct", "keys", "values", "sort":
	default:
		return nil
	}
	rows := s.expand(arg, r)
	if t.text != "keys" && t.text != "values" {
		rows = s.unify(rows, arg)
	}
	for i := range rows {
		row := &rows[i]
		key := s.unique() // a position
		switch t.text {
		case "tomap":
			key = s.text(row.key)
			row.sortedBy = key
		case "toset":
			key, row.sortedBy = row.val, row.val
		case "keys":
			row.val = s.text(row.key)
			row.sortedBy = row.val
		case "values":
			row.sortedBy = s.text(row.key)
		case "sort":
			// Sorting keeps duplicates, so the order is strict only if it was already.
			row.val = s.text(row.val)
			if row.sortedBy != nil && row.sortedBy.asKey() != row.val.asKey() {
				row.sortedBy = nil
			}
		}
		row.key, row.plain = key, false
	}
	return rows
}

// mergedList reads merge([for … : { for … }]...) as one loop. The list of maps may also come from
// flatten() or values(), and each map may be one entry: { "${a}-${b}" = … }.
func (s *Solver) mergedList(t *term, r expansion) []row {
	var rows []row
	for _, outer := range s.expand(t.args[0], r) {
		switch entries := outer.val.fields; {
		case outer.plain:
			return nil // nothing is known of the maps
		case len(entries) == 1 && entries[0].key.op != opLiteral:
			rows = append(rows, outer.then(row{key: entries[0].key, val: entries[0].value}))
		default:
			rows = append(rows, s.descend([]row{outer}, r)...)
		}
	}
	for i := range rows {
		rows[i].key, rows[i].val = s.text(rows[i].key), s.mergedValue(t, rows[i].val, r)
		rows[i].sortedBy = rows[i].key
	}
	return rows
}

// mergedValue is what a merge() has under the key of a value that a later map may replace.
func (s *Solver) mergedValue(merge, value *term, r expansion) *term {
	if r.keepReplaced {
		return value
	}
	s.hasReplacedValues = true
	winner := s.unique()
	winner.shape = s.shapeOf(merge).element()
	return winner
}

// leaves descends into values that are lists, as flatten does. It returns nil if one may or may not be.
func (s *Solver) leaves(rows []row, r expansion) []row {
	var leaves []row
	for _, each := range rows {
		switch s.shapeOf(each.val).kind {
		case Unknown, nothing:
			return nil
		case List, Set:
			inner := s.leaves(s.descend([]row{each}, r), r)
			if inner == nil || len(leaves) > maxRows {
				return nil
			}
			leaves = append(leaves, inner...)
		default:
			each.key, each.sortedBy = s.unique(), nil
			leaves = append(leaves, each)
		}
	}
	return leaves
}

// union expands merge, concat or setunion to the rows of all their arguments.
func (s *Solver) union(t *term, r expansion) []row {
	var rows []row
	conversion := strconv.Itoa(t.id) // the other parts decide which type an element gets
	for i, arg := range t.args {
		if arg.empty() {
			continue
		}
		for _, part := range s.expand(arg, r) {
			part.plain, part.sortedBy = false, nil
			switch t.text {
			case "merge":
				part.key = s.text(part.key)
				if i < len(t.args)-1 {
					part.val = s.mergedValue(t, part.val, r)
				}
				part.sortedBy = part.key
			case "concat":
				part.key, part.val = s.unique(), s.make(opConverted, conversion, part.val)
			default:
				part.val = s.make(opConverted, conversion, part.val)
				part.key = part.val
			}
			rows = append(rows, part)
		}
	}
	return rows
}

// fixedShapes gives the results of the functions and operators whose arguments make no difference to them.
var fixedShapes = map[*shape]refs.Functions{
	stringShape:                     refs.GivesString,
	boolShape:                       slices.Concat(refs.GivesBool, refs.Functions{"!", "&&", "||", "==", ">", ">="}),
	numberShape:                     slices.Concat(refs.GivesNumber, refs.Functions{"+", "-", "*", "/", "%"}),
	{kind: List, elem: stringShape}: refs.GivesStringList,
	{kind: List, elem: numberShape}: {"range"},
	{kind: List}:                    refs.GivesOtherList,
	{kind: Set, elem: stringShape}:  {"fileset"},
	{kind: Map}:                     refs.GivesMap,
}

func (s *Solver) inferCall(t *term) *shape {
	for result, functions := range fixedShapes {
		if functions.Has(t.text) {
			return result
		}
	}
	if len(t.args) == 0 {
		return unknownShape
	}
	first := s.shapeOf(t.args[0])
	if refs.GivesSublist.Has(t.text) {
		return &shape{kind: List, elem: first.converted().element()}
	}
	if refs.CombinesSets.Has(t.text) {
		return &shape{kind: Set, elem: s.joinAll(t.args).converted().element()}
	}
	switch t.text {
	case "try":
		return s.joinAll(slices.DeleteFunc(slices.Clone(t.args), func(arg *term) bool { return arg != t.args[0] && arg.empty() }))
	case "coalesce":
		return s.unified(t.args)
	case "lookup":
		if len(t.args) == 3 {
			if name, ok := t.args[1].stringLiteral(); ok && first.attrs != nil {
				return join(first.attr(name), s.shapeOf(t.args[2]), 0)
			}
			return join(first.element(), s.shapeOf(t.args[2]), 0)
		}
	case "merge":
		if merged := s.joinAll(t.args); merged.kind == Map {
			return merged
		}
		return &shape{kind: Map}
	case "merge...":
		if len(t.args) == 1 && first.element().kind == Map {
			return first.element()
		}
		return &shape{kind: Map}
	case "values":
		return &shape{kind: List, elem: first.element()}
	case "tomap":
		return &shape{kind: Map, elem: first.converted().element()}
	case "toset":
		return &shape{kind: Set, elem: first.converted().element()}
	case "concat":
		return &shape{kind: List, elem: s.joinAll(t.args).converted().element()}
	case "flatten":
		for first.isSequence() {
			first = first.element()
		}
		return &shape{kind: List, elem: first}
	}
	return unknownShape
}
