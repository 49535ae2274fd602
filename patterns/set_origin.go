package patterns

import (
	"strings"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/refs"
	"tf-fixkeys/internal/rekey"
)

// fromSet finds the origin of the keys in toset(LIST), which are its elements. It is nil for
// anything else, and for a list that cannot be written as a loop.
func (f originFinder) fromSet(call *config.Node) *KeyOrigin {
	list := refs.SetList(call)
	if list == nil || !call.IsClosed() {
		return nil
	}
	origin := rekey.Origin{Node: call}
	if list == call.Kids[0] && list.Definition() != nil && list.Definition().Inner() == refs.Inline(list) &&
		len(call.Module().References(list.Ref().Address)) == 1 {
		origin.List = list.Definition() // nothing else reads the local, so it can become the map
	}
	list = refs.Inline(list)
	if loop, ok := list.Loop(); ok && loop.Key == nil && !isList(f.Solver, loop.Value) {
		return f.fromLoop(origin, loop, loop.Value)
	}
	if splat, ok := list.Splat(); ok {
		return fromSplat(origin, splat)
	}
	if list.IsTuple() {
		return fromResults(origin, list)
	}
	return nil
}

// fromSplat reads values(R)[*].id as a loop.
func fromSplat(origin rekey.Origin, list config.Splat) *KeyOrigin {
	source, steps := list.Source.Unwrap("values"), refs.SplatSteps(list)
	if source == nil || steps == "" {
		return nil
	}
	origin.ValVar = instanceName(source, list.Names())
	origin.Coll, origin.Old = list.Source.Text(), origin.ValVar+steps
	origin.OldIsString = true // or it could not be a key in a set
	return &KeyOrigin{Origins: []rekey.Origin{origin}, Coll: list.Source}
}

// fromResults reads [aws_subnet.a.id, aws_subnet.b.id] as a loop over { a = …, b = … }.
func fromResults(origin rekey.Origin, list *config.Node) *KeyOrigin {
	taken := map[string]bool{}
	var items []string
	for _, element := range list.Kids {
		name := resultName(element.Inner())
		if name == "" || taken[name] {
			return nil
		}
		taken[name], items = true, append(items, objectKey(name)+" = "+element.Text())
	}
	if len(items) == 0 {
		return nil
	}
	o := tableOrigin(origin.Node, list, objectText(items, strings.Contains(list.Text(), "\n")))
	o.Origins[0].List = origin.List
	return o
}

// tableOrigin reads toset(LIST) as a loop over a map that has the same elements as its values.
func tableOrigin(call, list *config.Node, table string) *KeyOrigin {
	origin := rekey.Origin{Node: call, KeyVar: "name", ValVar: "result", Coll: table, Old: "result", OldIsString: true, IsTable: true}
	return &KeyOrigin{Origins: []rekey.Origin{origin}, Coll: list, Named: true}
}
