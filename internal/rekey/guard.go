package rekey

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/hclgen"
	"tf-fixkeys/internal/moves"
	"tf-fixkeys/internal/protect"
	"tf-fixkeys/internal/reason"
)

// addGuards protects each module call that moves, and returns the addresses of the guards.
func addGuards(s subject, p *pairing, ch change, outcomes []outcome) (guards []string) {
	for _, m := range ch.members {
		if !ch.protected || ch.scripted || !m.block.IsCall() {
			continue
		}
		covered, filtered := coveredPairs(m.block, outcomes)
		var pairs string
		switch {
		case s.Counted != nil:
			pairs = s.Counted.pairs(p.candidate.Key)
		case filtered: // an element that the call has no instance for gets no move, and needs none
			forEach := ch.fix.Render(m.block.Attr("for_each").Root().Span())
			pairs = s.Origins[0].pairs(p.candidate, forEach)
		default:
			pairs = s.Origins[0].pairs(p.candidate, "")
		}
		name := hclgen.ResourceName(m.block.Module, "terraform_data", hclgen.Label(m.block)+"_moves")
		ch.fix.Before(m.block.Lead(), protect.Guard(name, m.block, pairs, covered))
		guards = append(guards, "terraform_data."+name)
	}
	return append(guards, guardInstalled(s, p, ch, outcomes)...)
}

// guardInstalled protects the blocks of installed modules, with one guard for each call. It lets an
// element through only if every one of them has a move for it, whatever filter lies on the way.
func guardInstalled(s subject, p *pairing, ch change, outcomes []outcome) (guards []string) {
	var guarded []*config.Block
	for _, b := range ch.inner {
		if call := b.calls[0]; ch.protected && b.needsGuard() && !slices.Contains(guarded, call) {
			moveEveryElement(outcomes)
			covered, _ := coveredPairs(b.block, outcomes)
			name := hclgen.ResourceName(call.Module, "terraform_data", hclgen.Label(call)+"_moves")
			ch.fix.Before(call.Lead(), protect.Guard(name, call, s.Origins[0].pairs(p.candidate, ""), covered))
			guards, guarded = append(guards, "terraform_data."+name), append(guarded, call)
		}
	}
	return guards
}

func moveEveryElement(outcomes []outcome) {
	for _, o := range outcomes {
		for i, b := range o.blocks {
			if b.Module.IsInstalled() {
				o.blocks[i].Keys = slices.Collect(maps.Keys(o.site.isNew))
			}
		}
	}
}

// coveredPairs lists "OLD => NEW" for each instance that a call has anywhere. It is filtered if the
// call lacks an instance for some element.
func coveredPairs(call *config.Block, outcomes []outcome) (covered []string, filtered bool) {
	pairs := map[moves.Pair]bool{}
	for _, o := range outcomes {
		b := o.blocks[slices.IndexFunc(o.blocks, func(b renamedBlock) bool { return b.Block == call })]
		has := map[addrs.Key]bool{}
		for _, key := range b.Keys {
			has[key] = true
		}
		for _, pair := range b.Pairs {
			if !has[pair.New] {
				filtered = true
			} else if pair.Old != addrs.NoKey {
				pairs[pair] = true
			}
		}
	}
	inOrder := func(a, b moves.Pair) int { return cmp.Or(a.Old.Compare(b.Old), a.New.Compare(b.New)) }
	for _, pair := range slices.SortedFunc(maps.Keys(pairs), inOrder) {
		old, _ := addrs.ToStringKey(pair.Old.Value())
		covered = append(covered, old.Text()+" => "+pair.New.Text())
	}
	return covered, filtered
}

// pairs is an expression that lists "POSITION => KEY".
func (c *Counted) pairs(key string) string {
	text := "${" + key + "}"
	if _, isTemplate := parse(key).(*hclsyntax.TemplateExpr); isTemplate && strings.HasPrefix(key, `"`) {
		text = key[1 : len(key)-1]
	}
	list := loopText("[", c.variables(c.Position), c.listText(), fmt.Sprintf(`"${%s} => %s"`, c.Position, text), "", "]")
	return switched(c.Conds, list, "[]")
}

// pairs is an expression that lists "OLD => NEW", for the new keys that a for_each has, or else for all.
func (o Origin) pairs(c Candidate, forEach string) string {
	filter := ""
	if forEach != "" {
		filter = "contains(" + loopText("[", "key, _", forEach, "key", "", "]") + ", tostring(new))"
	}
	return loopText("[", "old, new", o.newKeys(c), `"${old} => ${new}"`, filter, "]")
}

// checkGuard refuses unless a guard has no instance at a site that the moves cover. If the old keys
// are not known until apply, it would fail the very plans that the re-key is meant to repair.
func checkGuard(at *pairedSite, edited *eval.Instance, guard string) *reason.Reason {
	if keys, err := edited.Keys(edited.Module.Block(guard)); err != nil || len(keys) > 0 {
		return cannotProtect("a module call takes no prevent_destroy, and a precondition on its old keys would fail in %s (%v)",
			at, cmp.Or(err, errors.New("it does not give the keys that are moved")))
	}
	return nil
}
