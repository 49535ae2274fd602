package rekey

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/hclgen"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/refs"
)

// reader keeps the value of a reference to a block that is no longer a list.
func (e *countedEdit) reader(n *config.Node) *reason.Reason {
	kind := n.Attr.Block.Type
	if e.done[n] || kind == "moved" || kind == "removed" || n.Attr.Name == "count" && slices.Contains(e.Blocks, n.Attr.Block) {
		return nil
	}
	e.fix.ClaimAround(n)
	needsList := !n.Attr.TakesAddresses() && !ignoresKeys(n)
	switch index := n.IndexKey(); {
	case needsList && isHiddenAt(n, e.keyOf("0", e.source.operand)):
		return reason.New(reason.NameHidden, "the new key cannot be written at %s, since a loop there uses one of its names", reason.At(n)).
			Then("rename the variable of that loop")
	case len(n.Ref().Rest) > 0:
		return e.literalReader(n)
	case index != nil && n.Attr.TakesAddresses():
		key, ok := importKey(index, e.listText(), e.Element, e.key)
		if !ok {
			return reason.New(reason.AddressHasNoNewKey, "%s names an instance by a computed position", reason.At(n)).
				With("the new key would have to be looked up in the list, which this argument does not allow").
				Then("remove that line first")
		}
		e.fix.Replace(index.Span(), key)
	case index != nil && e.indexReader(index):
	case needsList:
		return e.listReader(n)
	}
	return nil
}

// ignoresKeys reports whether a list and a map of the same values give the same result.
func ignoresKeys(n *config.Node) bool {
	p := n.Outer().Parent
	if loop, ok := p.Loop(); ok && n.Outer() == loop.Coll {
		return !refs.ShowsOrder(loop) && len(loop.Uses(config.LoopKey)) == 0
	}
	return p.Function() == "length" && !p.Expands()
}

func (e *countedEdit) literalReader(n *config.Node) *reason.Reason {
	step := n.Ref().Rest[0]
	position, ok := addrs.StepIndex(step)
	if !ok {
		return reason.New(reason.BrokenConfiguration, "%s lacks an instance key, so the module cannot be planned", reason.At(n)).
			Then("fix that first")
	}
	if key, ok := e.fixedKey(position); ok {
		e.fix.Replace(stepSpan(n, step), key.String())
		return nil
	}
	cycle := e.pairing.checkWholeRead(n)
	if !n.Attr.TakesAddresses() && cycle == nil {
		number := strings.Trim(position.String(), "[]")
		key := e.keyOf(number, e.source.operand+position.String())
		if e.IsNumber && !strings.Contains(key, "$$") {
			key = strings.ReplaceAll(key, "${"+number+"}", number) // "${var.name}-0"
		}
		e.fix.Replace(stepSpan(n, step), "["+key+"]")
		return nil
	}
	if cycle != nil && e.pairing.perRoot { // a literal key would fail once the input lacks it
		return cycle
	}
	if e.pairing.isTriggerByInput(n) {
		return refuseTrigger(n)
	}
	// [0] means the first, and a module must not be given one caller's name for it.
	isCallersKey := e.pairing.keysComeFromCallers()
	switch renamed, ok := e.pairing.rename(position, n.Attr.TakesAddresses()); {
	case isCallersKey && n.Attr.Name == "depends_on" && len(n.Ref().Rest) == 1:
		e.fix.Replace(stepSpan(n, step), "") // it waits for every instance either way
		return nil
	case ok && renamed != position && !isCallersKey:
		e.fix.Replace(stepSpan(n, step), renamed.String())
		return nil
	case cycle != nil:
		return cycle
	}
	return reason.New(reason.AddressHasNoNewKey, "%s names instance %s, whose new key depends on the input", reason.At(n), position).
		With("this argument needs a literal key, and no literal is right for every deployment").
		Then("remove that line first")
}

// fixedKey is the new key of a position, if that is the same for any input: "node-0" for "node-${i}".
func (e *countedEdit) fixedKey(position addrs.Key) (addrs.Key, bool) {
	readsMore := slices.ContainsFunc(freeNames(e.key), func(root hcl.TraverseRoot) bool { return root.Name != e.Position })
	if !e.IsNumber || readsMore {
		return position, false
	}
	key, ok := e.pairing.rename(position, false)
	return key, ok && key != position
}

// keyOf is the key with other text for its two variables.
func (e *countedEdit) keyOf(position, element string) string {
	const placeholder = "__position" // element may hold the name of the position
	key := substitute(substitute(e.key, e.Position, placeholder), e.Element, element)
	return substitute(key, placeholder, position)
}

// indexReader turns R[n] into R[LIST[n].name]. It is false unless the key reads the element once and
// nothing else, since n would have to be copied.
func (e *countedEdit) indexReader(index *config.Node) bool {
	if element := e.elementAt(index); element != "" {
		e.fix.Replace(index.Span(), e.keyOf(index.Text(), element))
		return true
	}
	if key := e.searchedKey(index); key != nil {
		whole := index.Span()
		e.fix.Replace(whole.Between(whole.Start, key.Span().Start), "")
		e.fix.Replace(whole.Between(key.Span().End, whole.End), "")
		return true
	}
	parts := strings.Split(substitute(e.key, e.Element, "\x00"), "\x00")
	if len(parts) != 2 || len(freeNames(e.key)) != 1 {
		return false
	}
	open, end := parts[0]+e.source.operand+"[", "]"+parts[1]
	if e.IsNumber && strings.HasSuffix(parts[0], "${") && strings.HasPrefix(parts[1], "}") {
		open, end = parts[0], parts[1] // "node-${n}"
	}
	e.fix.Before(index.Span(), open)
	e.fix.After(index.Span(), end)
	return true
}

// searchedKey is K in index(LIST, K) or index(LIST[*].name, K), if that searches the new keys. Under
// try, K must be a literal string: index does not find 1 in ["1"], where R[1] finds R["1"].
func (e *countedEdit) searchedKey(index *config.Node) *config.Node {
	if index.Function() != "index" || len(index.Kids) != 2 || index.Expands() || index.Span().HasComment() || !e.pairing.allStrings {
		return nil
	}
	list, key, searched := index.Kids[0], index.Kids[1], e.Element
	if splat, ok := list.Splat(); ok && refs.SplatSteps(splat) != "" && list.Text() != e.listText() {
		list, searched = splat.Source, e.Element+refs.SplatSteps(splat)
	}
	_, isString := key.StringLiteral()
	if list.Text() != e.listText() || searched != e.key || index.Tolerated() && !isString {
		return nil
	}
	return key
}

// elementAt is v, if index is i in the innermost loop, "for i, v in LIST".
func (e *countedEdit) elementAt(index *config.Node) string {
	for n := index.Parent; n != nil; n = n.Parent {
		if loop, ok := n.Loop(); ok {
			if ref := index.Ref(); ref.Kind == config.LoopKey && ref.Loop == n && loop.Coll.Text() == e.listText() && loop.Coll.IsClosed() {
				return loop.For.ValVar
			}
			break
		}
	}
	return ""
}

// listReader handles what needs the instances, or an attribute of each, in their old order.
func (e *countedEdit) listReader(n *config.Node) *reason.Reason {
	at, steps := n, ""
	if splat := n.Outer().Parent; splat != nil {
		if of, text := refs.CountedInstances(splat); of == n {
			at, steps = splat, text
		}
	}
	switch {
	case at.Span().HasComment():
		return reason.New(reason.CommentWouldBeLost, "a loop would lose the comment in the splat at %s", reason.At(n)).
			Then("move the comment to a line of its own")
	case at.Outer().Parent.Function() == "length":
		e.fix.Replace(at.Span(), n.Ref().Address)
	case e.pairing.hasTypedOutputs(n.Target()) && e.pairing.hasEmptySite():
		return reason.New(reason.KeysObserved, "the list of module instances at %s would change its type when it is empty", reason.At(n)).
			With("the module's outputs declare types, which count keeps in an empty list and a for expression does not").
			Then(editAndAskForMoves)
	case steps == "" && n.Attr.Block.Top().Type != "data": // a data source waits only for what it names itself
		e.fix.Replace(at.Span(), e.orderedLocal(n.Target()))
	default:
		e.fix.Replace(at.Span(), e.inOrder(n.Target(), steps, n.Names()))
	}
	return nil
}

func (e *countedEdit) orderedLocal(b *config.Block) string {
	if e.ordered[b] == "" {
		e.ordered[b] = hclgen.LocalName(b.Module, hclgen.Label(b)+"_in_order")
		declareLocals(e.fix, b, e.ordered[b]+" = "+e.inOrder(b, "", map[string]bool{b.Labels[0]: true}))
	}
	return "local." + e.ordered[b]
}

// inOrder lists a block's instances as count did. Like a splat, it skips what state lacks.
func (e *countedEdit) inOrder(b *config.Block, steps string, taken map[string]bool) string {
	for name := range e.List.Names() {
		taken[name] = true
	}
	for _, root := range freeNames(e.key) {
		taken[root.Name] = taken[root.Name] || root.Name != e.Element && root.Name != e.Position
	}
	element, position := hclgen.Fresh(taken, e.Element, "item"), hclgen.Fresh(taken, e.Position, "position")
	variables, guard := element, ""
	if e.IsNumber {
		position = element
	} else if usesName(e.key, e.Position) {
		variables = position + ", " + element
	}
	key := e.keyOf(position, element)
	list := e.loopedList(variables)
	if len(e.source.tests) > 0 {
		list = "(" + switched(e.source.tests, e.source.operand, "[]") + ")"
	}
	if b.IsResource() || e.source.filter != "" {
		guard = hclgen.Guard(b.Address(), key, e.pairing.allStrings)
	}
	text := loopText("[", variables, list, b.Address()+"["+key+"]"+steps, guard, "]")
	if e.pairing.hasTypedOutputs(b) {
		return "tolist(" + text + ")"
	}
	return text
}
