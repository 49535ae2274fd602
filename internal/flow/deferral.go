package flow

import (
	"slices"

	"tf-fixkeys/internal/config"
)

// wait is a depends_on of a module call, which defers every data source below it until apply.
type wait struct {
	dependsOn *config.Attr
	in        *frame
	target    *config.Block
}

func (f *frame) findWaits() []wait {
	if f.caller == nil {
		return nil
	}
	waits := slices.Clip(f.caller.waits.get())
	if target := f.caller.awaited(f.call); target != nil {
		waits = append(waits, wait{f.call.Attr("depends_on"), f.caller, target})
	}
	return waits
}

// awaited is the first block in b's depends_on that has changes in a first plan, or nil.
func (f *frame) awaited(b *config.Block) *config.Block {
	if a := b.Attr("depends_on"); a != nil {
		for n := range a.Root().All() {
			if target := n.Target(); target != nil && f.changes(target) {
				return target
			}
		}
	}
	return nil
}

// changes reports whether a first plan creates something for b.
func (f *frame) changes(b *config.Block) bool {
	return f.analysis.mayCreate(b) && !f.neverExists(b)
}

func (a *Analysis) mayCreate(b *config.Block) bool {
	if !b.IsCall() {
		return b.IsResource() && b.Type == "resource"
	}
	m := a.view.Callee(b)
	return m != nil && remember(&a.creates, m, func() bool { return slices.ContainsFunc(m.Blocks, a.mayCreate) })
}

// deferral lists why a data source is read only during apply.
func (s *scope) deferral(b *config.Block) causes {
	var cs causes
	address := s.prefix + b.Address()
	for _, w := range s.waits.get() {
		source := Source{Kind: CallDependsOn, Name: address, Waits: w.in.prefix + w.target.Address()}
		r := waiting(w.dependsOn.NameSpan(), "depends_on makes all of "+w.dependsOn.Address(), w.target)
		if w.in.caller == nil {
			source.dependsOn, r.entry = w.dependsOn, w.dependsOn
		}
		cs = append(cs, cause{source: s.intern(source), trace: r})
	}
	if target := s.awaited(b); target != nil {
		cs = append(cs, s.waitsFor(b, DataDependsOn, target, waiting(b.Attr("depends_on").NameSpan(), "depends_on makes it", target)))
	}
	arguments := s.unknownArguments(b)
	if !slices.ContainsFunc(arguments, cause.isCertain) {
		arguments = s.directReference(b).and(arguments)
	}
	return cs.and(arguments).through(step(b.Header(), b.Address()+" is not read until apply"))
}

func waiting(at config.Span, subject string, target *config.Block) *route {
	return step(at, subject+" wait for "+target.Address()).then(step(target.Header(), target.Address()+" has changes in a first plan"))
}

func (s *scope) waitsFor(b *config.Block, kind SourceKind, target *config.Block, r *route) cause {
	return cause{source: s.intern(Source{Kind: kind, Name: s.prefix + b.Address(), Waits: s.prefix + target.Address()}), trace: r}
}

func (s *scope) unknownArguments(b *config.Block) (cs causes) {
	for a := range b.AllAttrs() {
		if isArgument(a) && !inMetaBlock(a) && a.Block.Type != "dynamic" && s.suspect(a) {
			cs = cs.and(s.eval(a.Root()).anywhere().spread(DataRead, a.Root(), "its "+a.Name+" is apply-time"))
		}
	}
	return cs
}

func inMetaBlock(a *config.Attr) bool {
	b := a.Block
	for b.Parent != nil && b.Parent.Parent != nil {
		b = b.Parent
	}
	return slices.Contains(metaBlocks, b.Type)
}

// directReference finds a managed resource that the data source b refers to. The engine defers b as
// it would for a depends_on, even if the attribute that b reads is known.
func (s *scope) directReference(b *config.Block) causes {
	for a := range b.AllAttrs() {
		if !s.suspect(a) || a.Name == "depends_on" {
			continue
		}
		for n := range a.Root().All() {
			if target := n.Target(); target != nil && target.IsResource() && s.changes(target) {
				return causes{s.waitsFor(b, DataReferences, target, waiting(n.Span(), "this reference makes it", target))}
			}
		}
	}
	return nil
}
