package keys

import "tf-fixkeys/internal/config"

// IsUniform reports whether the elements of a list have one type for every input, so that
// on ? LIST : [] converts none of them. That turns [1, "a"] into ["1", "a"].
func (s *Solver) IsUniform(list *config.Node) bool {
	t := s.at(list)
	if t.calls("tolist", 1) {
		return true
	}
	if b := s.module.Block(t.text); t.op == opRef && b != nil && b.Type == "variable" {
		if declared, _, _ := b.ValueType(); declared.IsListType() {
			return true // even list(any)
		}
	}
	return s.shapeOf(t).uniform()
}
