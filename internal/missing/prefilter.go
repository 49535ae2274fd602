package missing

import (
	"slices"
	"strings"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/config"
)

// Most changes have no bearing on any address, and evaluating a large root takes seconds. What is
// here follows a change through the references alone. It errs towards evaluating.

// value is a variable, a local, an output or a block of some module that may have changed.
type value struct {
	module   *config.Module
	address  string
	argument string // of a resource or a data source; "" for all of it
}

// spread is how far a change of code reaches in one root.
type spread struct {
	view    *config.View
	callers map[*config.Module][]*config.Block
	seen    map[value]bool
	pending []value

	// mayMove is set if the change may drop a block, or reach a for_each, a count or what count.index picks.
	mayMove bool
	// isEverywhere is set for a change that references do not show the way of, such as one to a data file.
	isEverywhere bool
	reached      map[Block]bool
	scope        *scope
}

// spreadOf follows the change. The modules in dataChanged may have other values or data files.
func spreadOf(before, after *config.View, root string, dataChanged []string) *spread {
	s := &spread{view: after, callers: map[*config.Module][]*config.Block{}, seen: map[value]bool{}, reached: map[Block]bool{}}
	s.scope = newScope(before, after)
	modules := map[*config.Module]bool{}
	problem := eachModule(after, root, func(_ addrs.Module, m *config.Module) { modules[m] = true })
	s.isEverywhere = after.Tree.NoPrefilters || problem != nil
	for m := range modules {
		s.isEverywhere = s.isEverywhere || slices.Contains(dataChanged, m.Dir)
		for _, call := range m.OfType("module") {
			s.callers[after.Callee(call)] = append(s.callers[after.Callee(call)], call)
		}
		s.compare(before.Module(m.Dir), m)
	}
	for ; len(s.pending) > 0 && !s.isEverywhere; s.pending = s.pending[1:] {
		s.follow(s.pending[0])
	}
	s.mayMove = s.mayMove || s.isEverywhere
	return s
}

// leavesAlone reports whether a block of either version has the same arguments in the other one, and
// reads no object that goes or comes.
func (s *spread) leavesAlone(b *config.Block) bool {
	return s != nil && !s.isEverywhere && !s.reached[Block{b.Module.Dir, b.Address()}]
}

// concerns is false for a block whose instances need not be listed.
func (s *spread) concerns(view *config.View, b *config.Block) bool {
	return s == nil || s.isEverywhere || s.scope.has(view, b)
}

func (s *spread) add(v value) {
	if !s.seen[v] {
		s.seen[v], s.pending = true, append(s.pending, v)
	}
}

func (s *spread) compare(before, after *config.Module) {
	if before.HasSameFiles(after) {
		return
	}
	s.isEverywhere = s.isEverywhere || before.Unread() != nil || !slices.Equal(before.Moves(), after.Moves()) || before.HasOverrides() || after.HasOverrides()
	for _, b := range after.Blocks {
		if b.HasState() && before.Block(b.Address()) == nil {
			s.scope.addAllOf(s.scope.after, b)
		}
	}
	for _, b := range before.Blocks {
		now := after.Block(b.Address())
		switch {
		case b.Type == "locals":
			for _, a := range b.Attrs {
				if local := after.Local(a.Name); local == nil || !a.ReadsAs(local) {
					s.add(value{module: after, address: a.Address()})
				}
			}
		case now == nil:
			s.mayMove = s.mayMove || b.HasState()
			s.scope.addAllOf(s.scope.before, b)
			s.add(value{module: after, address: b.Address()})
		case b.Span().Text() != now.Span().Text():
			s.compareBlock(b, now)
			s.mayMove = s.mayMove || hasNewSibling(before, now) // which may be this block under a new name
		}
	}
}

// hasNewSibling reports whether a resource of a block's type, or a module call, is new beside it.
func hasNewSibling(before *config.Module, b *config.Block) bool {
	return b.HasState() && slices.ContainsFunc(b.Module.OfType(b.Type), func(other *config.Block) bool {
		return before.Block(other.Address()) == nil && (b.IsCall() || other.Labels[0] == b.Labels[0])
	})
}

func (s *spread) compareBlock(before, after *config.Block) {
	texts := func(b *config.Block) map[string]string {
		byName := map[string]string{}
		for a := range b.AllAttrs() {
			byName[a.Name] += a.Root().Text() + "\n"
		}
		return byName
	}
	was, is := texts(before), texts(after)
	for _, a := range slices.Concat(slices.Collect(before.AllAttrs()), slices.Collect(after.AllAttrs())) {
		if was[a.Name] != is[a.Name] {
			s.reach(after, a)
		}
	}
}

// reach takes note of an argument of a block that may have another value.
func (s *spread) reach(b *config.Block, a *config.Attr) {
	decides := a.Repeats() || a.Name == "enabled" && a.Block.Type == "lifecycle"
	picksByPosition := b.Attr("count") != nil && !a.Root().IsClosed()
	s.mayMove = s.mayMove || b.HasState() && (decides || picksByPosition)
	s.reached[Block{b.Module.Dir, b.Address()}] = true
	s.scope.add(b)
	switch {
	case b.IsCall() && (a.Name == "source" || a.Name == "version"):
		s.isEverywhere = true
	case b.HasState() && decides:
		s.scope.addAllOf(s.view, b)
		s.add(value{module: b.Module, address: b.Address()})
		for _, input := range b.Attrs {
			if callee := s.view.Callee(b); b.IsCall() && callee != nil {
				s.add(value{module: callee, address: "var." + input.Name})
			}
		}
	case a.IsLocal():
		s.add(value{module: b.Module, address: a.Address()})
	case b.IsCall() && s.view.Callee(b) != nil:
		s.add(value{module: s.view.Callee(b), address: "var." + a.Name})
	case b.Type == "resource" && a.Block.Parent == nil:
		s.add(value{b.Module, b.Address(), a.Name})
	case b.Type != "resource": // a nested block of a resource has no value offline
		s.add(value{module: b.Module, address: b.Address()})
	}
}

func (s *spread) follow(v value) {
	if strings.HasPrefix(v.address, "output.") {
		for _, call := range s.callers[v.module] {
			s.add(value{module: call.Module, address: call.Address()})
		}
		return
	}
	for _, n := range v.module.References(v.address) {
		if v.argument == "" || mayRead(n, v.argument) {
			s.reach(n.Attr.Block.Top(), n.Attr)
		}
	}
}

// mayRead is false for aws_vpc.this.id and aws_vpc.this[0].id, if the argument is another.
func mayRead(reference *config.Node, argument string) bool {
	steps := reference.Ref().Rest
	if reference.Target().IsRepeated() && len(steps) > 0 {
		steps = steps[1:]
	}
	return len(steps) == 0 || addrs.StepName(steps[0]) == "" || addrs.StepName(steps[0]) == argument
}
