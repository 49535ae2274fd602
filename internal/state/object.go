package state

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// Object is the recorded attributes of one instance. They are decoded on first use.
type Object struct {
	values, sensitive json.RawMessage
	shown             bool // from show, which wraps no value with its type
	builtin           bool // its schema is known: a {value, type} at the top is a wrapper

	once    sync.Once
	decoded map[string]any
	secrets *secrets
}

// Marks are the marks that Attribute puts on values.
type Marks struct {
	Sensitive cty.ValueMarks
	// Untyped is for a tuple that may be a list or a set, and an object that may be a map:
	// only the provider's schema tells.
	Untyped cty.ValueMarks
}

// Attribute returns a top-level attribute, if the object is not nil and has it.
// A part that could be read in two ways is unknown.
func (o *Object) Attribute(name string, marks Marks) (cty.Value, bool) {
	if o == nil {
		return cty.NilVal, false
	}
	o.once.Do(o.decode)
	raw, ok := o.decoded[name]
	if !ok {
		return cty.NilVal, false
	}
	d := decoder{marks: marks, wrapped: !o.shown}
	if inner, ty, ok := unwrap(raw); ok && o.builtin && !o.shown {
		return d.value(inner, ty, o.secrets.at(name)), true
	}
	return d.value(raw, cty.DynamicPseudoType, o.secrets.at(name)), true
}

func (o *Object) decode() {
	dec := json.NewDecoder(bytes.NewReader(o.values))
	dec.UseNumber()
	if dec.Decode(&o.decoded) != nil {
		o.decoded = nil
	}
	switch {
	case len(o.sensitive) == 0:
	case o.shown:
		var mask any
		_ = json.Unmarshal(o.sensitive, &mask) // Parse has checked the syntax
		o.secrets = maskedSecrets(mask)
	default:
		o.secrets = listedSecrets(o.sensitive)
	}
}

// secrets is a tree of the sensitive parts of a value.
type secrets struct {
	whole bool
	parts map[string]*secrets
}

func (s *secrets) at(step string) *secrets {
	if s == nil || s.whole {
		return s
	}
	return s.parts[step]
}

func maskedSecrets(mask any) *secrets {
	s := &secrets{whole: mask == true, parts: map[string]*secrets{}}
	switch mask := mask.(type) {
	case map[string]any:
		for name, part := range mask {
			s.parts[name] = maskedSecrets(part)
		}
	case []any:
		for i, part := range mask {
			s.parts[strconv.Itoa(i)] = maskedSecrets(part)
		}
	}
	return s
}

// listedSecrets takes everything for a secret from the point where it cannot follow a path.
func listedSecrets(src json.RawMessage) *secrets {
	var paths [][]struct {
		Value any `json:"value"`
	}
	root := &secrets{whole: json.Unmarshal(src, &paths) != nil, parts: map[string]*secrets{}}
	for _, path := range paths {
		at := root
		for _, step := range path {
			name, ok := pathStep(step.Value)
			if !ok {
				break
			}
			if at.parts[name] == nil {
				at.parts[name] = &secrets{parts: map[string]*secrets{}}
			}
			at = at.parts[name]
		}
		at.whole = true
	}
	return root
}

func pathStep(step any) (string, bool) {
	if index, ok := step.(map[string]any); ok {
		step = index["value"]
	}
	switch step := step.(type) {
	case string:
		return step, true
	case float64:
		return fmt.Sprint(int(step)), true
	}
	return "", false
}

// unwrap reads the {value, type} in which a state file keeps a dynamically typed attribute.
func unwrap(raw any) (any, cty.Type, bool) {
	fields, _ := raw.(map[string]any)
	inner, ok := fields["value"]
	if !ok || len(fields) != 2 || fields["type"] == nil {
		return nil, cty.NilType, false
	}
	src, _ := json.Marshal(fields["type"])
	ty, err := parseType(src)
	return inner, ty, err == nil
}

func parseType(src []byte) (ty cty.Type, err error) {
	// cty panics on an optional attribute that the type does not declare.
	defer func() {
		if recover() != nil {
			err = errCorrupt
		}
	}()
	return ctyjson.UnmarshalType(src)
}

// Names lists the top-level attributes.
func (o *Object) Names() []string {
	o.once.Do(o.decode)
	return slices.Sorted(maps.Keys(o.decoded))
}
