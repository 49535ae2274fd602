package rekey

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/hclgen"
	"tf-fixkeys/internal/refs"
)

// chosenKey is the user's --key for any block that has the keys, in terms of the loop's variables.
// The user may write the element as the block does: each.value, or var.rules[count.index].
func chosenKey(s subject, opts Options) string {
	key := opts.Key(s.Block)
	for _, m := range s.members {
		key = cmp.Or(key, opts.Key(m.block))
	}
	if s.Counted != nil {
		return respell(key, countedSpellings(s.Counted))
	}
	if loop, ok := s.Origins[0].Node.Loop(); ok {
		return respell(key, map[string]string{"each.value": hclgen.Operand(loop.Value)})
	}
	return key
}

func countedSpellings(c *Counted) map[string]string {
	spellings := map[string]string{"each.value": c.Element, "count.index": c.Position}
	lists := []string{c.List.Text()}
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
	var found []hcl.Range
	_ = hclsyntax.VisitAll(parse(key), func(n hclsyntax.Node) hcl.Diagnostics {
		at := n.Range()
		switch e := n.(type) {
		case *hclsyntax.ScopeTraversalExpr:
			at = e.Traversal[:min(2, len(e.Traversal))].SourceRange()
		case *hclsyntax.IndexExpr, *hclsyntax.FunctionCallExpr:
		default:
			return nil
		}
		if spellings[unspaced(key[at.Start.Byte:at.End.Byte])] != "" && !slices.ContainsFunc(found, at.Overlaps) {
			found = append(found, at)
		}
		return nil
	})
	slices.SortFunc(found, func(a, b hcl.Range) int { return b.Start.Byte - a.Start.Byte })
	for _, at := range found {
		key = key[:at.Start.Byte] + spellings[unspaced(key[at.Start.Byte:at.End.Byte])] + key[at.End.Byte:]
	}
	return key
}
