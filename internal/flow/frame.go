package flow

import (
	"tf-fixkeys/internal/config"
)

// frame is a module as one chain of calls reaches it. It stands for every instance of the call.
type frame struct {
	analysis *Analysis
	module   *config.Module
	caller   *frame        // nil for the top module
	call     *config.Block // in caller
	first    *config.Block // the call in the top module that leads here
	prefix   string        // module.a.module.b.

	locals, variables map[string]value
	blocks            map[*config.Block]value
	repetitions       map[*config.Block]repetition
	callees           map[*config.Block]*frame
	collections       map[binder]value
	summaries         map[binder]entry
	sources           map[Source]*Source
	suspects          map[*config.Attr]bool
	suspectBlocks     map[*config.Block]bool
	waits             *lazy[[]wait]
}

func newFrame(a *Analysis, m *config.Module, caller *frame, call *config.Block) *frame {
	f := &frame{analysis: a, module: m, caller: caller, call: call}
	if caller != nil {
		f.prefix, f.first = caller.prefix+call.Address()+".", caller.entrance(call)
	}
	f.waits = later(f.findWaits)
	return f
}

func (f *frame) scope() *scope { return &scope{frame: f, unrolled: 1} }

// entrance is the call in the top module by which one of f's calls is reached.
func (f *frame) entrance(call *config.Block) *config.Block {
	if f.caller == nil {
		return call
	}
	return f.first
}

// callee is nil for a module that is not installed or cannot be read, that calls itself, or that has
// been reached too often.
func (f *frame) callee(call *config.Block) *frame {
	return remember(&f.callees, call, func() *frame {
		m := f.analysis.view.Callee(call)
		if m == nil || f.isInside(m) {
			return nil
		}
		visit := [2]*config.Block{f.entrance(call), call}
		f.analysis.visits[visit]++
		if f.analysis.visits[visit] > maxVisits {
			return nil
		}
		return newFrame(f.analysis, m, f, call)
	})
}

func (f *frame) isInside(m *config.Module) bool {
	return f != nil && (f.module == m || f.caller.isInside(m))
}

// intern gives equal sources one pointer.
func (f *frame) intern(s Source) *Source {
	return remember(&f.sources, s, func() *Source { return &s })
}

func (f *frame) local(name string) value {
	return remember(&f.locals, name, func() value {
		a := f.module.Local(name)
		if a == nil {
			return value{}
		}
		return f.scope().eval(a.Root()).through(step(a.NameSpan(), "through local."+name))
	})
}

func (f *frame) variable(name string) value {
	if f.caller == nil {
		return remember(&f.variables, name, func() value { return withoutValue(f.module.Block("var." + name)) })
	}
	return remember(&f.variables, name, func() value {
		declaration := f.module.Block("var." + name)
		if declaration == nil {
			return value{}
		}
		return f.input(declaration).through(step(declaration.Header(), "through var."+name))
	})
}

func (f *frame) input(declaration *config.Block) value {
	var v value
	a := f.call.Attr(declaration.Name())
	if a != nil {
		v = f.caller.argument(a)
	}
	if fallback := declaration.Attr("default"); fallback != nil && (a == nil || v.isNull() && f.refusesNull(declaration)) {
		v = f.scope().eval(fallback.Root())
	}
	return declared(v, declaration)
}

func (f *frame) refusesNull(declaration *config.Block) bool {
	a := declaration.Attr("nullable")
	return a != nil && f.scope().eval(a.Root()).is(false)
}

// argument is the value that one of f's calls passes.
func (f *frame) argument(a *config.Attr) value {
	r := step(a.NameSpan(), a.Block.Address()+" is given "+a.Name)
	if f.caller == nil {
		r.entry = a
	}
	v := f.scope().eval(a.Root()).through(r)
	v.failed = false
	return v
}

// outputs is one instance of a module call.
func (f *frame) outputs(call *config.Block) value {
	callee := f.callee(call)
	if callee == nil {
		return value{}
	}
	var entries []entry
	for _, b := range callee.module.Blocks {
		if a := b.Attr("value"); a != nil && b.Type == "output" {
			entries = append(entries, entry{name(b.Name()), later(func() value {
				return callee.scope().eval(a.Root()).through(step(a.NameSpan(), "through output "+b.Name()+" of "+call.Address()))
			}), true})
		}
	}
	return collection(mapping, entries)
}
