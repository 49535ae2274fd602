package funcs

import "github.com/zclconf/go-cty/cty"

const (
	maxElements = 100_000
	maxBytes    = 4 << 20
	maxDepth    = 100
	maxExponent = 4096      // binary; printing a number takes time and space in proportion
	maxPairs    = 1_000_000 // for work that compares each element with each other
)

const (
	errElements OutOfSight = "the value is over the limit of 100,000 elements"
	errBytes    OutOfSight = "the value is over the limit of 4 MB of text"
	errDepth    OutOfSight = "the value is nested past the limit of 100 levels"
	errNumber   OutOfSight = "a number is over the limit of 1,200 digits"
	errPairs    OutOfSight = "the call is over the limit of 1,000,000 comparisons"
)

// size totals values at every depth.
type size struct{ elements, bytes int }

func (s size) err() error {
	switch {
	case s.elements > maxElements:
		return errElements
	case s.bytes > maxBytes:
		return errBytes
	}
	return nil
}

// fits reports the limit that the values, taken together, are over.
func fits(values ...cty.Value) error {
	_, err := measure(values...)
	return err
}

// measure stops at the first limit, so it is quick even on a value that shares its parts.
func measure(values ...cty.Value) (size, error) {
	var s size
	for _, v := range values {
		if err := s.add(v, 0); err != nil {
			return s, err
		}
	}
	return s, nil
}

func (s *size) add(v cty.Value, depth int) error {
	v, _ = v.Unmark()
	switch ty := v.Type(); {
	case depth > maxDepth:
		return errDepth
	case !v.IsKnown() || v.IsNull():
	case ty == cty.String:
		s.bytes += len(v.AsString())
	case ty == cty.Number:
		if exp := v.AsBigFloat().MantExp(nil); max(exp, -exp) > maxExponent {
			return errNumber
		}
	case v.CanIterateElements():
		for key, element := range v.Elements() {
			s.elements++
			if ty.IsMapType() || ty.IsObjectType() {
				s.bytes += len(key.AsString())
			}
			if err := s.add(element, depth+1); err != nil {
				return err
			}
		}
	}
	return s.err()
}
