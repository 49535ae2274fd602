package rekey

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/hashicorp/hcl/v2"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/reason"
	"tf-fixkeys/internal/refs"
)

// testRun is a run block that reaches the re-keyed module by one call path.
type testRun struct {
	*deploy.Deployment
	block *config.Block
	sites func() ([]testSite, *reason.Reason)
}

// testSite is an instance of the module in a run, with the keys that the run's values give.
type testSite struct {
	*pairedSite
	edited *eval.Instance
}

func (u *testUpdate) runsOf(path string, file []*config.Block) (runs []*testRun) {
	homes := u.view.Tree.TestHomes(path)
	for _, b := range file {
		if b.Type != "run" {
			continue
		}
		for _, home := range homes {
			for _, d := range u.pairing.deployments.OfTest(home, file, b) {
				r := &testRun{Deployment: d, block: b}
				overrides := slices.ContainsFunc(slices.Concat(file, b.Blocks), func(b *config.Block) bool { return b.Type == "override_module" })
				r.sites = sync.OnceValues(func() ([]testSite, *reason.Reason) { return u.pairRun(d, overrides) })
				runs = append(runs, r)
			}
		}
	}
	return runs
}

// testedBy lists the modules that some blocks may run.
func (u *testUpdate) testedBy(blocks ...*config.Block) (dirs []string) {
	for _, b := range blocks {
		for _, home := range u.view.Tree.TestHomes(b.File.Path) {
			if dir := b.TestedDir(home); b.Type == "run" && dir != "" {
				dirs = append(dirs, dir)
			}
		}
	}
	return dirs
}

// pairRun takes a run through the steps that a deployment takes, with the key that is already chosen.
func (u *testUpdate) pairRun(d *deploy.Deployment, overridesModule bool) ([]testSite, *reason.Reason) {
	unknown := reason.New(reason.NeedsValues, "the variable values of this test are not known until it runs")
	view := u.editedView()
	if view == nil || overridesModule && u.readsModuleOutput(d) {
		return nil, unknown
	}
	before, _ := d.Sites(u.view)
	after, failure := d.Sites(view)
	if failure != nil || len(before) != len(after) {
		return nil, unknown
	}
	var sites []testSite
	for i := range before {
		at := site{Site: before[i]}
		var noElements, noForeign *eval.Failure
		at.old, at.unknown, noElements = listOldKeys(u.subject, at.Instance)
		at.foreign, noForeign = listForeignKeys(u.subject, at.Instance)
		if cmp.Or(at.unknown, noElements, noForeign) != nil {
			return nil, unknown
		}
		paired := &pairedSite{site: at}
		if len(at.old) > 0 {
			p, refusal := pairKeys(u.subject, oldKeys{sites: []site{at}}, u.pairing.candidate)
			if refusal != nil {
				return nil, refusal
			}
			paired = p.sites[0]
		}
		for _, m := range u.change.members {
			if _, refusal := keysAfter(paired, after[i].Instance, m.block); refusal != nil {
				return nil, refusal
			}
		}
		sites = append(sites, testSite{paired, after[i].Instance})
	}
	return sites, nil
}

// readsModuleOutput reports whether the keys may come from an output, to which override_module
// gives another value than the code does.
func (u *testUpdate) readsModuleOutput(d *deploy.Deployment) bool {
	var start []*config.Node
	for _, m := range u.change.members {
		start = append(start, cmp.Or(m.block.Attr("for_each"), m.block.Attr("count")).Root())
	}
	for _, call := range d.Calls {
		start = append(start, refs.Arguments(call)...)
	}
	for n := range (refs.Tracer{}).Dependencies(start...) {
		if n.Ref().Kind == config.Call {
			return true
		}
	}
	return strings.Contains(u.pairing.candidate.Key, "module.")
}

// newKey finds what an old key becomes in some runs, in the instances of the module that an address
// means. The text says why there is no one answer.
func newKey(runs []*testRun, module addrs.Module, old addrs.Key) (key addrs.Key, why string) {
	p := &pairing{}
	for _, r := range runs {
		sites, refusal := r.sites()
		if refusal != nil {
			return old, "its key for " + r.Label + " is not known until the test runs"
		}
		for _, at := range sites {
			if means(module, at.Instance.Address) {
				p.sites = append(p.sites, at.pairedSite)
			}
		}
	}
	key, ok := p.rename(old, false)
	if !ok || key != addrs.StringKey(key.Text()) {
		return old, "the values of this test do not give it a single new key"
	}
	return key, ""
}

// means reports whether an address takes in a module instance on its call path. A call without a key means all its instances.
func means(address, instance addrs.Module) bool {
	return slices.EqualFunc(address.Calls(), instance.Calls(), func(a, b addrs.Instance) bool { return a.Key == addrs.NoKey || a.Key == b.Key })
}

// checkRuns lists the runs that the fix breaks, though they may name no instance.
func (u *testUpdate) checkRuns(runs []*testRun) {
	preventsDestroy := u.change.protected && slices.ContainsFunc(u.change.members, func(m member) bool { return m.block.Type == "resource" })
	for _, r := range runs {
		sites, refusal := r.sites()
		at := r.block.Header()
		switch {
		case refusal != nil && refusal.Code == reason.KeyDuplicate:
			u.leave(at, "the values of this run give two instances of "+u.Block.Address()+" the same new key: make them differ")
		case refusal != nil && (refusal.Code == reason.KeyNotPlannable || refusal.Code == reason.KeyNotText):
			u.leave(at, "the values of this run give "+u.Block.Address()+" a new key that for_each does not accept: give each element a string for its key")
		case len(u.change.guards) > 0 && (refusal != nil || slices.ContainsFunc(sites, u.tripsGuard)):
			u.leave(at, "the precondition in "+u.change.guards[0]+" fails in a run with other elements than the deployed ones: run it after tf-fixkeys --finish")
		}
		if command := r.block.Attr("command"); preventsDestroy && (command == nil || hcl.ExprAsKeyword(command.Root().Expr) != "plan") {
			u.leave(at, "prevent_destroy makes tofu test leave behind what this run creates: run it after tf-fixkeys --finish")
		}
	}
}

func (u *testUpdate) tripsGuard(at testSite) bool {
	return slices.ContainsFunc(u.change.guards, func(guard string) bool { return checkGuard(at.pairedSite, at.edited, guard) != nil })
}
