package plan

import (
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/reason"
)

// CheckInput compares a module in two versions of the tree, which give one of its inputs another form.
// In each deployment its blocks and outputs must stay as they are, but for the arguments that pass that input on.
func CheckInput(before, after *config.View, finder *deploy.Finder, m *config.Module, passedOn []*config.Attr) *reason.Reason {
	ch := &change{Intent: Intent{Inputs: passedOn}, fix: &edit.Fix{}, module: m}
	for _, d := range finder.Deployments(before, m).Known {
		instances := func(view *config.View) []*eval.Instance {
			inputs := d.Environment.Inputs
			inputs.Sample, inputs.Ignored = &eval.Sample{Size: 2, Lists: true}, nil
			all, _ := d.Instances(eval.Root(view, view.Module(d.Top.Dir), inputs))
			return all
		}
		was, is := instances(before), instances(after)
		if len(was) != len(is) {
			return differs("the module call would have other instances in %s", d.Label)
		}
		for i := range was {
			c := &comparison{change: ch, before: was[i], after: is[i], keys: &formerKeys{change: ch}, isWhole: true}
			if what := c.compareBlocks("resource", "data", "module", "action", "check", "provider", "output"); what != "" {
				return differs("%s in %s", what, d.Label)
			}
		}
	}
	return nil
}
