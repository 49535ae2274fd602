package rekey

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/hclgen"
	"tf-fixkeys/internal/refs"
)

// givenKey is the user's --key for any block that has the keys.
func givenKey(s subject, opts Options) string {
	key := opts.Key(s.Block)
	for _, m := range s.members {
		key = cmp.Or(key, opts.Key(m.block))
	}
	for _, b := range s.inner {
		key = cmp.Or(key, opts.Key(b.block))
	}
	return key
}

// inLoopTerms restates the user's key with the loop's variables. The user may write the element as
// the block does, each.value or var.rules[count.index], and the old key as each.key.
func inLoopTerms(key string, s subject, old oldKeys) string {
	if s.Counted != nil {
		return respell(key, countedSpellings(s.Counted))
	}
	o := s.Origins[0]
	o.OldIsString = o.OldIsString || usesEachKey(key) && areOldKeysStrings(s, old)
	if o.OldIsString {
		return respell(key, o.spellings(asOperand(o.Old)))
	}
	return respell(key, o.spellings(o.oldKey()))
}

func areOldKeysStrings(s subject, old oldKeys) bool {
	return !slices.ContainsFunc(old.sites, func(at site) bool {
		values, _ := s.list(at.Instance, Candidate{}, s.Origins[0].Old)
		return slices.ContainsFunc(values, func(v cty.Value) bool { return v.Type() != cty.String })
	})
}

// spellings gives the loop's own words for each.value, and a text for each.key.
func (o Origin) spellings(eachKey string) map[string]string {
	spellings := map[string]string{"each.key": eachKey, "each.value": o.ValVar}
	if o.isSet() {
		spellings["each.value"] = asOperand(o.Old)
	} else if loop, ok := o.Node.Loop(); ok {
		spellings["each.value"] = hclgen.Operand(loop.Value)
		for _, field := range loop.Value.Inner().Fields() {
			if name, isLiteral := field.Key.StringLiteral(); isLiteral {
				spellings["each.value."+name] = hclgen.Operand(field.Value)
			}
		}
	}
	return spellings
}

func countedSpellings(c *Counted) map[string]string {
	spellings := map[string]string{"each.value": c.Element, "count.index": c.Position}
	lists := []string{c.listText()}
	for _, element := range c.Elements {
		for n := range element.All() {
			if whole, list := refs.PickedBy(n); whole == element {
				lists = append(lists, list.Text())
			}
		}
	}
	for _, list := range lists {
		spellings[unspaced(list)+"[count.index]"] = c.Element
		spellings["element("+unspaced(list)+",count.index)"] = c.Element
	}
	return spellings
}

func unspaced(text string) string { return strings.Join(strings.Fields(text), "") }

// respell replaces whole expressions, and so leaves the text of a string alone.
func respell(key string, spellings map[string]string) string {
	spelling := func(at hcl.Range) string { return spellings[unspaced(key[at.Start.Byte:at.End.Byte])] }
	var found []hcl.Range
	_ = hclsyntax.VisitAll(parse(key), func(n hclsyntax.Node) hcl.Diagnostics {
		for _, at := range spelledRanges(n) {
			if spelling(at) != "" && !slices.ContainsFunc(found, at.Overlaps) {
				found = append(found, at)
			}
		}
		return nil
	})
	slices.SortFunc(found, func(a, b hcl.Range) int { return b.Start.Byte - a.Start.Byte })
	for _, at := range found {
		key = joinAround(key[:at.Start.Byte], spelling(at), key[at.End.Byte:])
	}
	return key
}

// spelledRanges lists the parts of a node that may have another spelling, the longest first.
func spelledRanges(n hclsyntax.Node) []hcl.Range {
	switch e := n.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		steps := e.Traversal
		return []hcl.Range{steps[:min(3, len(steps))].SourceRange(), steps[:min(2, len(steps))].SourceRange()}
	case *hclsyntax.IndexExpr, *hclsyntax.FunctionCallExpr:
		return []hcl.Range{n.Range()}
	}
	return nil
}

// joinAround puts an expression between two texts. It writes "x/${a}-${b}" for "x/${"${a}-${b}"}".
func joinAround(before, expr, after string) string {
	head, opens := strings.CutSuffix(before, "${")
	tail, closes := strings.CutPrefix(after, "}")
	if !opens || !closes {
		return before + expr + after
	}
	if call, ok := parse(expr).(*hclsyntax.FunctionCallExpr); ok && call.Name == "tostring" && (head != `"` || tail != `"`) {
		expr = expr[call.OpenParenRange.End.Byte:call.CloseParenRange.Start.Byte] // the template converts it
	}
	_, isTemplate := parse(expr).(*hclsyntax.TemplateExpr)
	if !isTemplate || expr[0] != '"' {
		return before + expr + after
	}
	// At a seam, $ or % could join a brace and start an interpolation, or escape one.
	text := expr[1 : len(expr)-1]
	if strings.HasPrefix(text, "{") || strings.TrimRight(head, "$%") != head || strings.TrimRight(text, "$%") != text {
		return before + expr + after
	}
	return head + text + tail
}

// asOperand is hclgen.Operand for text.
func asOperand(text string) string {
	switch parse(text).(type) {
	case *hclsyntax.ConditionalExpr, *hclsyntax.BinaryOpExpr, *hclsyntax.UnaryOpExpr:
		return "(" + text + ")"
	}
	return text
}

func usesEachKey(key string) bool { return respell(key, map[string]string{"each.key": "0"}) != key }
