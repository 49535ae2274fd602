package flow

import (
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
)

// Failure is one thing to fix, with every for_each and count that it makes fail in a first plan.
type Failure struct {
	Try     *config.Node // the try or can that hides the keys; nil if they are apply-time themselves
	At      *config.Attr // in the top module: a for_each or count, or a call's argument or depends_on
	Sources []*Source    // the first is the one that Trace leads to
	Spread  Spread
	Trace   []edit.Step
	Broken  []Broken // those that read the cause come first

	listed map[string]bool
}

// IsCertain is false if the plan may know every source after all, as the default of an attribute.
func (f *Failure) IsCertain() bool { return !f.Sources[0].MayBeDefault }

// Broken is a block whose for_each or count fails.
type Broken struct {
	Block     *config.Block
	Address   string // from the top module
	Inherited bool   // it fails because its keys come from another broken block
}

// Failures lists what fails a first plan. Whatever lies wholly inside a called module is left to
// the analysis of that module.
func (a *Analysis) Failures() []*Failure { return a.failures.get() }

// brokenBlock is a block whose for_each or count is apply-time, and why.
type brokenBlock struct {
	*frame
	block  *config.Block
	causes causes
}

// brokenBlocks searches the blocks of f, and of the modules into which the top module can send a cause.
func (f *frame) brokenBlocks() (all []brokenBlock) {
	for _, b := range f.module.Blocks {
		if cs := f.breaks(b); len(cs) > 0 {
			all = append(all, brokenBlock{f, b, cs})
		}
		if !b.IsCall() || !f.reaches(b) || f.callee(b) == nil {
			continue
		}
		if below := f.callee(b).brokenBlocks(); len(below) > 0 && (f.caller != nil || !f.analysis.switchedOff(b)) {
			all = append(all, below...)
		}
	}
	return all
}

// breaks lists why the for_each or count of b is apply-time. What may be a default counts only if nothing else does.
func (f *frame) breaks(b *config.Block) causes {
	if a := repeater(b); a == nil || !a.Repeats() || !f.suspect(a) || len(f.repetition(b).unknown) == 0 {
		return nil
	}
	cs := f.repetition(b).unknown.through(&route{premises: f.enabled()})
	if slices.ContainsFunc(cs, cause.isCertain) {
		return slices.DeleteFunc(cs, func(c cause) bool { return !c.isCertain() })
	}
	return cs
}

// reaches reports whether a cause from the top module can enter a call that has something to break.
func (f *frame) reaches(call *config.Block) bool {
	waits := f.waits.get()
	deferred := len(waits) > 0 && waits[0].in.caller == nil
	if !deferred && !slices.ContainsFunc(call.Attrs, f.suspect) {
		return false
	}
	if dir := f.analysis.calleeDir(call); dir == "" || !f.analysis.view.Tree.Repeats(dir) || f.neverExists(call) {
		return false
	}
	if deferred || f.caller == nil && f.awaited(call) != nil {
		return true
	}
	return slices.ContainsFunc(call.Attrs, func(a *config.Attr) bool {
		return isArgument(a) && f.suspect(a) &&
			slices.ContainsFunc(f.argument(a).anywhere(), func(c cause) bool { return c.trace.entry != nil })
	})
}

// ledger collects failures so that each cause, and each attribute to fix, is reported once.
type ledger struct {
	failures []*Failure
	byCause  map[blame]*Failure
	byAttr   map[*config.Attr]*Failure
}

// blame is what to fix for a cause: a try or can if there is one, and otherwise the source.
type blame struct {
	try    *config.Node
	source *Source
}

func (c cause) blame() blame {
	if c.try != nil {
		return blame{try: c.try}
	}
	return blame{source: c.source}
}

func (a *Analysis) findFailures() []*Failure {
	l := ledger{byCause: map[blame]*Failure{}, byAttr: map[*config.Attr]*Failure{}}
	broken := a.top.brokenBlocks()
	broken = slices.Concat(withCertainty(broken, true), withCertainty(broken, false)) // a failure is as certain as its first source
	for _, b := range broken {
		for _, c := range b.causes {
			if b.isReportedHere(c) && !b.inherits(c) {
				l.open(b, c).list(b, false)
			}
		}
	}
	for _, b := range broken {
		for _, c := range b.causes {
			if f := l.byCause[c.blame()]; f != nil && c.inherited {
				f.list(b, true)
			} else if f == nil && b.isReportedHere(c) {
				l.open(b, c).list(b, false) // the block that it inherits from is reported in a called module
			}
		}
	}
	return l.failures
}

func withCertainty(broken []brokenBlock, certain bool) []brokenBlock {
	return slices.DeleteFunc(slices.Clone(broken), func(b brokenBlock) bool { return b.causes[0].isCertain() != certain })
}

// inherits reports whether c also breaks a block that b reads. A plan stops there, before it gets to b.
func (b brokenBlock) inherits(c cause) bool {
	return slices.ContainsFunc(b.causes, func(other cause) bool { return other.inherited && other.blame() == c.blame() })
}

// isReportedHere reports whether the top module, and not one that it calls, reports that c breaks b.
func (b brokenBlock) isReportedHere(c cause) bool {
	owned := func(c cause) bool { return b.caller == nil || c.trace.entry != nil }
	if c.inherited || !owned(c) {
		return false
	}
	// Removing a try fixes nothing while the keys are apply-time for another cause. And if the try
	// also hides a cause from inside a called module, the analysis of that module reports it.
	return c.try == nil || !slices.ContainsFunc(b.causes, func(other cause) bool {
		return other.plain() || other.try == c.try && !other.inherited && !owned(other)
	})
}

// open returns the failure that c belongs to, and starts one if there is none.
func (l *ledger) open(b brokenBlock, c cause) *Failure {
	if f := l.byCause[c.blame()]; f != nil {
		return f
	}
	at := repeater(b.block)
	if c.source.dependsOn != nil {
		at = c.source.dependsOn
	} else if b.caller != nil {
		at = c.trace.entry
	}
	f := l.byAttr[at]
	if f == nil || c.try != nil {
		f = &Failure{Try: c.try, At: at, Spread: c.trace.spread, Trace: c.trace.steps(), listed: map[string]bool{}}
		l.failures = append(l.failures, f)
	}
	if c.try == nil {
		l.byAttr[at] = f
	}
	l.byCause[c.blame()] = f
	if len(f.Sources) == 0 || f.IsCertain() == c.isCertain() {
		f.Sources = append(f.Sources, c.source)
	}
	return f
}

func (f *Failure) list(b brokenBlock, inherited bool) {
	if address := b.prefix + b.block.Address(); !f.listed[address] && f.IsCertain() == b.causes[0].isCertain() {
		f.listed[address] = true
		f.Broken = append(f.Broken, Broken{b.block, address, inherited})
	}
}
