package rekey

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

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
	Cond     string         // the condition in count = COND ? length(LIST) : 0
	Element  string         // a name for one element
	Elements []*config.Node // each LIST[count.index] in the blocks
}

func (c *Counted) each(body string) string {
	list := loopText("[", c.Element, c.List.Text(), body, "", "]")
	if c.Cond == "" {
		return list
	}
	return ifTaken(c.Cond+" ? [0] : []", list)
}

// countedEdit turns count into for_each, and keeps every position that something reads.
type countedEdit struct {
	*Counted
	fix     *edit.Fix
	pairing *pairing
	key     string                   // in terms of Element
	isSet   bool                     // the elements are strings, and their own keys
	local   string                   // holds the map, once a chained block needs it
	lazy    bool                     // the list is read only if Cond holds
	ordered map[*config.Block]string // the locals that list a block's instances as count did
	done    map[*config.Node]bool
}

// sibling reads the instance of another of the blocks at count.index: element(R[*].id, count.index).
type sibling struct {
	whole, ref *config.Node // all of that, and R
	steps      string       // .id
}

func editCounted(fix *edit.Fix, c *Counted, p *pairing) *reason.Reason {
	e := &countedEdit{Counted: c, fix: fix, pairing: p, key: p.candidate.Key, done: map[*config.Node]bool{}}
	e.isSet = e.key == e.Element && p.allStrings
	e.lazy, e.ordered = e.needsCondFirst(), map[*config.Block]string{}
	parents := map[*config.Block]*config.Block{}
	for _, b := range e.Blocks {
		parent, refusal := e.body(b)
		if refusal != nil {
			return refusal
		}
		parents[b] = parent
	}
	for _, b := range e.Blocks {
		count := b.Attr("count")
		if count.Span().HasComment() {
			return reason.New(reason.CommentWouldBeLost, "for_each would lose the comment in count at %s", reason.At(count.Root())).
				Then("move it above")
		}
		fix.Replace(count.NameSpan(), "for_each")
		fix.Replace(count.Root().Span(), e.forEach(parents[b]))
	}
	if e.local != "" {
		declareLocals(fix, e.Blocks[0], e.local+" = "+e.byKey())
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

// needsCondFirst chooses COND ? { for x in LIST : … } : {} over { for x in LIST : … if COND }. The
// first does not read a list that may be null while COND is false. But it converts the elements to
// one type, so a tuple gets the second, unless COND tests that tuple and its elements are alike.
func (e *countedEdit) needsCondFirst() bool {
	guardsList := strings.Contains(e.Cond, e.List.Text())
	return e.Cond != "" && !slices.ContainsFunc(e.pairing.sites, func(s *pairedSite) bool {
		v, _ := s.Instance.Value(e.List.Expr) // of no known type if it fails
		if !v.Type().IsTupleType() {
			return false
		}
		types := v.Type().TupleElementTypes()
		return !guardsList || slices.ContainsFunc(types, func(t cty.Type) bool { return !t.Equals(types[0]) })
	})
}

func (e *countedEdit) byKey() string {
	entry := e.key + " => " + e.Element
	if e.lazy {
		return e.Cond + " ? " + loopText("{ ", e.Element, e.List.Text(), entry, "", " }") + " : {}"
	}
	return loopText("{ ", e.Element, e.List.Text(), entry, e.Cond, " }")
}

func (e *countedEdit) forEach(parent *config.Block) string {
	switch {
	case parent != nil:
		return parent.Address()
	case e.local != "":
		return "local." + e.local
	case !e.isSet:
		return e.byKey()
	case e.Cond != "":
		return fmt.Sprintf("%s ? toset(%s) : []", e.Cond, e.List.Text())
	}
	return "toset(" + e.List.Text() + ")"
}

// body rewrites each count.index of a block, and returns the sibling to chain it to, if any.
func (e *countedEdit) body(b *config.Block) (parent *config.Block, refusal *reason.Reason) {
	var elements, positions []*config.Node
	var siblings []sibling
	for _, use := range b.Uses(config.CountIndex) {
		if inDestroyProvisioner(use) {
			return nil, refuseDestroyProvisioner(use)
		}
		whole, list := refs.PickedBy(use)
		s, isSibling := e.sibling(whole, list)
		isElement := slices.Contains(e.Elements, whole)
		switch {
		case use.Names()["each"]:
			return nil, reason.New(reason.NameHidden, "a loop hides the name each at %s", reason.At(use)).Then("rename its variable")
		case (isElement || isSibling) && whole.Span().HasComment():
			return nil, reason.New(reason.CommentWouldBeLost, "each.key would lose the comment in the expression at %s", reason.At(whole)).
				Then("move it above")
		case isElement:
			elements = append(elements, whole)
		case isSibling:
			siblings = append(siblings, s)
		case use.Attr.TakesAddresses():
			return nil, reason.New(reason.AddressHasNoNewKey, "%s names an instance of a block that stays counted, where no expression may stand", reason.At(use)).
				Then("give that block the same count, or remove that line")
		default:
			positions = append(positions, use)
		}
	}
	// Under -refresh-only, for_each = PARENT has the keys of the state, which the list may have dropped.
	// A data source is evaluated even then, so it is chained only if it never looks a key up there.
	if b.Type == "resource" || b.Type == "data" && len(positions) == 0 && (e.isSet || len(elements) == 0) {
		for _, s := range siblings {
			if target := s.ref.Target(); target.IsResource() && target != b && !s.ref.Attr.TakesAddresses() {
				parent = target
			}
		}
	}
	for _, s := range siblings {
		e.pickSibling(b, parent, s)
	}
	for _, n := range elements {
		e.replace(n, e.element(parent))
	}
	for _, n := range positions {
		e.fix.Replace(n.Ref().Span, fmt.Sprintf("index(%s, each.key)", e.keyList()))
	}
	return parent, nil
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

func (e *countedEdit) pickSibling(b, parent *config.Block, s sibling) {
	target := s.ref.Target()
	if target == parent && !s.ref.Attr.TakesAddresses() {
		e.replace(s.whole, "each.value"+s.steps)
		return
	}
	// A module's arguments are evaluated while state may lack the instance.
	value := hclgen.NullableValue(s.whole)
	guarded := b.IsCall() && target.IsResource() && value != nil && !s.whole.Tolerated()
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

func (e *countedEdit) element(parent *config.Block) string {
	switch {
	case e.isSet:
		return "each.key"
	case parent == nil:
		return "each.value"
	case e.local == "":
		e.local = hclgen.LocalName(parent.Module, hclgen.Label(e.Blocks[0])+"_by_key")
	}
	return "local." + e.local + "[each.key]"
}

// keyList is the keys in the list's order.
func (e *countedEdit) keyList() string {
	if e.isSet {
		return e.List.Text()
	}
	key := e.pairing.keyAsString()
	if attr, isAttr := strings.CutPrefix(key, e.Element+"."); isAttr && hclsyntax.ValidIdentifier(attr) {
		return hclgen.Operand(e.List) + "[*]." + attr
	}
	return loopText("[", e.Element, e.List.Text(), key, "", "]")
}
