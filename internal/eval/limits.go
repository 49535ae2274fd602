package eval

import (
	"github.com/zclconf/go-cty/cty"
)

const (
	maxSteps      = 5_000_000
	refillSteps   = 2_000 // granted with each call of Keys, Children or Value, so that many small ones all succeed
	callSteps     = 20    // what a function call costs, beside the size of its values
	rebuildSteps  = 8     // what it costs to rebuild an element
	operatorSteps = 8
	bytesPerStep  = 64
	maxDepth      = 20_000
	maxInstances  = 100_000
	maxElements   = 500_000
	maxNesting    = 200
	maxBytes      = 16 << 20
	maxExponent   = 4096 // binary; printing a number takes time and space in proportion
)

var (
	errSteps     = overLimit("5,000,000 steps")
	errDepth     = overLimit("20,000 nested expressions and references")
	errInstances = overLimit("100,000 instances of a block")
	errElements  = overLimit("500,000 elements in a value")
	errNesting   = overLimit("200 levels in a value")
	errBytes     = overLimit("16 MB of text in a value")
	errNumber    = overLimit("1,200 digits in a number")
)

func (ev *evaluator) refill() { ev.steps = min(max(ev.steps, 0)+refillSteps, maxSteps) }

// spend takes steps from the budget, and reports whether there were enough.
func (ev *evaluator) spend(steps int) bool {
	ev.steps -= steps
	return ev.steps >= 0
}

// survey is what some values hold, at any depth.
type survey struct {
	limit     *Failure // if it is set, the rest is incomplete
	cause     *Failure // of their unknown parts
	instances bool
	untyped   bool

	elements, bytes int
}

// exact reports whether the engine has these very values, with these types.
func (s survey) exact() bool { return s.cause == nil && !s.instances && !s.untyped }

// hidesTypes reports whether the engine may know more of the types of a and b, which were surveyed.
func (s survey) hidesTypes(a, b cty.Value) bool {
	return s.instances || s.untyped || s.cause != nil && (a.Type().HasDynamicTypes() || b.Type().HasDynamicTypes())
}

// doubt is why the values are not exact.
func (s survey) doubt() *Failure {
	if s.cause != nil {
		return s.cause
	}
	return errSchema
}

// survey comes before anything that walks a value. Values share their parts, so one that was cheap
// to build can be far too large to walk.
func (ev *evaluator) survey(values ...cty.Value) survey {
	var s survey
	for _, v := range values {
		s.add(v, 0)
	}
	if !ev.spend(s.elements+s.bytes/bytesPerStep) && s.limit == nil {
		s.limit = errSteps
	}
	return s
}

func (s *survey) add(v cty.Value, depth int) {
	if v.IsMarked() {
		var marks cty.ValueMarks
		v, marks = v.Unmark()
		s.cause = graver(s.cause, causeIn(marks))
		s.untyped = s.untyped || marks.Has(untyped{})
	}
	switch ty := v.Type(); {
	case !s.count(depth):
	case !v.IsKnown() || v.IsNull():
		s.addType(ty, depth)
	case ty == cty.String:
		s.bytes += len(v.AsString())
		if s.bytes > maxBytes {
			s.limit = errBytes
		}
	case ty == cty.Number:
		if exp := v.AsBigFloat().MantExp(nil); max(exp, -exp) > maxExponent {
			s.limit = errNumber
		}
	case ty.IsCapsuleType():
		s.instances = true
	case ty.IsObjectType():
		for name := range ty.AttributeTypes() {
			if s.add(v.GetAttr(name), depth+1); s.limit != nil {
				return
			}
		}
	case v.CanIterateElements():
		if v.LengthInt() == 0 {
			s.addType(ty, depth)
		}
		for _, element := range v.Elements() {
			if s.add(element, depth+1); s.limit != nil {
				return
			}
		}
	}
}

func (s *survey) addType(ty cty.Type, depth int) {
	for _, part := range partTypes(ty) {
		if !s.count(depth + 1) {
			return
		}
		s.addType(part, depth+1)
	}
}

func (s *survey) count(depth int) bool {
	s.elements++
	switch {
	case s.limit != nil:
	case s.elements > maxElements:
		s.limit = errElements
	case depth > maxNesting:
		s.limit = errNesting
	}
	return s.limit == nil
}
