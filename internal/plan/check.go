package plan

import (
	"slices"
	"sync"

	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/deploy"
	"tf-fixkeys/internal/edit"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/reason"
)

// Checker checks the fixes to one module, and keeps its plans from one to the next. It is for one goroutine.
type Checker struct {
	view   *config.View
	module *config.Module
	top    *frame

	deployments func() deploy.Deployments
	fixed       map[*config.Attr]cty.Value
	baselines   map[baselineID]*baseline
}

// NewChecker works out nothing until a fix is checked.
func NewChecker(view *config.View, m *config.Module, finder *deploy.Finder) *Checker {
	c := &Checker{view: view, module: m, top: &frame{module: m}, baselines: map[baselineID]*baseline{}}
	c.fixed = map[*config.Attr]cty.Value{}
	c.deployments = sync.OnceValue(func() deploy.Deployments { return finder.Deployments(view, m) })
	return c
}

// Intent is what a fix means to change. With the zero value, it must change nothing.
type Intent struct {
	// Rekeyed lists the addresses of the blocks whose instances get new keys.
	Rekeyed []string
	// Inner lists more of them, in called modules, and Inputs the arguments through which the keys get there.
	Inner  []Inner
	Inputs []*config.Attr
	// NewKeys gives the new key for each old one, in an instance of the module as it was. It is false
	// for inputs to which the re-key does not apply, such as those that give one key twice.
	NewKeys func(before *eval.Instance) (map[addrs.Key]addrs.Key, bool)
	// Moves is false if nothing is deployed, so that the new keys need none.
	Moves bool
	// ByPosition says that the old keys were positions, which tell nothing of the objects under them.
	ByPosition bool

	// NeedsValues says that the fix is right only for some inputs, as a re-key is. It is then planned in
	// every deployment.
	NeedsValues bool
	// AssumesType says that the fix tells the user of a type that a variable must have. Samples may have another.
	AssumesType bool
	// DropsWaits says that the fix tells the user of a dependency that it takes away.
	DropsWaits bool
}

func (i Intent) rekeys() bool { return i.Rekeyed != nil || i.Inner != nil }

// maxEnvironments is how many of a root's own environments serve as further samples.
const maxEnvironments = 3

// deploymentsFor spares a fix that holds for any input the evaluation of the module's callers, which
// would take longer than all the rest.
func (c *Checker) deploymentsFor(intent Intent) []*deploy.Deployment {
	hasVariables := len(c.module.OfType("variable")) > 0
	if intent.NeedsValues {
		return slices.DeleteFunc(slices.Clone(c.deployments().Known), func(d *deploy.Deployment) bool {
			return !hasVariables && d.State() == nil && d.Environment.Inputs.Workspace == "" // it adds nothing to a sample
		})
	}
	if len(c.view.Tree.MayCall(c.module.Dir)) > 0 || !hasVariables {
		return nil
	}
	return c.deployments().Known[:min(len(c.deployments().Known), maxEnvironments)]
}

// Check says how the plan with a fix differs from the one without, or is nil.
func (c *Checker) Check(fix *edit.Fix, intent Intent) *reason.Reason {
	ch, err := newChange(c.view, c.module, fix, intent)
	if err != nil {
		return reason.New(reason.FixFailed, "the fix could not be made").With("%v", err).Then("make the change by hand, or add a # tf-fixkeys:ignore comment")
	}
	refusal := c.compare(ch)
	if refusal != nil && ch.pieces != nil {
		refusal = c.compare(ch.whole()) // what a piece loses, the rest may make up for
	}
	if refusal != nil || !intent.rekeys() {
		return refusal
	}
	return c.checkRekey(ch)
}

func (c *Checker) compare(ch *change) *reason.Reason {
	if refusal := c.checkOrder(ch); refusal != nil {
		return refusal
	}
	for _, d := range c.deploymentsFor(ch.Intent) {
		if refusal := c.deployedBaseline(d, ch.Intent).compare(ch); refusal != nil {
			return refusal
		}
	}
	if ch.AssumesType {
		return nil
	}
	return c.compareSamples(ch)
}

// compareSamples skips a sample that differs from the first only in choices which nothing has read.
func (c *Checker) compareSamples(ch *change) (refusal *reason.Reason) {
	first := c.sampleBaseline(0, ch.Intent).inputs.Sample
	for seed, sample := range samples {
		isRepeat := !first.HasChosen || !first.HasMatched && sample.Switches == first.Switches
		if refusal == nil && (seed == 0 || !isRepeat) {
			refusal = c.sampleBaseline(seed, ch.Intent).compare(ch)
		}
	}
	return refusal
}

func (c *Checker) checkRekey(ch *change) (refusal *reason.Reason) {
	if ch.Moves && ch.ByPosition {
		refusal = c.checkStates(ch)
	}
	if ch.Moves && refusal == nil {
		refusal = c.checkMoves(ch)
	}
	if refusal == nil {
		refusal = c.checkFirstPlans(ch)
	}
	return refusal
}

func differs(format string, args ...any) *reason.Reason {
	return reason.New(reason.PlanDiffers, "the fix would change the plan").With(format, args...).Then("make the change by hand, and read the plan")
}
