package state

import (
	"cmp"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/config"
)

type keyKind int8

const (
	noKey keyKind = iota
	intKey
	stringKey
)

// Key is an instance key: none, an int or a string. Keys compare with ==.
type Key struct {
	kind  keyKind
	index int
	text  string
}

// NoKey is the key of a block that has neither count nor for_each.
var NoKey Key

// StringKey is a for_each key, normalised as the engine does it.
func StringKey(s string) Key { return Key{kind: stringKey, text: cty.NormalizeString(s)} }

// IntKey is a count index.
func IntKey(i int) Key { return Key{kind: intKey, index: i} }

// String is the key as it stands in an address: ["a"], [0] or nothing.
func (k Key) String() string {
	switch k.kind {
	case intKey:
		return "[" + strconv.Itoa(k.index) + "]"
	case stringKey:
		return "[" + config.Quote(k.text) + "]"
	}
	return ""
}

// Value is each.key or count.index, and null for NoKey.
func (k Key) Value() cty.Value {
	switch k.kind {
	case intKey:
		return cty.NumberIntVal(int64(k.index))
	case stringKey:
		return cty.StringVal(k.text)
	}
	return cty.NullVal(cty.DynamicPseudoType)
}

// Compare orders NoKey, then ints, then strings.
func (k Key) Compare(other Key) int {
	return cmp.Or(cmp.Compare(k.kind, other.kind), cmp.Compare(k.index, other.index), cmp.Compare(k.text, other.text))
}

// Child is the address of an instance of a call that the module instance parent makes.
func Child(parent, call string, key Key) string {
	if parent != "" {
		parent += "."
	}
	return parent + "module." + call + key.String()
}
