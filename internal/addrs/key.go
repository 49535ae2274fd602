package addrs

import (
	"cmp"
	"math/big"
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty/convert"
)

type keyKind int8

const (
	noKey keyKind = iota
	intKey
	stringKey
	computedKey
)

// Key is an instance key: none, an int or a string. Keys compare with ==.
type Key struct {
	kind  keyKind
	index int
	text  string
}

// NoKey is the key of a block that has neither count nor for_each.
var NoKey Key

// ComputedKey stands for an expression, as in the import block to = aws_vpc.this[each.key].
var ComputedKey = Key{kind: computedKey}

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
		return "[" + string(hclwrite.TokensForValue(k.Value()).Bytes()) + "]"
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

// Text is each.key, and "" for any other key.
func (k Key) Text() string { return k.text }

// ToStringKey converts a value as an index into a block with for_each does.
func ToStringKey(v cty.Value) (Key, bool) {
	v, _ = v.UnmarkDeep()
	text, err := convert.Convert(v, cty.String)
	if err != nil || !text.IsKnown() || text.IsNull() {
		return NoKey, false
	}
	return StringKey(text.AsString()), true
}

// ToIntKey converts a value as an index into a block with count does.
func ToIntKey(v cty.Value) (Key, bool) {
	v, _ = v.UnmarkDeep()
	number, err := convert.Convert(v, cty.Number)
	if err != nil || !number.IsKnown() || number.IsNull() {
		return NoKey, false
	}
	index, accuracy := number.AsBigFloat().Int64()
	if accuracy != big.Exact {
		return NoKey, false
	}
	return IntKey(int(index)), true
}

// IsIndex reports whether the key is a count index.
func (k Key) IsIndex() bool { return k.kind == intKey }
