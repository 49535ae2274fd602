package rekey

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/hclgen"
)

// keyedEdit changes the keys that a loop makes, and keeps every other value as it was.
type keyedEdit struct {
	*family
	fix       *edit.Fix
	origin    Origin
	candidate Candidate
	pairing   *pairing
	local     string        // maps new keys to old, once something needs it
	inverse   string        // maps old keys to new, likewise
	block     *config.Block // names the generated code
}

func (j *job) editKeyed(fix *edit.Fix, p *pairing) ([]member, error) {
	e := &keyedEdit{fix: fix, origin: j.Origins[0], candidate: p.candidate, pairing: p, block: j.Block}
	e.trace(j.Origins, p.keepsOrder() && !j.Positional)
	if served := e.servedBy(j.Block); len(served) > 0 {
		e.block = served[0]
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
	e.declareLocals()
	return e.members, nil
}

// declareLocals writes beside the block, so that re-keys from one locals block apply in one pass.
func (e *keyedEdit) declareLocals() {
	var locals []string
	if e.local != "" {
		locals = append(locals, fmt.Sprintf("# The former instance keys of %s, for what still depends on them.\n%s = %s\n",
			e.block.Address(), e.local, e.origin.oldKeys(e.candidate)))
	}
	if e.inverse != "" {
		locals = append(locals, fmt.Sprintf("# The instance keys of %s, for what still looks them up by their former keys.\n%s = %s\n",
			e.block.Address(), e.inverse, e.origin.newKeys(e.candidate)))
	}
	if len(locals) == 0 {
		return
	}
	text, at := strings.Join(locals, "\n"), e.block
	if at.File.JSON() || strings.Contains(text, "<<") || strings.Contains(text, "\r") {
		at = e.origin.Node.Span().Block.Top() // where the copied text keeps its line ends
	}
	e.fix.Before(at.Lead(), hclgen.Block("locals {\n"+text+"}\n\n"))
}

func (e *keyedEdit) keepValues() error {
	stays := e.renameLookups()
	for _, n := range e.passing {
		stays[n] = true
	}
	for _, l := range e.outdated {
		if err := e.openTranslation(l); err != nil {
			return err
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
	for _, l := range e.outdated {
		if l.key != nil {
			e.fix.After(l.key.Span(), "]")
		}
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

func (e *keyedEdit) oldKeys() string {
	if e.local == "" {
		e.local = hclgen.LocalName(e.module, hclgen.Label(e.block)+"_old_keys")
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
		return "", "", errNoOneKey(c.node)
	case c.form == oldSet:
		return "toset(values(", "))", nil
	case c.form != keyedMap || c.converted && (c.mixed || e.pairing.hasEmptySite()):
		return "", "", refusef("%s observes the keys, and would not keep its value and type; make it independent of them first", where)
	}
	if err := checkWholeRead(c.node); err != nil {
		return "", "", err
	}
	e.fix.Claim(c.node.Attr.Span())
	taken := c.node.Names()
	key := hclgen.Fresh(taken, "key", "k")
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
	case use.of.direct && text != "" && (text[0] != '"' || !isInterpolated(n)):
	case ref.Block != nil && ref.Block.Type == "resource" && !use.of.mixed:
		text = fmt.Sprintf("%s[%s]", e.oldKeys(), ref.Address)
	default:
		text = e.oldKeyOf(ref.Address)
	}
	e.fix.Claim(n.Attr.Span())
	e.fix.Replace(ref.Span, text)
	return nil
}

func isInterpolated(n *config.Node) bool {
	if n.Parent == nil {
		return false
	}
	_, ok := n.Parent.Expr.(*hclsyntax.TemplateExpr)
	return ok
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

func place(n *config.Node) string { return fmt.Sprintf("%s:%d", n.Span().File.Name, line(n)) }

func line(n *config.Node) int {
	number, _, _ := n.Span().File.Position(n.Span().Start)
	return number
}
