package rekey

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/hclgen"
	"tf-fixkeys/internal/reason"
)

// lookup picks one element of a keyed value, by an expression or by a literal step.
type lookup struct {
	of   keyedValue
	key  *config.Node
	step hcl.Traverser
}

// isIndex is false for lookup() and contains(), which also take a key that is absent.
func (l lookup) isIndex() bool { return l.key == nil || l.key.IndexOf() != nil }

// span covers the key, or the whole step.
func (l lookup) span() config.Span {
	if l.key != nil {
		return l.key.Span()
	}
	return stepSpan(l.of.node, l.step)
}

func stepSpan(n *config.Node, step hcl.Traverser) config.Span {
	return n.Span().Between(step.SourceRange().Start.Byte, step.SourceRange().End.Byte)
}

func (l lookup) literal() (addrs.Key, bool) {
	if l.key == nil {
		return addrs.StepKey(l.step)
	}
	if value, ok := l.key.Literal(); ok {
		return addrs.ToStringKey(value)
	}
	return addrs.NoKey, false
}

// trace finds the users of the keys. If local.m["old"] cannot be given a new key, local.m may keep its
// old keys instead, and then every other lookup in it is by an old key too. So this repeats until
// each lookup that is left has a new key.
func (e *keyedEdit) trace(origins []Origin, orderKept bool, view *config.View) {
	byOldKey := map[*config.Node]bool{}
	for settled := false; !settled; {
		e.keyUsers, settled = findKeyUsers(origins, followOptions{orderKept, byOldKey, view}), true
		isKey := e.keyNodes()
		for _, l := range e.lookups {
			if _, ok := e.renamed(l); !ok && (l.key == nil || !isKey[l.key.Inner()]) {
				byOldKey[l.of.node], settled = true, false
			}
		}
	}
}

func (e *keyedEdit) keyNodes() map[*config.Node]bool {
	isKey := map[*config.Node]bool{}
	for _, use := range e.keyUses {
		isKey[use.node] = len(use.node.Ref().Rest) == 0
	}
	return isKey
}

// renameLookups returns the key uses that need no edit, because they pick from a keyed value.
func (e *keyedEdit) renameLookups() (stays map[*config.Node]bool) {
	isKey, stays := e.keyNodes(), map[*config.Node]bool{}
	for _, l := range e.lookups {
		e.fix.ClaimAround(l.of.node)
		if l.key != nil && isKey[l.key.Inner()] {
			stays[l.key.Inner()] = true
		} else if text, _ := e.renamed(l); text != l.span().Text() {
			e.fix.Replace(l.span(), text)
		}
	}
	return stays
}

// renamed is the new text for a lookup's span, if its new key can be written down.
func (e *keyedEdit) renamed(l lookup) (string, bool) {
	old, isLiteral := l.literal()
	switch {
	case isLiteral && e.meansPosition(l):
		return e.keyAtPosition(l, old)
	case isLiteral:
	case l.isIndex():
		return e.candidate.Key, e.recomputes(l)
	default:
		return e.pairing.keyAsString(), e.recomputes(l)
	}
	switch key, ok := e.pairing.rename(old, l.of.node.Attr.TakesAddresses()); {
	case !ok || key == old:
		return l.span().Text(), ok
	case l.key != nil:
		return config.Quote(key.Text()), true
	default:
		return key.String(), true
	}
}

// meansPosition reports whether R["0"] means "the first" of a list that an input decides, so that
// today's name for that element cannot take its place. A root keeps the name where nothing else can stand.
func (e *keyedEdit) meansPosition(l lookup) bool {
	n := l.of.node
	if e.positional && e.pairing.isTriggerByInput(n) {
		return true
	}
	needsLiteral := n.Attr.TakesAddresses() || e.pairing.checkWholeRead(n) != nil
	return e.positional && e.pairing.perRoot && (!needsLiteral || e.pairing.keysComeFromCallers()) && n.Attr.Name != "depends_on"
}

// keyAtPosition turns R[0] into R[var.rules[0].name], if the old keys are the positions and nothing more.
func (e *keyedEdit) keyAtPosition(l lookup, old addrs.Key) (string, bool) {
	o, n := e.origin, l.of.node
	loop, isLoop := o.Node.Loop()
	position, err := strconv.ParseUint(old.Text(), 10, 0)
	isPosition := err == nil && strconv.FormatUint(position, 10) == old.Text()
	if !isLoop || !isPosition || !o.Node.IsClosed() || o.Cond != "" || !isKeyVariable(loop) {
		return "", false
	}
	if !l.isIndex() || l.of.mixed || n.Attr.TakesAddresses() || e.pairing.checkWholeRead(n) != nil {
		return "", false
	}
	list := hclgen.Operand(loop.Coll)
	if o.Coll != loop.Coll.Text() {
		list = o.Coll // a local has taken its place
	}
	key := substitute(substitute(e.candidate.Key, o.KeyVar, old.Text()), o.ValVar, list+"["+old.Text()+"]")
	if isHiddenAt(n, key) {
		return "", false
	}
	if l.key == nil {
		key = "[" + key + "]"
	}
	return key, true
}

// isKeyVariable reports whether a loop's key is i, "${i}" or tostring(i).
func isKeyVariable(loop config.Loop) bool {
	ref := cmp.Or(loop.Key.Unwrap("tostring"), loop.Key.Inner()).Ref()
	return ref.Kind == config.LoopKey && ref.Loop == loop.Node
}

// keysComeFromCallers reports whether a key that is written down in the module would be one caller's.
func (p *pairing) keysComeFromCallers() bool { return p.perRoot && len(p.deployments.Paths) > 1 }

// recomputes recognises a lookup that works out the old key as the origin does, so that it can work
// out the new one instead: R[md5(p.text)] in a loop with the origin's own header, "for p in var.policies".
func (e *keyedEdit) recomputes(l lookup) bool {
	o := e.origin
	whole, _ := o.whole()
	isPlainLoop := whole == o.Node && o.Cond == "" && e.candidate.KeyVar == ""
	if !isPlainLoop || l.key == nil || l.of.mixed || l.key.Tolerated() || l.key.Span().HasComment() {
		return false
	}
	isOldKey := l.key.Text() == o.oldKey() || l.key.Text() == o.Old && l.key.BecomesString()
	for n := l.key.Parent; n != nil && isOldKey; n = n.Parent {
		if loop, ok := n.Loop(); ok && !l.key.Within(loop.Coll) {
			sameHeader := loop.For.KeyVar == o.KeyVar && loop.For.ValVar == o.ValVar && loop.Coll.Text() == o.Coll
			return sameHeader && loop.Coll.IsClosed() && !e.seen[loop.Coll]
		}
	}
	return false
}

// affixes gives the text around the old key, if the new key is no more than that: "x/${ and }" for "x/${old}".
// A lookup can then work out its new key in place.
func (e *keyedEdit) affixes(l lookup) (open, end string, ok bool) {
	key := e.candidate.Key
	open, end, found := strings.Cut(key, "${"+e.origin.Old+"}")
	if !found || l.key == nil || l.key.IsTemplate() || key[0] != '"' || strings.Count(key, "{") != 1 {
		return "", "", false
	}
	_, isTemplate := parse(key).(*hclsyntax.TemplateExpr)
	return open + "${", "}" + end, isTemplate && usesName(key, e.origin.Old)
}

// closeTranslation ends what openTranslation began, once the edits inside the old key are made.
func (e *keyedEdit) closeTranslation(l lookup) {
	if _, end, ok := e.affixes(l); ok {
		e.fix.After(l.key.Span(), end)
	} else if l.key != nil {
		e.fix.After(l.key.Span(), "]")
	}
}

// openTranslation turns R[old] into R[local.new_keys[old]], or into R["x/${old}"].
func (e *keyedEdit) openTranslation(l lookup) *reason.Reason {
	n := l.of.node
	if _, isLiteral := l.literal(); isLiteral && e.positional && e.pairing.isTriggerByInput(n) {
		return refuseTrigger(n)
	}
	if n.Attr.TakesAddresses() {
		return refuseNoOneKey(n)
	}
	if refusal := e.pairing.checkWholeRead(n); refusal != nil {
		return refusal
	}
	e.fix.ClaimAround(n)
	if open, _, ok := e.affixes(l); ok {
		e.fix.Before(l.span(), open)
		return nil
	}
	if e.inverse == "" {
		e.inverse = hclgen.LocalName(e.module, hclgen.Label(e.block)+"_new_keys")
	}
	if l.key != nil {
		e.fix.Before(l.span(), "local."+e.inverse+"[")
		return nil
	}
	old, _ := l.literal()
	e.fix.Replace(l.span(), "[local."+e.inverse+old.String()+"]")
	return nil
}

// isTriggerByInput reports whether n is in replace_triggered_by, while an input decides the keys. A key
// that is written there would fail the plan as soon as the input lacks it.
func (p *pairing) isTriggerByInput(n *config.Node) bool {
	return p.perRoot && n.Attr.Name == "replace_triggered_by" && n.Attr.TakesAddresses()
}

func refuseTrigger(n *config.Node) *reason.Reason {
	return reason.New(reason.AddressHasNoNewKey, "replace_triggered_by at %s cannot be given the new key", reason.At(n)).
		With("the new key depends on the variables, and Terraform allows no computed key there").
		Then("put that reference into the triggers_replace of a terraform_data, and name that resource in replace_triggered_by")
}

func refuseNoOneKey(n *config.Node) *reason.Reason {
	return reason.New(reason.AddressHasNoNewKey, "the address at %s cannot be given the new key", reason.At(n)).
		With("its key is computed, or does not become the same new key everywhere").
		Then("write the key as a literal, or remove that line")
}
