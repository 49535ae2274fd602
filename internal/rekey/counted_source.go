package rekey

import (
	"fmt"
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/hclgen"
)

// listSource is how the new loops read the list, and where count's condition goes.
type listSource struct {
	list    string
	operand string   // the same, fit to be indexed
	tests   []string // set for TEST ? { for x in LIST : … } : {}
	filter  string   // set for { for x in LIST : … if FILTER }
}

// chooseSource keeps two things that count = COND ? length(LIST) : 0 did. It did not read the list
// while COND was false, when it may be null; a filter does. And it converted no element; a conditional
// turns port = 443 into "443" beside port = "any". A list that is open to both gets a local.
func (e *countedEdit) chooseSource() listSource {
	if e.IsNumber || e.ByMapKeys {
		return listSource{list: e.listText(), operand: e.listText(), tests: e.Conds}
	}
	list, operand := e.List.Text(), hclgen.Operand(e.List)
	if len(e.Conds) == 0 && isWrittenOut(list) && e.isReadTwice() {
		list = e.declareList("items", "", list)
		operand = list
	}
	switch {
	case len(e.Conds) == 0 || e.Uniform || e.isSet:
		return listSource{list: list, operand: operand, tests: e.Conds}
	case e.AlwaysReadable:
		last := len(e.Conds) - 1
		return listSource{list: list, operand: operand, filter: switched(e.Conds[:last], e.Conds[last], "false")}
	}
	list = e.declareList("enabled", "# By position, because a conditional would convert the elements to one type.\n",
		fmt.Sprintf("[for %s in range(%s) : %s[%[1]s]]", e.Position, switched(e.Conds, "length("+list+")", "0"), operand))
	return listSource{list: list, operand: list}
}

// isReadTwice reports whether more than the for_each of one block will need the list.
func (e *countedEdit) isReadTwice() bool {
	b := e.Blocks[0]
	return len(e.Blocks) > 1 || slices.ContainsFunc(b.Module.References(b.Address()), func(n *config.Node) bool {
		return !n.Attr.TakesAddresses() && !ignoresKeys(n)
	})
}

func (e *countedEdit) declareList(suffix, comment, value string) string {
	name := hclgen.LocalName(e.Blocks[0].Module, hclgen.Label(e.Blocks[0])+"_"+suffix)
	declareLocals(e.fix, e.Blocks[0], comment+name+" = "+value)
	return "local." + name
}
