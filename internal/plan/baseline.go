package plan

import (
	"slices"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/reason"
)

// baseline is the module before any fix, with one set of inputs.
type baseline struct {
	where  string // names the inputs in a message
	view   *config.View
	path   deploy.CallPath
	inputs eval.Inputs

	root      *eval.Instance
	instances []*eval.Instance // of the module
}

func newBaseline(where string, view *config.View, path deploy.CallPath, inputs eval.Inputs) *baseline {
	b := &baseline{where: where, view: view, path: path, inputs: inputs, root: eval.Root(view, path.Top, inputs)}
	b.instances, _ = path.Instances(b.root) // those that cannot be listed have no plan to keep
	return b
}

// baselineID is a deployment or else the seed of a sample, and whether loops take symbols as lists.
type baselineID struct {
	deployment *deploy.Deployment
	seed       int
	lists      bool
}

// deployedBaseline has the values of a deployment, and symbols for the rest.
func (c *Checker) deployedBaseline(d *deploy.Deployment, intent Intent) *baseline {
	id := baselineID{deployment: d, lists: intent.ByPosition}
	if c.baselines[id] == nil {
		inputs := d.Environment.Inputs
		inputs.Sample, inputs.Ignored = &eval.Sample{Size: 2, Lists: id.lists}, nil
		if len(d.Calls) == 0 && d.Environment.Unit == "" { // a unit may have other files
			inputs.Sample.Fixed = c.fixed
		}
		c.baselines[id] = newBaseline("in "+d.Label, c.view, d.CallPath, inputs)
	}
	return c.baselines[id]
}

const madeUp = "with some other values of the module's variables"

// samples plan the module by itself. They stand for the callers that are not in the tree, and for the
// next edit of those that are.
var samples = []eval.Sample{
	{Size: 3, Switches: eval.AllOn, Matches: eval.AllOff, Defaults: eval.NoDefaults},
	{Size: 2, Switches: eval.AllOn, Matches: eval.AllOn, Defaults: eval.NoDefaults},
	{Size: 2, Switches: eval.Mixed, Matches: eval.Mixed, Defaults: eval.ScalarDefaults},
	{Size: 1, Switches: eval.AllOff, Matches: eval.Mixed, Defaults: eval.NoDefaults},
	{Size: 0, Switches: eval.AllOff, Matches: eval.AllOff, Defaults: eval.AllDefaults},
}

func (c *Checker) sampleBaseline(seed int, intent Intent) *baseline {
	id := baselineID{seed: seed, lists: intent.ByPosition}
	if c.baselines[id] == nil {
		sample := samples[seed]
		sample.Seed, sample.Lists, sample.Fixed = seed, id.lists, c.fixed
		c.baselines[id] = newBaseline(madeUp, c.view, deploy.CallPath{Top: c.module}, eval.Inputs{Sample: &sample})
	}
	return c.baselines[id]
}

// compare plans the change with the same inputs.
func (b *baseline) compare(ch *change) *reason.Reason {
	if len(b.instances) == 0 {
		return nil
	}
	keys := &formerKeys{change: ch, root: b.root, byModule: map[addrs.Module]map[addrs.Key]addrs.Key{}}
	for _, before := range b.instances {
		if !keys.add(before) {
			return nil
		}
	}
	inputs := b.inputs
	inputs.Edited, inputs.FormerKey = ch.edited, keys.of
	if len(b.path.Calls) == 0 && ch.isConfined() {
		inputs.Unedited, inputs.IsEdited = b.root, ch.edits
	}
	after, _ := b.path.Instances(eval.Root(b.view, b.path.Top, inputs))
	if len(after) != len(b.instances) {
		return differs("the module call would have other instances %s", b.where)
	}
	for i, before := range b.instances {
		c := &comparison{change: ch, before: before, after: after[i], keys: keys, isMadeUp: b.where == madeUp, changed: map[string]bool{}}
		if what := c.run(); what != "" {
			return differs("%s %s", what, b.where)
		}
	}
	return nil
}

// formerKeys takes the new keys of a re-key back to the old ones, in each instance of the module.
type formerKeys struct {
	*change
	root     *eval.Instance // before the change
	byModule map[addrs.Module]map[addrs.Key]addrs.Key
}

// add reports whether the re-key applies to an instance of the module.
func (f *formerKeys) add(before *eval.Instance) bool {
	if !f.rekeys() {
		return true
	}
	newKeys, applies := f.NewKeys(before)
	f.byModule[before.Address] = map[addrs.Key]addrs.Key{}
	for old, key := range newKeys {
		f.byModule[before.Address][key] = old
	}
	return applies
}

func (f *formerKeys) of(in *eval.Instance, b *config.Block, key addrs.Key) addrs.Key {
	home, isRekeyed := f.homeOf(in, b)
	if !isRekeyed {
		return key
	}
	if f.byModule[home] == nil { // it is reached by another call, and feeds this one
		if before := descend(f.root, home); before != nil {
			f.add(before)
		}
	}
	if old, ok := f.byModule[home][key]; ok {
		return old
	}
	return key
}

// descend finds the instance of a module under a root, or nil.
func descend(in *eval.Instance, address addrs.Module) *eval.Instance {
	for _, call := range address.Calls() {
		children, _ := in.Children(in.Block(call.Name))
		i := slices.IndexFunc(children, func(child *eval.Instance) bool { return child.Address == call.Child() })
		if i < 0 {
			return nil
		}
		in = children[i]
	}
	return in
}
