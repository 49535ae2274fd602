package rekey

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/refs"
)

// needsProtection reports whether a deployment that nobody saw could have keys that get no moves.
func needsProtection(s subject, p *pairing, opts Options) bool {
	if opts.NoState || opts.NoProtect || !p.perRoot && !readsFiles(s, p.candidate) {
		return false
	}
	// A published module has users whose states are not here.
	return opts.Publish || !p.deployments.HaveEveryState() || !statesConfirm(s, p)
}

// readsFiles reports whether the keys may come from a file. Even one in the module's directory can
// differ between deployments: a pipeline may render it, and Terragrunt copies a unit's files over it.
func readsFiles(s subject, c Candidate) bool {
	if slices.ContainsFunc(refs.TakesPath, func(name string) bool { return strings.Contains(c.Key, name+"(") }) {
		return true
	}
	if slices.ContainsFunc(parse(c.Key).Variables(), func(t hcl.Traversal) bool { return t.RootName() == "module" }) {
		return true
	}
	x := &excerpt{module: s.Block.Module, blocks: map[*config.Block]bool{}, locals: map[*config.Attr]bool{}}
	x.addNamedIn(c.Key)
	for _, o := range s.Origins {
		x.expressions = append(x.expressions, o.Node.Attr.Root())
	}
	if s.Counted != nil {
		x.expressions = append(x.expressions, s.Counted.List, s.Block.Attr("count").Root())
	}
	return mayReadFile(x.expressions)
}

// mayReadFile takes it that a module call does, since its code is not looked into. That also covers
// an installed module, of which another deployment may have another version.
func mayReadFile(start []*config.Node) bool {
	expressions := slices.Clone(start)
	for n := range (refs.Tracer{}).Dependencies(start...) {
		if ref := n.Ref(); ref.Kind == config.Call {
			return true
		} else if local := n.Module().Local(ref.Name); ref.Kind == config.Local && local != nil {
			expressions = append(expressions, local.Root())
		} else if b := n.Target(); b != nil && b.IsResource() {
			expressions = append(expressions, refs.Arguments(b)...)
		}
	}
	for _, expression := range expressions {
		for n := range expression.All() {
			if refs.TakesPath.Has(n.Function()) {
				return true
			}
		}
	}
	return false
}

// statesConfirm reports whether each state was applied with the known values. checkState has shown
// that for the old keys, which is enough if they decide the new ones. But [0] and [1] are the keys of
// any list of two, so otherwise the arguments must agree too, and those of a module call are not in state.
func statesConfirm(s subject, p *pairing) bool {
	if !s.Positional && (p.candidate.Shown || p.candidate.Tracks) {
		return true
	}
	if s.inner != nil {
		return false
	}
	var all []deploy.Site
	byID := map[siteID][]deploy.Site{}
	for _, d := range p.deployments.Known {
		if !d.OwnsState() {
			continue
		}
		sites, _ := d.Sites(s.view)
		for _, applied := range sites {
			all, byID[idOf(applied)] = append(all, applied), append(byID[idOf(applied)], applied)
		}
	}
	for _, at := range p.sites {
		same := all
		if at.Deployment != nil {
			same = byID[idOf(at.Site)]
		}
		for _, applied := range same {
			if slices.ContainsFunc(s.members, func(m member) bool { return !argumentsAgree(applied, m.block, at.newOf) }) {
				return false
			}
		}
	}
	return true
}

// argumentsAgree reports whether state has the configured text in each argument of each instance,
// and whether one of them is the instance's new key.
func argumentsAgree(at deploy.Site, b *config.Block, newOf map[addrs.Key]addrs.Key) bool {
	if at.Applied == nil {
		return false
	}
	keys, _ := at.Instance.Keys(b)
	for _, key := range keys {
		showsKey := false
		for _, a := range b.Attrs {
			argument := parse(addrs.Root.Block(b.Address()).Instance(key).String() + "." + a.Name)
			want, _ := at.Instance.Value(argument)
			got, _ := at.Applied.Value(argument)
			if text, isText := addrs.ToStringKey(want); isText {
				if held, _ := addrs.ToStringKey(got); held != text {
					return false
				}
				showsKey = showsKey || text == newOf[key] && !a.Root().IsClosed() && !b.IsCall()
			}
		}
		if !showsKey {
			return false
		}
	}
	return true
}

// editLifecycles names the triggers, and protects each managed resource that moves. A trigger of an
// earlier re-key is no object to lose.
func editLifecycles(ch change) *reason.Reason {
	for _, m := range ch.members {
		protected := ch.protected && m.block.Type == "resource" && !isTrigger(m.block)
		if ch.protected && m.block.HasState() && m.block.File.JSON() {
			return cannotProtect("%s is declared in %s, and JSON files are never edited", m.block.Address(), m.block.File.Name)
		}
		if ch.protected && !ch.scripted && m.block.IsCall() && m.mixed {
			return cannotProtect("%s has keys from elsewhere too, which a precondition could not tell from the new ones", m.block.Address())
		}
		if refusal := editLifecycle(ch.fix, m, protected); refusal != nil {
			return refusal
		}
	}
	return nil
}

func cannotProtect(format string, args ...any) *reason.Reason {
	return reason.New(reason.CannotProtect, "nothing would stop a destroy in an environment that tf-fixkeys has missed").
		With(format, args...).
		Then("check that tf-fixkeys knows every environment (.tf-fixkeys.hcl can list them), then pass --no-protect")
}
