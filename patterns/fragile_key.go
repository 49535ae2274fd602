package patterns

import (
	"cmp"

	"tf-fixkeys/internal/config"
	"tf-fixkeys/internal/keys"
	"tf-fixkeys/internal/refs"
	"tf-fixkeys/internal/rekey"
)

// FragileKey is an origin with a part that should not be in a key.
type FragileKey struct {
	Site
	*KeyOrigin
	Parts []Part
	// Tainted lists the element, or the fields of it, that are as fragile as the key.
	Tainted []string
	// Identities lists other ways to name the element than the loop's value and its attributes.
	Identities []string
}

// match splits the origin's key, and marks the parts whose text holds an expression that passes a
// test. It returns the first such expression.
func (o *KeyOrigin) match(test func(*config.Node) bool) (m FragileKey, first *config.Node) {
	m.KeyOrigin = o
	if o.Key != nil {
		m.Parts = splitKey(o.Key, (*config.Node).Text, 0)
	}
	for i, part := range m.Parts {
		if part.Node != nil {
			found := refs.FindInText(part.Node, test)
			m.Parts[i].Fragile, first = found != nil, cmp.Or(first, found)
		}
	}
	if first == nil || o.Refusal != nil {
		return m, first
	}
	rekey.SortReachedFirst(o.Blocks, o.Origins)
	for i := range o.Origins {
		o.Origins[i].OldIsString = o.Origins[i].OldIsString || o.solver.Kind(o.Key) == keys.String
	}
	if ref := first.Ref(); ref.Kind == config.LoopValue && ref.Loop == o.Loop.Node {
		m.Tainted = append(m.Tainted, first.Text())
	}
	m.readElements(test)
	return m, first
}

// readElements looks at how an earlier loop builds the elements, as in
//
//	[for i, rule in var.rules : { key = "rule-${i}", rule = rule }]
//
// There x.key is as fragile as the position.
func (m *FragileKey) readElements(test func(*config.Node) bool) {
	element := m.Origins[0].ValVar
	for _, built := range refs.Parts(m.Coll, refs.AnyField) {
		if !built.IsObject() && refs.FindInText(built, test) != nil {
			m.Tainted = append(m.Tainted, element)
		}
		for _, value := range refs.Parts(built, refs.AnyField) {
			if name := fieldName(value.Outer()); name != "" && refs.FindInText(value, test) != nil {
				m.Tainted = append(m.Tainted, element+"."+name)
			}
		}
	}
}

// fieldName is the name of the field that has a value, or "".
func fieldName(value *config.Node) (name string) {
	for _, field := range value.Parent.Fields() {
		if field.Value == value {
			name, _ = field.Key.StringLiteral()
		}
	}
	return name
}

// withNames is an element that may be a name itself, or have one.
func withNames(element string) []string {
	return []string{element + ".name", element + ".key", element + ".id", element}
}
