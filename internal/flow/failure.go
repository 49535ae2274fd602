package flow

import (
	"slices"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/edit"
)

// Failure is one thing to mend, with every for_each and count that fails a first plan for it.
type Failure struct {
	Try     *config.Node // the try or can that hides the keys; nil if they are apply-time themselves
	At      *config.Attr // in the top module: a for_each or count, or a call's argument or depends_on
	Sources []*Source    // the first is the one that Trace leads to
	Spread  Spread
	Trace   []edit.Step
	Broken  []Broken // those that read the cause come first

	listed map[string]bool
}

// Broken is a block whose for_each or count fails.
type Broken struct {
	Block     *config.Block
	Address   string // from the top module
	Inherited bool   // it fails because its keys come from another broken block
}

// Failures lists what fails a first plan. Whatever lies wholly inside a called module is left to
// the analysis of that module.
func (a *Analysis) Failures() []*Failure { return a.failures.get() }

// victim is a block that has failed, and why.
type victim struct {
	*frame
	block  *config.Block
	causes causes
}

// victims walks the blocks of f, and of the modules into which the top module can send a cause.
func (f *frame) victims() (all []victim) {
	for _, b := range f.module.Blocks {
		if a := repeater(b); a != nil && a.Repeats() && f.suspect(a) && len(f.repetition(b).unknown) > 0 {
			all = append(all, victim{f, b, f.repetition(b).unknown})
		}
		if b.IsCall() && f.reaches(b) && f.callee(b) != nil {
			if below := f.callee(b).victims(); len(below) > 0 && (f.caller != nil || !f.analysis.switchedOff(b)) {
				all = append(all, below...)
			}
		}
	}
	return all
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

// ledger gives each cause, and each place, one failure.
type ledger struct {
	failures []*Failure
	byCause  map[blame]*Failure
	byPlace  map[*config.Attr]*Failure
}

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
	l := ledger{byCause: map[blame]*Failure{}, byPlace: map[*config.Attr]*Failure{}}
	victims := a.top.victims()
	for _, v := range victims {
		for _, c := range v.causes {
			if v.answers(c) && !v.inherits(c) {
				l.open(v, c).list(v, false)
			}
		}
	}
	for _, v := range victims {
		for _, c := range v.causes {
			if f := l.byCause[c.blame()]; f != nil && c.inherited {
				f.list(v, true)
			} else if f == nil && v.answers(c) {
				l.open(v, c).list(v, false) // what it inherits from is a called module's to report
			}
		}
	}
	return l.failures
}

// inherits reports whether c has already broken a block that v reads, where a plan would stop.
func (v victim) inherits(c cause) bool {
	return slices.ContainsFunc(v.causes, func(other cause) bool { return other.inherited && other.blame() == c.blame() })
}

// answers reports whether the top module is the one to report that c breaks v.
func (v victim) answers(c cause) bool {
	owned := func(c cause) bool { return v.caller == nil || c.trace.entry != nil }
	if c.inherited || !owned(c) {
		return false
	}
	// Removing a try cures nothing while the keys are apply-time, and a child reports its own.
	return c.try == nil || !slices.ContainsFunc(v.causes, func(other cause) bool {
		return other.plain() || other.try == c.try && !other.inherited && !owned(other)
	})
}

func (l *ledger) open(v victim, c cause) *Failure {
	if f := l.byCause[c.blame()]; f != nil {
		return f
	}
	at := repeater(v.block)
	if c.source.dependsOn != nil {
		at = c.source.dependsOn
	} else if v.caller != nil {
		at = c.trace.entry
	}
	f := l.byPlace[at]
	if f == nil || c.try != nil {
		f = &Failure{Try: c.try, At: at, Spread: c.trace.spread, Trace: c.trace.steps(), listed: map[string]bool{}}
		l.failures = append(l.failures, f)
	}
	if c.try == nil {
		l.byPlace[at] = f
	}
	l.byCause[c.blame()] = f
	f.Sources = append(f.Sources, c.source)
	return f
}

func (f *Failure) list(v victim, inherited bool) {
	if address := v.prefix + v.block.Address(); !f.listed[address] {
		f.listed[address] = true
		f.Broken = append(f.Broken, Broken{v.block, address, inherited})
	}
}
