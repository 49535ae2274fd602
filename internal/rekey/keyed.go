package rekey

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/hclgen"
	"tf-fixkeys/internal/reason"
)

// keyedEdit changes the keys that a loop makes, and keeps every other value as it was.
type keyedEdit struct {
	*keyUsers
	fix        *edit.Fix
	origin     Origin
	candidate  Candidate
	pairing    *pairing
	positional bool          // the old key held a position
	local      string        // maps new keys to old, once something needs it
	inverse    string        // maps old keys to new, likewise
	block      *config.Block // names the generated code
}

// editKeyed starts again with the collection in a local, if it is written out and the edits copy it.
func editKeyed(fix *edit.Fix, s subject, p *pairing, withTriggers bool) (reach, *reason.Reason) {
	r := s.Request
	unedited, literal := *fix, r.Origins[0].Coll
	reached, refusal := editOrigins(fix, s.view, r, p, withTriggers)
	members := reached.members
	if r.Block.File.JSON() || !r.Origins[0].copiesLiteral(fix.Edits) {
		return reached, refusal
	}
	*fix = unedited
	named := r.Block
	if i := slices.IndexFunc(members, func(m member) bool { return !isTrigger(m.block) }); i >= 0 && isTrigger(named) {
		named = members[i].block
	}
	name := hclgen.LocalName(named.Module, hclgen.Label(named)+"_items")
	declareLocals(fix, r.Block, name+" = "+literal)
	r.Origins = slices.Clone(r.Origins)
	for i := range r.Origins {
		r.Origins[i].Coll = "local." + name
	}
	return editOrigins(fix, s.view, r, p, withTriggers)
}

func editOrigins(fix *edit.Fix, view *config.View, r Request, p *pairing, withTriggers bool) (reach, *reason.Reason) {
	e := &keyedEdit{fix: fix, origin: r.Origins[0], candidate: p.candidate, pairing: p, positional: r.Positional, block: r.Block}
	e.trace(r.Origins, p.keepsOrder() && !r.Positional, r.viewForCalls(view))
	if served := e.servedBy(r.Block); len(served) > 0 {
		e.block = served[0]
	}
	if r.IntoCalls && e.inner == nil {
		return reach{}, e.whyNotEntered(r.Block)
	}
	if !r.IntoCalls && !e.isMember(r.Block) {
		return reach{}, reason.New(reason.KeysNotFollowed, "the keys reach %s through an expression that tf-fixkeys cannot follow", r.Block.Address()).
			Then("write the for expression directly in its for_each, then run tf-fixkeys again")
	}
	for _, n := range e.visited {
		fix.ClaimAround(n)
	}
	for _, o := range r.Origins {
		if refusal := o.rewrite(fix, p.candidate); refusal != nil {
			return reach{}, refusal
		}
	}
	for _, empty := range e.emptySets {
		fix.Replace(empty.Span(), "{}")
	}
	// What read a key with uuid() in it never saw one, and gets the new key.
	if !r.NeverPlanned || e.origin.isSet() {
		if refusal := e.keepValues(); refusal != nil {
			return reach{}, refusal
		}
	}
	if withTriggers {
		if refusal := e.addTriggers(); refusal != nil {
			return reach{}, refusal
		}
	}
	e.declareTables()
	return e.reach, nil
}

// declareTables writes the maps between old and new keys in front of the block. In the origin's
// locals block they would collide with other re-keys from there, which could not apply in one pass.
func (e *keyedEdit) declareTables() {
	var locals []string
	if e.local != "" {
		locals = append(locals, hclgen.Comment("The former instance keys of %s, for what still depends on them.", e.block.Address())+
			e.local+" = "+e.origin.oldKeys(e.candidate))
	}
	if e.inverse != "" {
		locals = append(locals, hclgen.Comment("The instance keys of %s, for what still looks them up by their former keys.", e.block.Address())+
			e.inverse+" = "+e.origin.newKeys(e.candidate))
	}
	if len(locals) == 0 {
		return
	}
	text, at := strings.Join(locals, "\n\n"), e.block
	if at.File.JSON() || strings.Contains(text, "<<") || strings.Contains(text, "\r") {
		at = e.origin.Node.Span().Block.Top() // where the copied text keeps its line ends
	}
	declareLocals(e.fix, at, text)
}

func declareLocals(fix *edit.Fix, before *config.Block, text string) {
	fix.Before(before.Lead(), hclgen.Block("locals {\n"+text+"\n}\n\n"))
}

func (e *keyedEdit) keepValues() *reason.Reason {
	stays := e.renameLookups()
	for _, n := range e.passing {
		stays[n] = true
	}
	for _, l := range e.outdated {
		if refusal := e.openTranslation(l); refusal != nil {
			return refusal
		}
	}
	// Outer expressions open first, and close last.
	slices.SortStableFunc(e.observers, func(a, b keyedValue) int { return len(b.span.Text()) - len(a.span.Text()) })
	closers := make([]string, len(e.observers))
	for i, c := range e.observers {
		open, end, refusal := e.restore(c)
		if refusal != nil {
			return refusal
		}
		e.fix.Before(c.span, open)
		closers[i] = end
	}
	for i, c := range slices.Backward(e.observers) {
		e.fix.After(c.span, closers[i])
	}
	for _, l := range e.outdated {
		e.closeTranslation(l)
	}
	for _, use := range e.keyUses {
		if !stays[use.node] {
			if refusal := e.keepOldKey(use); refusal != nil {
				return refusal
			}
		}
	}
	return nil
}

// oldKeys names a map from new key to old. A local that was a set of the old keys has become just that.
func (e *keyedEdit) oldKeys() string {
	if e.origin.isSetInLocal() {
		return e.origin.Node.Attr.Address()
	}
	if _, isReference := parse(e.origin.Coll).(*hclsyntax.ScopeTraversalExpr); isReference && e.origin.oldKeys(e.candidate) == e.origin.Coll {
		return e.origin.Coll
	}
	if e.local == "" {
		e.local = hclgen.LocalName(e.module, hclgen.Label(e.block)+"_old_keys")
	}
	return "local." + e.local
}

// oldKeyOf tolerates a key that is not the origin's: a foreign one, or one that only state has.
func (e *keyedEdit) oldKeyOf(key string) string {
	return fmt.Sprintf("lookup(%s, %s, %[2]s)", e.oldKeys(), key)
}

// restore gives the text to put around a keyed value so that it has its old value.
func (e *keyedEdit) restore(c keyedValue) (open, end string, refusal *reason.Reason) {
	switch {
	case c.node.Attr.TakesAddresses():
		return "", "", refuseNoOneKey(c.node)
	case c.form == oldSet:
		return "toset(values(", "))", nil
	case c.form != keyedMap || c.converted && (c.mixed || e.pairing.hasEmptySite()):
		return "", "", reason.New(reason.KeysObserved, "new keys would change the value or the type of the expression at %s", reason.At(c.node)).
			Then("rewrite it so that it does not depend on the keys, then run tf-fixkeys again")
	}
	if refusal := e.pairing.checkWholeRead(c.node); refusal != nil {
		return "", "", refusal
	}
	e.fix.ClaimAround(c.node)
	taken := c.node.Names()
	key := hclgen.Fresh(taken, "key", "k")
	value := c.variable(taken)
	open, end = fmt.Sprintf("{ for %s, %s in ", key, value), fmt.Sprintf(" : %s => %s }", e.oldKeyOf(key), value)
	if c.converted || len(c.node.Ref().Rest) == 0 && e.pairing.hasTypedOutputs(c.node.Target()) {
		return "tomap(" + open, end + ")", nil
	}
	return open, end, nil
}

// keepOldKey replaces a key that is used as data.
func (e *keyedEdit) keepOldKey(use keyUse) *reason.Reason {
	n, ref := use.node, use.node.Ref()
	if inDestroyProvisioner(n) {
		return refuseDestroyProvisioner(n)
	}
	if n.Attr.TakesAddresses() {
		return reason.New(reason.AddressHasNoNewKey, "%s uses the old key in the address of another block", reason.At(n)).
			With("Terraform allows no expression there that could give the old key").
			Then("take both blocks' for_each from one local, or remove that line")
	}
	text := use.of.keyOfValue
	switch {
	case text != "" && (text[0] != '"' || !n.Parent.IsTemplate()): // a template inside a template is hard to read
	case ref.Block != nil && ref.Block.Type == "resource" && !use.of.mixed:
		text = fmt.Sprintf("%s[%s]", e.oldKeys(), ref.Address)
	default:
		text = e.oldKeyOf(ref.Address)
	}
	e.fix.ClaimAround(n)
	e.fix.Replace(ref.Span, text)
	return nil
}
