package patterns

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/hclgen"
	"tf-fixkeys/internal/rekey"
)

// set finds the origin of the keys in toset(LIST), which are its elements.
func (t *originTrace) set(call *config.Node) []*KeyOrigin {
	list := call.Unwrap("toset")
	if list == nil || !call.IsClosed() {
		return nil
	}
	for list.Unwrap("distinct", "sort", "tolist") != nil {
		list = list.Unwrap("distinct", "sort", "tolist") // a set has no order and no duplicates
	}
	if arg := list.Unwrap("keys"); arg != nil {
		return t.trace(arg)
	}
	if ref := list.Ref(); ref.Kind == config.Variable {
		return t.trace(list)
	}
	origin := rekey.Origin{Node: call}
	if definition := list.Definition(); definition != nil {
		if list == call.Kids[0] && len(call.Module().References(list.Ref().Address)) == 1 {
			origin.List = definition
		}
		list = definition.Inner()
	}
	if loop, ok := list.Loop(); ok && loop.Key == nil && !isList(t.solver, loop.Value) {
		return t.record(origin, loop, loop.Value)
	}
	switch list.Expr.(type) {
	case *hclsyntax.SplatExpr:
		return t.splat(origin, list)
	case *hclsyntax.TupleConsExpr:
		return t.namedResults(origin, list)
	}
	return nil
}

// splat reads values(R)[*].id as a loop.
func (t *originTrace) splat(origin rekey.Origin, list *config.Node) []*KeyOrigin {
	source, steps := list.Kids[0].Unwrap("values"), rekey.SplatSteps(list)
	if source == nil || steps == "" {
		return nil
	}
	origin.ValVar = "item"
	if b := source.Target(); b != nil {
		origin.ValVar = hclgen.Instance(b, list.Names())
	}
	origin.Coll, origin.Old = list.Kids[0].Text(), origin.ValVar+steps
	origin.OldIsString = true // or it could not be a key in a set
	return t.add(&KeyOrigin{Origins: []rekey.Origin{origin}, Coll: list.Kids[0]})
}

// namedResults reads [aws_subnet.a.id, aws_subnet.b.id] as a loop over { a = …, b = … }.
func (t *originTrace) namedResults(origin rekey.Origin, list *config.Node) []*KeyOrigin {
	taken := map[string]bool{}
	var items []string
	for _, element := range list.Kids {
		name := resultName(element.Inner())
		if name == "" || taken[name] {
			return nil
		}
		if taken[name] = true; !hclsyntax.ValidIdentifier(name) || name == "for" {
			name = config.Quote(name)
		}
		items = append(items, name+" = "+element.Text())
	}
	if len(items) == 0 {
		return nil
	}
	if origin.Coll = "{ " + strings.Join(items, ", ") + " }"; strings.Contains(list.Text(), "\n") {
		origin.Coll = "{\n" + strings.Join(items, "\n") + "\n}"
	}
	origin.KeyVar, origin.ValVar, origin.Old, origin.OldIsString = "name", "result", "result", true
	return t.add(&KeyOrigin{Origins: []rekey.Origin{origin}, Coll: list, Named: true})
}

// resultName names an attribute by the block, or the instance, that it belongs to.
func resultName(n *config.Node) string {
	ref := n.Ref()
	if ref.Kind != config.Resource && ref.Kind != config.Call || len(ref.Rest) == 0 {
		return ""
	}
	if index, ok := ref.Rest[0].(hcl.TraverseIndex); ok && index.Key.Type() == cty.String {
		return index.Key.AsString()
	}
	return ref.Name
}

func (t *originTrace) add(o *KeyOrigin) []*KeyOrigin {
	t.all = append(t.all, o)
	return []*KeyOrigin{o}
}

// elements lists the expressions that make the elements of a list.
func elements(list *config.Node, depth int) []*config.Node {
	list = inlined(list)
	kids := list.Kids
	_, isTuple := list.Expr.(*hclsyntax.TupleConsExpr)
	if loop, ok := list.Loop(); ok && loop.Key == nil {
		kids = []*config.Node{loop.Value}
	} else if !isTuple && !slices.Contains([]string{"flatten", "concat", "distinct", "compact", "sort", "tolist"}, list.Function()) {
		return []*config.Node{list}
	}
	var found []*config.Node
	for i := 0; i < len(kids) && depth < 4; i++ {
		found = append(found, elements(kids[i], depth+1)...)
	}
	return found
}
