package rekey

import (
	"slices"
	"strings"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/hclgen"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/refs"
)

// Counted is blocks that have an instance for each element of a list, and index one another.
type Counted struct {
	Blocks   []*config.Block
	List     *config.Node
	Conds    []string       // the conditions in count = A ? (B ? length(LIST) : 0) : 0, the outermost first
	Element  string         // a name for one element
	Position string         // a name for its position, which a key may use too
	Elements []*config.Node // each LIST[count.index] in the blocks
	Parallel []*config.Node // each OTHER[count.index] that for_each can work out in its place

	Attributes []*config.Node // each element(LIST[*].name, count.index)

	// Set is SET if List is tolist(SET) or sort(SET), and has the order of a loop over SET.
	Set            *config.Node
	IsSetOfStrings bool // for_each takes Set as it is
	// ByMapKeys says that List is values(MAP), and stands for keys(MAP).
	ByMapKeys bool
	// IsNumber says that List is the count itself, and stands for range(List). Element is Position then.
	IsNumber bool

	Uniform        bool // the elements have one type, so a conditional converts none of them
	AlwaysReadable bool // a loop can go over the list even while a condition is false
}

func (c *Counted) listText() string {
	if c.IsNumber {
		return "range(" + c.List.Text() + ")"
	}
	if c.ByMapKeys {
		return "keys(" + c.List.Unwrap("values").Text() + ")"
	}
	return c.List.Text()
}

// switched is a value under the conditions of count. They stay nested, since && evaluates both its
// sides, and the second may fail unless the first is true.
func switched(conds []string, value, otherwise string) string {
	for i, cond := range slices.Backward(conds) {
		value = cond + " ? " + value + " : " + otherwise
		if i > 0 {
			value = "(" + value + ")"
		}
	}
	return value
}

// variables is the variables of a loop over the list, for some expressions in its body.
func (c *Counted) variables(body ...string) string {
	if !c.IsNumber && slices.ContainsFunc(body, func(text string) bool { return usesName(text, c.Position) }) {
		return c.Position + ", " + c.Element
	}
	return c.Element
}

func (c *Counted) each(body string) string {
	list := loopText("[", c.variables(body), c.listText(), body, "", "]")
	if len(c.Conds) == 0 {
		return list
	}
	return ifTaken(switched(c.Conds, "[0]", "[]"), list)
}

// countedEdit turns count into for_each, and keeps every position that something reads. Each block
// gets its own loop over the list: with for_each = OTHER_BLOCK, every import would fail while that
// block has no instance in state.
type countedEdit struct {
	*Counted
	fix     *edit.Fix
	pairing *pairing
	key     string // in terms of Element and Position
	isSet   bool   // the elements are strings, and their own keys
	source  listSource
	ordered map[*config.Block]string // the locals that list a block's instances as count did
	done    map[*config.Node]bool
	renamed map[*config.Node]bool // the loops whose variable was called each
}

// sibling reads the instance of another of the blocks at count.index: element(R[*].id, count.index).
type sibling struct {
	whole, ref *config.Node // all of that, and R
	steps      string       // .id
}

func editCounted(fix *edit.Fix, c *Counted, p *pairing) *reason.Reason {
	e := &countedEdit{
		Counted: c, fix: fix, pairing: p, key: p.candidate.Key,
		ordered: map[*config.Block]string{}, done: map[*config.Node]bool{}, renamed: map[*config.Node]bool{},
	}
	e.isSet = e.key == e.Element && p.allStrings && !p.candidate.mayRepeat
	e.source = e.chooseSource()
	for _, b := range e.Blocks {
		if refusal := e.block(b); refusal != nil {
			return refusal
		}
	}
	for _, b := range e.Blocks {
		for _, n := range b.Module.References(b.Address()) {
			if refusal := e.reader(n); refusal != nil {
				return refusal
			}
		}
	}
	return nil
}

// block rewrites the count of a block, and each count.index in it.
func (e *countedEdit) block(b *config.Block) *reason.Reason {
	value := &eachValue{}
	for _, use := range b.Uses(config.CountIndex) {
		if refusal := e.position(use, value); refusal != nil {
			return refusal
		}
	}
	count := b.Attr("count")
	if count.Span().HasComment() {
		return reason.New(reason.CommentWouldBeLost, "for_each would lose the comment in count at %s", reason.At(count.Root())).
			Then("move the comment to a line of its own")
	}
	if refusal := e.checkCallWaits(b); refusal != nil {
		return refusal
	}
	value.replaceReaders(e.fix)
	forEach := e.forEach(value)
	if len(value.ofMap) > 0 {
		forEach = e.readMapValues(value, forEach)
	}
	e.fix.Replace(count.NameSpan(), "for_each")
	e.fix.Replace(count.Root().Span(), forEach)
	return nil
}

// position rewrites one count.index, or records what it needs of each.value.
func (e *countedEdit) position(use *config.Node, value *eachValue) *reason.Reason {
	if e.done[use] {
		return nil
	}
	if inDestroyProvisioner(use) {
		return refuseDestroyProvisioner(use)
	}
	whole, list := refs.PickedBy(use)
	s, isSibling := e.sibling(whole, list)
	isElement, key := slices.Contains(e.Elements, whole), e.keyAround(use)
	isAttribute := slices.Contains(e.Attributes, whole)
	switch {
	case !e.uncoverEach(use):
		return reason.New(reason.NameHidden, "each.key cannot be used at %s, since a loop there has a variable called each", reason.At(use)).
			Then("rename that variable")
	case (isElement || isAttribute || isSibling) && whole.Span().HasComment():
		return reason.New(reason.CommentWouldBeLost, "each.key would lose the comment in the expression at %s", reason.At(whole)).
			Then("move the comment to a line of its own")
	case isSibling:
		e.pickSibling(s)
	case use.Attr.TakesAddresses():
		return reason.New(reason.AddressHasNoNewKey, "%s uses count.index to name an instance of a block that keeps its count", reason.At(use)).
			With("count.index goes away with for_each, and this argument cannot look up a position").
			Then("give that block the same count, so that both are changed together, or remove that line")
	case key != nil:
		e.replace(key, "each.key")
	case isElement && e.isSet:
		e.replace(whole, "each.key")
	case isElement:
		value.add(e.Element, e.Element, whole.Span())
	case isAttribute:
		value.add(e.Element, e.Element, whole.Span())
		e.fix.After(whole.Span(), attributeSteps(whole))
	case e.isMapValue(whole, list):
		value.ofMap = append(value.ofMap, whole.Span())
	case slices.Contains(e.Parallel, whole):
		value.add(hclgen.ElementName(list), e.inLoopTerms(whole), whole.Span())
	default:
		value.add("index", e.Position, use.Ref().Span)
	}
	return nil
}

// keyAround finds the expression around a count.index that spells the new key, as
// var.users[count.index].name does for user.name. A key that is a number would become a string.
func (e *countedEdit) keyAround(use *config.Node) *config.Node {
	for n := use; n != nil && e.pairing.allStrings; n = n.Parent {
		if sameTokens(e.inLoopTerms(n), e.key) && readsOnlyPosition(n) && !n.Span().HasComment() {
			return n
		}
	}
	return nil
}

// readsOnlyPosition reports whether count.index is the only variable in n that is bound around it.
func readsOnlyPosition(n *config.Node) bool {
	for part := range n.All() {
		if ref := part.Ref(); ref.Kind != config.CountIndex && (ref.Block != nil || ref.Loop != nil) {
			return false
		}
	}
	return true
}

// inLoopTerms is the text of n with Element for LIST[count.index], and Position for any other count.index.
func (e *countedEdit) inLoopTerms(n *config.Node) string {
	switch {
	case slices.Contains(e.Elements, n):
		return e.Element
	case slices.Contains(e.Attributes, n):
		return e.Element + attributeSteps(n)
	case n.Ref().Kind == config.CountIndex:
		return e.Position
	}
	text, rest := "", n.Span()
	for _, kid := range n.Kids {
		if span := kid.Span(); span.Start >= rest.Start {
			text += rest.Between(rest.Start, span.Start).Text() + e.inLoopTerms(kid)
			rest.Start = span.End
		}
	}
	return text + rest.Between(min(rest.Start, rest.End), rest.End).Text()
}

// attributeSteps is .name in element(LIST[*].name, count.index).
func attributeSteps(pick *config.Node) string {
	splat, _ := pick.Kids[0].Inner().Splat()
	return refs.SplatSteps(splat)
}

func (e *countedEdit) forEach(value *eachValue) string {
	s := e.source
	if e.isSet && len(value.fields) == 0 {
		return switched(e.Conds, e.asSet(), e.emptySet())
	}
	result := value.text(e.Element)
	variables := e.variables(e.key, result)
	return switched(s.tests, loopText("{ ", variables, e.loopedList(variables), e.key+" => "+result, s.filter, " }"), "{}")
}

// asSet is the list as a set of strings.
func (e *countedEdit) asSet() string {
	if e.IsSetOfStrings {
		return hclgen.Operand(e.Set)
	}
	if collection := e.List.Unwrap("tolist"); collection != nil && e.source.list == e.List.Text() {
		return "toset(" + collection.Text() + ")"
	}
	return "toset(" + e.source.list + ")"
}

// emptySet is the for_each while a condition is false. A plain [] becomes a set only beside a branch that
// has a value, and toset(var.site.names) has none while var.site is null. for_each then rejects it as a tuple.
func (e *countedEdit) emptySet() string {
	list := e.List
	if e.IsSetOfStrings {
		list = e.Set
	}
	ref := list.Ref()
	isPlainName := (ref.Kind == config.Variable || ref.Kind == config.Local) && len(ref.Rest) == 0
	if isPlainName && (e.Uniform || e.AlwaysReadable || e.IsSetOfStrings) {
		return "[]"
	}
	return "toset([])"
}

// loopedList is what a loop with some variables goes over. Only one that needs positions needs a set as a list.
func (e *countedEdit) loopedList(variables string) string {
	if e.Set != nil && e.source.list == e.List.Text() && !strings.Contains(variables, ",") {
		return e.Set.Text()
	}
	return e.source.list
}

func (e *countedEdit) replace(n *config.Node, text string) {
	for part := range n.All() {
		e.done[part] = true
	}
	e.fix.Replace(n.Span(), text)
}

func (e *countedEdit) sibling(whole, list *config.Node) (sibling, bool) {
	if whole == nil {
		return sibling{}, false
	}
	ref, steps := refs.CountedInstances(list)
	return sibling{whole, ref, steps}, ref != nil && slices.Contains(e.Blocks, ref.Target())
}

func (e *countedEdit) pickSibling(s sibling) {
	target := s.ref.Target()
	// A module's arguments are evaluated while state may lack the instance.
	value := hclgen.NullableValue(s.whole)
	guarded := s.whole.Attr.Block.Top().IsCall() && target.IsResource() && value != nil && !s.whole.Tolerated()
	if guarded {
		open, end := hclgen.NullUnless(value, hclgen.Guard(target.Address(), "each.key", true))
		if !e.done[value] {
			e.fix.Before(value.Span(), open)
			e.fix.After(value.Span(), end)
		}
		e.done[value] = true
	}
	e.replace(s.whole, target.Address()+"[each.key]"+s.steps)
}
