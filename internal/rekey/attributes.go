package rekey

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"tf-fixkeys/internal/addrs"
	"tf-fixkeys/internal/eval"
	"tf-fixkeys/internal/eval/funcs"
	"tf-fixkeys/internal/refs"
	"tf-fixkeys/internal/secrets"
)

// attribute is a string or a number that the elements have.
type attribute struct {
	name     string
	expr     string // reads it, with the block's own default. It is "" if that may give null or fail
	meaning  meaning
	optional bool
	short    bool // every value is short text that may be shown
	number   bool
	isNoun   bool // it is named as the elements are: queue in var.queues
}

// attributes lists those of a level's values, the likeliest identity first. It is complete if the
// values have nothing else, such as a list or a secret.
func (f finder) attributes(l level) (attributes []attribute, complete bool) {
	columns, size := f.columns(l)
	l = f.withMetadata(l, columns)
	names, readable := slices.Sorted(maps.Keys(columns)), 0
	declared, nouns := declaredObjects(l.collection), f.nouns(l)
	for _, name := range names {
		values := columns[name]
		a := attribute{name: name, expr: l.expr(name), meaning: meaningOf(name, nouns)}
		isText := len(values) == 0 || slices.ContainsFunc(values, mayBeText)
		if a.meaning == qualifier && slices.ContainsFunc(values, isList) {
			attributes = append(attributes, attribute{name: name, meaning: qualifier}) // no key holds ports, but it tells two rules apart
		}
		if !isText || !hclsyntax.ValidIdentifier(name) || f.isSecretAttribute(l, name, columns) || slices.Contains(f.Tainted, a.expr) {
			continue
		}
		readable++
		a.isNoun = slices.Contains(nouns, name)
		a.short = a.meaning != prose && !slices.ContainsFunc(values, isUnfitForKey)
		a.number = slices.ContainsFunc(values, func(v cty.Value) bool { return v.Type() == cty.Number })
		isOptional, mayBeNull := declaredOptional(declared, name, names)
		isLacking := len(values) < size || slices.ContainsFunc(values, cty.Value.IsNull)
		withDefault, hasDefault := f.readWithDefault(a)
		if a.optional = isOptional || isLacking || hasDefault; hasDefault || mayBeNull || isLacking {
			a.expr = withDefault
		}
		attributes = append(attributes, a)
	}
	slices.SortStableFunc(attributes, func(a, b attribute) int { return cmp.Compare(a.rank(), b.rank()) })
	return attributes, size > 0 && readable == len(names)
}

// withMetadata adds the name and the namespace of a Kubernetes object to the level and its columns.
func (f finder) withMetadata(l level, columns map[string][]cty.Value) level {
	if l.value == "" || columns["metadata"] == nil || columns["name"] != nil {
		return l
	}
	fields := map[string]string{}
	maps.Copy(fields, l.fields)
	for _, name := range []string{"name", "namespace"} {
		expr := l.value + ".metadata." + name
		if values := f.values(expr); len(texts(values)) > 0 && columns[name] == nil {
			fields[name], columns[name] = expr, values
		}
	}
	l.fields = fields
	return l
}

// rank puts name before id, and protocol before port.
func (a attribute) rank() int {
	within := slices.Index(nameWords, a.name)
	if within < 0 {
		within = len(nameWords)
	}
	if a.number || strings.HasSuffix(a.name, "port") {
		within = len(nameWords) + 1
	}
	return int(a.meaning)*(len(nameWords)+2) + within
}

// columns gives the values of each attribute, and the number of elements. Where none is known, the
// attributes are those of the variable's type, or else name, key and those that the old key shows.
func (f finder) columns(l level) (columns map[string][]cty.Value, size int) {
	columns = map[string][]cty.Value{}
	elements := f.values(l.value)
	for _, element := range elements {
		element, marks := element.Unmark()
		if !element.IsKnown() || element.IsNull() || !element.Type().IsObjectType() && !element.Type().IsMapType() {
			continue
		}
		size++
		for name, v := range element.AsValueMap() {
			if !slices.Contains(l.added, name) {
				columns[name] = append(columns[name], v.WithMarks(marks))
			}
		}
	}
	for name, expr := range l.fields {
		columns[name] = f.values(expr)
	}
	if size > 0 || l.value == "" || f.isBare(l) || slices.ContainsFunc(elements, isList) {
		return columns, size
	}
	if declared := declaredElement(l.collection); declared.IsObjectType() {
		for name, t := range declared.AttributeTypes() {
			if t == cty.String || t == cty.Number {
				columns[name] = nil
			}
		}
		return columns, 0
	}
	for _, expr := range append([]string{l.value + ".name", l.value + ".key"}, f.Rest...) {
		if name, ok := strings.CutPrefix(expr, l.value+"."); ok {
			columns[name] = nil
		}
	}
	return columns, 0
}

// readWithDefault finds a default with which the blocks, or an earlier loop, read an attribute.
func (f finder) readWithDefault(a attribute) (expr string, isOptional bool) {
	element, field := "", ""
	if dot := strings.LastIndex(a.expr, "."); dot > 0 {
		element, field = a.expr[:dot], a.expr[dot+1:]
	}
	for _, use := range f.uses {
		if r, ok := readOf(use); ok && r.attribute == field {
			if r.isTestedForNull() {
				return "", true
			}
			withDefault, optional := r.withDefault(element)
			expr, isOptional = cmp.Or(expr, withDefault), isOptional || optional
		}
	}
	if isOptional || element != f.element() {
		return expr, isOptional
	}
	for _, built := range refs.Parts(f.collectionNode(), refs.AnyField, field) {
		if fallback := defaultOf(built); fallback != nil && fallback.IsClosed() && !built.IsClosed() {
			if v, isLiteral := fallback.Literal(); isLiteral && v.IsNull() {
				return "", true
			}
			expr, isOptional = a.expr, true
		}
	}
	return expr, isOptional
}

// texts gives those of the values that are known strings.
func texts(values []cty.Value) (all []string) {
	for _, v := range values {
		if v, _ = v.Unmark(); v.Type() == cty.String && v.IsKnown() && !v.IsNull() {
			all = append(all, v.AsString())
		}
	}
	return all
}

func isPrimitive(v cty.Value) bool { return v.Type().IsPrimitiveType() }

func isList(v cty.Value) bool {
	return v.Type().IsTupleType() || v.Type().IsListType() || v.Type().IsSetType()
}

func mayBeText(v cty.Value) bool {
	lacking := !v.IsKnown() && lacksValues(eval.Why(v))
	return v.Type() == cty.String || v.Type() == cty.Number || v.Type() == cty.DynamicPseudoType && lacking
}

// isUnfitForKey recognises what would spoil a key of several attributes.
func isUnfitForKey(v cty.Value) bool {
	if v.HasMarkDeep(funcs.Sensitive) || v.HasMarkDeep(funcs.Disclosed) || funcs.WhyPrivate(v) != "" {
		return true
	}
	if !v.IsKnown() {
		return !lacksValues(eval.Why(v))
	}
	key, isText := addrs.ToStringKey(v)
	return !v.IsNull() && (!isText || !isShortText(key.Text()) || secrets.InText(key.Text()))
}
