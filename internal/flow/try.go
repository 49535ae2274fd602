package flow

import (
	"slices"

	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
)

// try is unknown as a whole if any part of its result is. The result keeps its contents, so a key
// that is apply-time in its own right still shows as such further on.
func (s *scope) try(n *config.Node) value {
	var options []value
	for _, arg := range n.Kids {
		v := s.eval(arg)
		v = v.hiddenBy(concealed(n, v.anywhere(), v.unknown))
		if len(v.unknown) > 0 {
			v.untyped, v.notNull, v.nonEmpty, v.sized = true, false, false, false
		}
		options = append(options, v)
		if v.present && !v.failed {
			break
		}
	}
	return found(either(options...), options[len(options)-1].present)
}

func (s *scope) can(n *config.Node) value {
	arg := n.Kids[0].Inner()
	v := s.eval(arg)
	inside := v.anywhere()
	switch {
	case v.failed:
		return constant(cty.False)
	case len(inside) == 0 && v.present:
		return constant(cty.True)
	case arg.Ref().Kind != config.NoRef && v.present:
		// The value surely exists, so the result would be true if can did not need it wholly known.
		return derived(scalar, concealed(n, inside, nil))
	}
	return derived(scalar, v.unknown.and(concealed(n, inside, v.unknown)))
}

// plain reports whether the cause comes neither from a try nor through a broken block.
func (c cause) plain() bool { return c.try == nil && !c.inherited }

// concealed blames a try or can for the apply-time parts inside its argument: try({ a = x.id }, {})
// has unknown keys only because of the try. It blames nothing if the argument is unknown as a whole.
func concealed(call *config.Node, inside, whole causes) (cs causes) {
	if slices.ContainsFunc(whole, cause.plain) {
		return nil
	}
	for _, c := range inside {
		if c.plain() {
			c.try = call
			c.trace = step(call.Span(), call.Function()+"() is unknown as a whole when any part of its argument is").then(c.trace)
		}
		cs = cs.and(causes{c})
	}
	return cs
}
