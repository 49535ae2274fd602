package rekey

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/spell"
	"tf-fixkeys/internal/state"
)

// keyedEdit changes the keys that a loop makes, and keeps every other value as it was.
type keyedEdit struct {
	*family
	fix       *edit.Fix
	origin    Origin
	candidate Candidate
	pairing   *pairing
	local     string // maps new keys to old, once something needs it
	label     string
}

func (j *job) editKeyed(fix *edit.Fix, p *pairing) ([]member, error) {
	e := &keyedEdit{
		family: followKeys(j.Origins, p.keepsOrder() && !j.Positional), fix: fix,
		origin: j.Origins[0], candidate: p.candidate, pairing: p, label: spell.Label(j.Block),
	}
	if !slices.ContainsFunc(e.members, func(m member) bool { return m.block == j.Block }) {
		return nil, refusef("the keys pass through an expression on their way to %s that cannot be followed; "+
			"give its for_each the loop directly", j.Block.Address())
	}
	for _, n := range e.visited {
		fix.Claim(n.Attr.Span())
	}
	for _, o := range j.Origins {
		if err := o.rewrite(fix, p.candidate); err != nil {
			return nil, err
		}
	}
	for _, empty := range e.emptySets {
		fix.Replace(empty.Span(), "{}")
	}
	if err := e.keepValues(); err != nil {
		return nil, err
	}
	if j.Replaces && !j.Update && !p.candidate.Tracks {
		if err := e.addTriggers(); err != nil {
			return nil, err
		}
	}
	if e.local != "" {
		// In the origin's file, so that any heredoc copied from it keeps its line ends.
		fix.Before(e.origin.Node.Span().Block.Top().Lead(), spell.Block(fmt.Sprintf(
			"locals {\n# The former instance keys of %s, for what still depends on them.\n%s = %s\n}\n\n",
			j.Block.Address(), e.local, e.origin.oldKeys(e.candidate))))
	}
	return e.members, nil
}

func (e *keyedEdit) keepValues() error {
	isKey := map[*config.Node]bool{}
	for _, use := range e.keyUses {
		isKey[use.node] = len(use.node.Ref().Rest) == 0
	}
	stays := map[*config.Node]bool{}
	for _, n := range e.passing {
		stays[n] = true
	}
	for _, l := range e.lookups {
		e.fix.Claim(l.of.node.Attr.Span())
		switch {
		case l.key != nil && isKey[l.key.Inner()]:
			stays[l.key.Inner()] = true
		case e.renameLiteral(l), e.renameRecomputed(l):
		default:
			e.observe(l.of)
		}
	}
	// Outer expressions open first, and close last.
	slices.SortStableFunc(e.observers, func(a, b carrier) int { return len(b.node.Text()) - len(a.node.Text()) })
	closers := make([]string, len(e.observers))
	for i, c := range e.observers {
		open, end, err := e.restore(c)
		if err != nil {
			return err
		}
		e.fix.Before(c.node.Span().Between(c.node.Span().Start, c.node.Span().Start), open)
		closers[i] = end
	}
	for i, c := range slices.Backward(e.observers) {
		e.fix.After(carrierSpan(c), closers[i])
	}
	for _, use := range e.keyUses {
		if !stays[use.node] {
			if err := e.keepOldKey(use); err != nil {
				return err
			}
		}
	}
	return nil
}

// carrierSpan leaves out the steps that follow a reference.
func carrierSpan(c carrier) config.Span {
	if ref := c.node.Ref(); ref.Kind != config.NoRef {
		return ref.Span
	}
	return c.node.Span()
}

// renameLiteral handles R["old"], where one new key stands for it in every environment.
func (e *keyedEdit) renameLiteral(l lookup) bool {
	at := l.of.node.Span()
	var old state.Key
	var ok bool
	if l.key != nil {
		if value, literal := l.key.Literal(); literal {
			old, ok = stringKey(value)
		}
		at = l.key.Span()
	} else {
		old, ok = stepKey(l.step, false)
		at = at.Between(l.step.SourceRange().Start.Byte, l.step.SourceRange().End.Byte)
	}
	if !ok {
		return false
	}
	renamed, ok := e.pairing.rename(old, l.of.node.Attr.TakesAddresses())
	switch {
	case !ok || renamed == old:
	case l.key != nil:
		e.fix.Replace(at, config.Quote(renamed.Value().AsString()))
	default:
		e.fix.Replace(at, renamed.String())
	}
	return ok
}

// renameRecomputed handles an index by the origin's own key expression, in a loop with the
// origin's own header.
func (e *keyedEdit) renameRecomputed(l lookup) bool {
	o := e.origin
	if whole, _ := o.whole(); l.key == nil || l.key.Text() != o.Old || whole != o.Node || o.Cond != "" || l.of.mixed ||
		e.candidate.KeyVar != "" || !o.OldIsString && !l.key.BecomesString() || l.key.Tolerated() || l.key.IndexOf() == nil {
		return false
	}
	for n := l.key.Parent; n != nil; n = n.Parent {
		if loop, ok := n.Loop(); ok && !l.key.Within(loop.Coll) {
			if loop.For.KeyVar != o.KeyVar || loop.For.ValVar != o.ValVar || loop.Coll.Text() != o.Coll || !loop.Coll.IsClosed() || e.seen[loop.Coll] {
				return false
			}
			e.fix.Replace(l.key.Span(), e.candidate.Key)
			return true
		}
	}
	return false
}

func (e *keyedEdit) oldKeys() string {
	if e.local == "" {
		e.local = spell.LocalName(e.module, e.label+"_old_keys")
	}
	return "local." + e.local
}

// oldKeyOf tolerates a key that is not the origin's: a foreign one, or one that only state has.
func (e *keyedEdit) oldKeyOf(key string) string {
	return fmt.Sprintf("lookup(%s, %s, %[2]s)", e.oldKeys(), key)
}

// restore gives the text to put round a carrier so that it has its old value.
func (e *keyedEdit) restore(c carrier) (open, end string, err error) {
	where := place(c.node)
	switch {
	case c.node.Attr.TakesAddresses():
		return "", "", refusef("%s names an instance by a key that has no one new key; write the key as a literal, or remove that line", where)
	case c.form == oldSet:
		return "toset(values(", "))", nil
	case c.form != keyedMap || c.converted && (c.mixed || e.pairing.hasEmptySite()):
		return "", "", refusef("%s observes the keys, and would not keep its value and type; make it independent of them first", where)
	}
	e.fix.Claim(c.node.Attr.Span())
	taken := c.node.Names()
	key := spell.Fresh(taken, "key", "k")
	value := c.variable(taken)
	open, end = fmt.Sprintf("{ for %s, %s in ", key, value), fmt.Sprintf(" : %s => %s }", e.oldKeyOf(key), value)
	if c.converted {
		return "tomap(" + open, end + ")", nil
	}
	return open, end, nil
}

// keepOldKey replaces a key that is used as data.
func (e *keyedEdit) keepOldKey(use keyUse) error {
	n, ref := use.node, use.node.Ref()
	if inDestroyProvisioner(n) {
		return errDestroyProvisioner(n)
	}
	if n.Attr.TakesAddresses() {
		return refusef("%s indexes another block by the old key, where no expression may stand; re-key both by one local, or remove that line", place(n))
	}
	text := e.origin.oldKeyOfValue()
	switch {
	case use.of.direct && text != "":
	case ref.Block != nil && ref.Block.Type == "resource" && !use.of.mixed:
		text = fmt.Sprintf("%s[%s]", e.oldKeys(), ref.Address)
	default:
		text = e.oldKeyOf(ref.Address)
	}
	e.fix.Claim(n.Attr.Span())
	e.fix.Replace(ref.Span, text)
	return nil
}

func inDestroyProvisioner(n *config.Node) bool {
	for b := n.Attr.Block; b != nil; b = b.Parent {
		provisioners := []*config.Block{b}
		if b.Type == "connection" && b.Parent != nil && b.Parent.Parent == nil {
			provisioners = b.Parent.Blocks // the resource's connection serves them all
		}
		for _, p := range provisioners {
			if when := p.Attr("when"); p.Type == "provisioner" && when != nil {
				if text, _ := when.Root().StringLiteral(); text == "destroy" || hcl.ExprAsKeyword(when.Root().Expr) == "destroy" {
					return true
				}
			}
		}
	}
	return false
}

func errDestroyProvisioner(n *config.Node) error {
	return refusef("%s uses %s in a destroy-time provisioner, where nothing can give its old value; read it from self instead",
		place(n), n.Ref().Address)
}

func place(n *config.Node) string {
	line, _, _ := n.Span().File.Position(n.Span().Start)
	return fmt.Sprintf("%s:%d", n.Span().File.Name, line)
}
